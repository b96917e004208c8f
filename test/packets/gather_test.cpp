// What the device gathers from a packet, against what the host packs from the same events one by one.

#include <gmock/gmock.h>

#include <random>

#include "host/event/fragment_packer.hpp"
#include "host/event/mdf_record.hpp"
#include "host/event/packet_events.hpp"
#include "packets/copying.hpp"
#include "stream/engine.hpp"
#include "support/pipeline.hpp"

namespace blau::test {
namespace {

using Words = std::vector<uint32_t>;

struct Source {
  uint16_t id;
  BankType type;
  uint32_t max_bytes = 40;
  uint8_t alignment_bits = 2;
};

template <class Value>
void put(std::vector<std::byte>& bytes, Value value) {
  std::ranges::copy(std::as_bytes(std::span(&value, 1)), std::back_inserter(bytes));
}

/// Now and then an event has no fragment from it, or an error bank in its place. The padding is rubbish.
std::vector<std::byte> random_block(const Source& source, uint16_t events, std::mt19937& random) {
  std::vector<std::byte> types, sizes, fragments, block;
  for (uint16_t event = 0; event < events; ++event) {
    const uint32_t dice = random() % 12;
    const auto size = static_cast<uint16_t>(dice == 0 ? 0 : random() % (source.max_bytes + 1));
    put(types, dice == 0 ? BankType{0} : dice == 1 ? BankType{90} : dice == 2 ? BankType::muon_error : source.type);
    put(sizes, size);
    for (size_t byte = round_up(size, 1U << source.alignment_bits); byte > 0; --byte) put<uint8_t>(fragments, random());
  }
  types.resize(round_up(types.size(), 4));
  sizes.resize(round_up(sizes.size(), 4));
  put<uint16_t>(block, 0x40CE);
  put(block, events);
  put<uint32_t>(block, 20 + types.size() + sizes.size() + fragments.size());
  put<uint64_t>(block, 1);
  put(block, source.id);
  put(block, source.alignment_bits);
  put<uint8_t>(block, random() % 20);
  for (const auto* part : {&types, &sizes, &fragments}) block.insert(block.end(), part->begin(), part->end());
  block.resize(round_up(block.size(), 4));
  return block;
}

std::vector<std::byte> random_packet(const std::vector<Source>& sources, uint16_t events, std::mt19937& random) {
  std::vector<std::byte> ids, offsets, blocks, packet;
  const size_t header = 8 + round_up(2 * sources.size(), 4) + 4 * sources.size();
  for (const Source& source : sources) {
    put(ids, source.id);
    put<uint32_t>(offsets, (header + blocks.size()) / 4);
    std::ranges::copy(random_block(source, events, random), std::back_inserter(blocks));
  }
  ids.resize(round_up(ids.size(), 4));
  put<uint16_t>(packet, 0xCEFA);
  put<uint16_t>(packet, sources.size());
  put<uint32_t>(packet, (header + blocks.size()) / 4);
  for (const auto* part : {&ids, &offsets, &blocks}) packet.insert(packet.end(), part->begin(), part->end());
  return packet;
}

struct Seen {
  std::vector<Words> words;
  std::vector<std::vector<std::string_view>> errors;
  std::vector<uint32_t> detector_bytes;
  size_t gathered_batches = 0;

