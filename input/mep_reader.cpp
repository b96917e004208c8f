#include "input/mep_reader.hpp"

#include "host/event/packet.hpp"
#include "input/damage.hpp"
#include "input/event_packet.hpp"
#include "input/part_finder.hpp"

namespace blau {
namespace {

constexpr size_t header_bytes = 8;

size_t claimed_bytes(Bytes header) { return size_t{4} * load<uint32_t>(header, 4); }

size_t packet_size(Bytes header) {
  if (claimed_bytes(header) < header_bytes) throw Error("no packet starts here");
  return claimed_bytes(header);
}

/// The header lists the sources' IDs and then their offsets, and the first offset must lead to a source.
bool surely_starts_a_packet(Bytes start) {
  if (start.size() < header_bytes || !starts_a_packet(start)) return false;
  const size_t sources = load<uint16_t>(start, 2);
  const size_t offsets = header_bytes + round_up(2 * sources, 4), header_end = offsets + 4 * sources;
  if (sources == 0 || sources > max_packet_sources || header_end > start.size()) return false;
  const size_t first = size_t{4} * load<uint32_t>(start, offsets);
  return first >= header_end && first + sizeof source_magic <= std::min(start.size(), claimed_bytes(start)) &&
         load<uint16_t>(start, first) == source_magic;
}

constexpr Framing packet_framing{.name = "packet",
                                 .header_bytes = header_bytes,
                                 .has_signature = starts_a_packet,
                                 .size_of = packet_size,
                                 .surely_starts = surely_starts_a_packet,
                                 .sign_bytes = 16 * max_packet_sources};

class MepReader : public EventReader {
public:
  explicit MepReader(InputFile file) : finder_(std::move(file), packet_framing) {}

  std::optional<RawEvent> next() override {
    while (true) {
      if (std::optional<RawEvent> event = packet_.next()) return event;
      const std::optional<Part> part = finder_.next();
      if (!part) return std::nullopt;
      if (part->damage) throw Error(*part->damage);
      try {
        packet_ = EventPacket::from_run3(part->stored);
      } catch (const Error& cause) {
        throw skipped_part(finder_.file().path(), part->offset, "packet", cause.what());
      }
    }
  }

  void keep_to(double start, double end) override { finder_.keep_to(start, end); }

  double progress() const override { return finder_.file().progress(); }

  std::string format() const override {
    return finder_.file().is_compressed() ? "MEP of Run 3, compressed whole with Zstandard" : "MEP of Run 3";
  }

private:
  PartFinder finder_;
  EventPacket packet_;
};

}  // namespace

bool starts_a_packet(Bytes start) { return start.size() >= 2 && load<uint16_t>(start, 0) == packet_magic; }

bool holds_a_packet(Bytes bytes) { return first_start_in(bytes, packet_framing).has_value(); }

std::unique_ptr<EventReader> read_mep(InputFile file) { return std::make_unique<MepReader>(std::move(file)); }

}  // namespace blau
