// What comes into a node: its ring, the frames in it, and packets up to the words that the kernels get.

#include "fuzz/target.hpp"
#include "host/event/fragment_packer.hpp"
#include "host/event/packet_events.hpp"
#include "host/transport/ring.hpp"
#include "input/packet_builder.hpp"
#include "packets/copying.hpp"
#include "stream/engine.hpp"

namespace blau::fuzz {
namespace {

constexpr uint64_t ring_capacity = 4096, everything = UINT64_MAX;
/// The input leaves out the unused rest of the header's page.
constexpr size_t header_page = 4096, used_header = 192;

void send(Ring& ring, const Frame& frame) {
  const auto room = ring.reserve(frame);
  require(room.has_value(), "an empty ring has room for any frame");
  std::ranges::fill(*room, std::byte{1});
  ring.publish(frame);
}

void expect_delivery(Ring& ring, const Frame& sent) {
  const std::optional<Delivery> delivery = ring.take(everything);
  require(delivery && !ring.take(everything), "a frame is delivered once");
  const bool is_sound = sent.is_of_packet() && sent.bytes <= ring.max_packet_bytes();
  require(delivery->refusal.empty() == is_sound, "just the unsound frames are refused");
  require(!is_sound || (delivery->frame.number == sent.number && delivery->packet.size() == sent.bytes),
          "a packet arrives as it was sent");
  ring.release(*delivery, !is_sound);
}

Seeds frame_seeds() {
  Buffer frames;
  for (const RawEvent& event : short_events()) {
    append_values(frames, Frame{.producer = 1, .number = frames.size(), .bytes = build_packet({&event, 1}).size()});
  }
  return {frames};
}

void try_frames(Bytes input) {
  Ring ring = Ring::in_private_memory(ring_capacity);
  for (; input.size() >= sizeof(Frame); input = input.subspan(sizeof(Frame))) {
    const auto frame = load<Frame>(input, 0);
    // No inlet passes that on.
    if (frame.magic == Frame::wrap_magic) continue;
    send(ring, frame);
    expect_delivery(ring, frame);
  }
}

/// Rings that were left with two packets in them, before and after they first wrapped.
Seeds ring_seeds() {
  const std::filesystem::path path = scratch_path("ring");
  Ring ring = Ring::create(path, ring_capacity);
  const Frame frame{.bytes = build_packet(std::vector{short_events().front()}).size()};
  Seeds seeds;
  for (send(ring, frame); ring.written() < 2 * ring_capacity; ring.release(ring.take(everything).value(), false)) {
    send(ring, frame);
    Buffer& seed = seeds.emplace_back();
    append(seed, Bytes(ring.memory().data() - header_page, used_header));
    append(seed, ring.memory());
  }
  return seeds;
}

void try_ring(Bytes input) {
  static const std::filesystem::path path = scratch_path("ring");
  Buffer file(input.begin(), input.end());
  file.resize(used_header + ring_capacity);
  file.insert(file.begin() + used_header, header_page - used_header, std::byte{0});
  write_file(path, file);
  // Unlike Ring::create, this takes no room on the disk, whatever the header says.
  std::optional<Ring> ring;
  if (!is_accepted([&] { ring = Ring::open(path); }) || !ring) return;
  while (const std::optional<Delivery> delivery = ring->take(everything)) {
    require(delivery->packet.empty() || (delivery->packet.data() >= ring->memory().data() &&
                                         &delivery->packet.back() <= &ring->memory().back()),
            "a packet lies in its ring");
    ring->release(*delivery, !delivery->refusal.empty());
  }
  const Frame next{.number = 1, .bytes = ring->max_packet_bytes()};
  send(*ring, next);
  expect_delivery(*ring, next);
}

/// Compares what is gathered from a packet with what the host packs from the same events.
class Gatherer {
public:
  void check(const Packet& packet) {
    packet.events_by_run();
    std::vector<Seen> gathered, packed;
    for (Packet rest = packet; rest.events() > 0; rest.skip(batch_.size())) {
      fragment_packer_.fill(rest, batch_);
      process(gathered, fragment_packer_.detector_bytes());
    }
    for (uint32_t place = 0; place < packet.events(); ++place) {
      const RawEvent event = copy_event(packet, place);
      batch_.clear();
      bank_packer_.add(event, batch_);
      process(packed, std::array{index_banks(event).detector_bytes});
    }
    require(gathered == packed, "gathering gives what the host packs");
  }

private:
  using Seen = std::tuple<std::vector<uint32_t>, std::vector<std::string_view>, uint32_t>;

  void process(std::vector<Seen>& seen, std::span<const uint32_t> detector_bytes) {
    stream_.process(batch_, [&](const Results& results) {
      for (uint32_t event = results.begin(); event < results.end(); ++event) {
        const auto words = results.rows<RawCopies>(event).span();
        seen.emplace_back(std::vector(words.data(), words.data() + words.size()), results.errors(event),
                          detector_bytes[event]);
      }
    });
  }

  Engine engine_{make_cpu_backend(), test::copying(), {}, {4, 0, {"raw_copies"}}};
  Stream stream_ = engine_.make_stream();
  Batch batch_ = engine_.make_batch();
  FragmentPacker fragment_packer_{batch_.inputs()};
  BankPacker bank_packer_{batch_.inputs()};
};

Trial prepare_packets(Packet (*parse)(Bytes)) {
  return [parse, gatherer = std::make_shared<Gatherer>()](Bytes input) {
    Packet packet;
    if (is_accepted([&] { packet = parse(input); })) gatherer->check(packet);
  };
}

/// In the input an event ends with its ODIN bank.
Seeds gathering_seeds() {
  Buffer input;
  for (RawEvent& event : short_events()) {
    std::ranges::stable_partition(event.banks, [](const RawBank& bank) { return bank.type != BankType::odin; });
    append(input, write_banks(event.banks));
  }
  return {input};
}

/// Its packets always add up, so every mutation reaches the gathering.
Trial prepare_gathering() {
  return [gatherer = std::make_shared<Gatherer>()](Bytes input) {
    const RawEvent all = read_banks(input);
    std::vector<RawEvent> events(1);
    for (const RawBank& bank : all.banks) {
      events.back().banks.push_back(bank);
      if (bank.type == BankType::odin) events.emplace_back();
    }
    Buffer packet;
    if (is_accepted([&] { packet = build_packet(events); })) gatherer->check(Packet::from_run3(packet));
  };
}

}  // namespace

std::vector<Target> node_targets() {
  return {{"ring", 2000, ring_seeds, [] { return try_ring; }},
          {"frames", 2000, frame_seeds, [] { return try_frames; }},
          {"packet", 2000, [] { return Seeds{build_packet(short_events())}; },
           [] { return prepare_packets(Packet::from_run3); }},
          {"prototype_packet", 2000, [] { return Seeds{prototype_packet(short_events())}; },
           [] { return prepare_packets(Packet::from_prototype); }},
          {"gathering", 500, gathering_seeds, prepare_gathering}};
}

}  // namespace blau::fuzz