  void add(const Results& results, uint32_t event) {
    const auto copy = results.rows<RawCopies>(event).span();
    words.emplace_back(copy.data(), copy.data() + copy.size());
    errors.push_back(results.errors(event));
  }
};

Seen packed_on_host(Packet packet) {
  Seen seen;
  std::vector<RawEvent> events;
  for (; packet.events() > 0; packet.skip(1)) {
    events.push_back(packet.first_event());
    seen.detector_bytes.push_back(index_banks(events.back()).detector_bytes);
  }
  run_sequence(copying(), Conditions{}, events,
               [&](const Results& results, uint32_t event, size_t /*position*/) { seen.add(results, event); });
  return seen;
}

Seen gathered(std::span<std::byte> bytes, uint32_t events_per_batch) {
  const Engine engine(test_backend(), copying(), {}, {events_per_batch, 0, {"raw_copies"}});
  const std::shared_ptr<void> registration = engine.register_input(bytes);
  Stream stream = engine.make_stream();
  Batch batch = engine.make_batch();
  FragmentPacker packer(batch.inputs());
  Seen seen;
  for (Packet rest = Packet::from_run3(bytes); rest.events() > 0; rest.skip(batch.size())) {
    packer.fill(rest, batch);
    seen.gathered_batches += batch.is_gathered() ? 1 : 0;
    stream.process(batch, [&](const Results& results) {
      for (uint32_t event = results.begin(); event < results.end(); ++event) {
        seen.add(results, event);
        seen.detector_bytes.push_back(packer.detector_bytes()[event]);
      }
    });
  }
  return seen;
}

Seen expect_the_same(const std::vector<Source>& sources, uint16_t events, uint32_t batch, uint32_t seed = 1) {
  std::mt19937 random(seed);
  std::vector<std::byte> bytes = random_packet(sources, events, random);
  const Seen expected = packed_on_host(Packet::from_run3(bytes));
  Seen seen = gathered(bytes, batch);
  EXPECT_EQ(expected.words.size(), events);
  EXPECT_EQ(seen.words, expected.words) << "seed " << seed;
  EXPECT_EQ(seen.errors, expected.errors) << "seed " << seed;
  EXPECT_EQ(seen.detector_bytes, expected.detector_bytes) << "seed " << seed;
  return seen;
}

TEST(Gathering, GivesWhatTheHostPacksForAnyOrderAndAlignment) {
  for (uint32_t seed = 1; seed <= 12; ++seed) {
    std::mt19937 random(seed);
    std::vector<Source> sources;
    // Up to three warps' worth for a table, with the HCAL's and the UT's, which are not read, among them.
    const auto boards = static_cast<uint16_t>(1 + seed * seed);
    for (uint16_t board = 0; board < boards; ++board) {
      const std::array<Source, 6> kinds{{{source_id(System::muon_a, board), BankType::muon},
                                         {source_id(System::muon_c, board), BankType::muon},
                                         {source_id(System::ecal, board), BankType::calorimeter, 300},
                                         {static_cast<uint16_t>(12 << 11 | board), BankType::calorimeter},
                                         {board, seed % 2 == 0 ? BankType::velo_pixels : BankType::velo_clusters},
                                         {board, BankType::ut, 900}}};
      sources.push_back(kinds[random() % kinds.size()]);
      sources.back().alignment_bits = random() % 6;
    }
    std::ranges::shuffle(sources, random);
    EXPECT_GT(expect_the_same(sources, 23, 1 + random() % 30, seed).gathered_batches, 0) << "seed " << seed;
  }
}

TEST(Gathering, TakesSuperPixelsOnlyFromEventsWithoutClusters) {
  const Seen seen = expect_the_same({{1, BankType::velo_clusters}, {2, BankType::velo_pixels}}, 60, 60);
  EXPECT_EQ(seen.gathered_batches, 1);
}

TEST(Gathering, LeavesRepeatedSourcesToTheHost) {
  EXPECT_EQ(expect_the_same({{7, BankType::muon}, {7, BankType::muon}}, 40, 40).gathered_batches, 0);
}

TEST(Gathering, CountsRepeatedSourcesThatTheSequenceDoesNotRead) {
  EXPECT_EQ(expect_the_same({{1, BankType::muon}, {7, BankType::ut}, {7, BankType::ut}}, 40, 40).gathered_batches, 0);
}

TEST(Gathering, StopsOnlyTheEventsThatAreTooLarge) {
  const Seen seen =
      expect_the_same({{1, BankType::muon, 65000}, {2, BankType::muon, 65000}, {3, BankType::muon, 65000}}, 30, 16);
  EXPECT_THAT(seen.errors, testing::Contains(testing::ElementsAre("event_too_large")));
  EXPECT_THAT(seen.errors, testing::Contains(testing::IsEmpty()));
}

TEST(Packets, GiveTheSameEventsByPlaceAsInTurn) {
  std::mt19937 random(4);
  const std::vector<std::byte> bytes = random_packet({{1, BankType::muon}, {2, BankType::ut, 9, 0}}, 90, random);
  const std::vector<uint32_t> places{0, 1, 40, 43, 89};
  const Packet packet = Packet::from_run3(bytes);
  const PacketEvents events(packet, places, std::bitset<256>().set());
  std::vector<std::vector<std::byte>> copies;
  std::vector<std::byte*> starts;
  for (size_t index = 0; index < places.size(); ++index) {
    starts.push_back(copies.emplace_back(events[index].stored_bytes + PacketEvents::overrun, std::byte{0xFF}).data());
  }
  events.copy_to(starts);
  for (size_t index = 0; index < places.size(); ++index) {
    Packet rest = packet;
    rest.skip(places[index]);
    std::vector<std::byte> record;
    append_mdf_record(record, rest.first_event().banks, {});
    copies[index].resize(events[index].stored_bytes);
    EXPECT_TRUE(std::ranges::equal(copies[index], Bytes(record).subspan(sizeof(MdfHeader))));
  }
}

TEST(Packets, AChangedByteIsRefusedOrReadWithinThePacket) {
  std::mt19937 random(3);
  const std::vector<std::byte> whole = random_packet({{1, BankType::muon, 8}, {2, BankType::muon, 8, 0}}, 3, random);
  size_t refused = 0;
  for (size_t place = 0; place < whole.size(); ++place) {
    std::vector<std::byte> bytes = whole;
    bytes[place] ^= std::byte{0x84};
    try {
      for (Packet packet = Packet::from_run3(bytes); packet.events() > 0; packet.skip(1)) {
        for (const RawBank& bank : packet.first_event().banks) {
          EXPECT_LE(bank.payload.data() + bank.payload.size(), bytes.data() + bytes.size());
        }
      }
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 40);
  EXPECT_LT(refused, whole.size());
}

}  // namespace
}  // namespace blau::test
