#include "input/packet_builder.hpp"

#include "host/event/bank_index.hpp"
#include "host/event/mdf_record.hpp"
#include "input/event_packet.hpp"
#include "input/files.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau::test {
namespace {

using testing::ElementsAre;

/// A packet has its own order of banks.
std::vector<std::string> sorted_contents(std::vector<RawEvent> events) {
  for (RawEvent& event : events) {
    std::ranges::sort(event.banks, {}, [](const RawBank& bank) { return content_of({{bank}}); });
  }
  return contents_of(events);
}

std::vector<RawEvent> events_in(const Buffer& bytes) {
  EventPacket packet = EventPacket::from_run3({nullptr, bytes});
  std::vector<RawEvent> events;
  while (std::optional<RawEvent> event = packet.next()) events.push_back(*event);
  return events;
}

std::vector<uint16_t> source_ids(const Buffer& packet) {
  std::vector<uint16_t> ids(load<uint16_t>(packet, 2));
  for (size_t index = 0; index < ids.size(); ++index) ids[index] = load<uint16_t>(packet, 8 + 2 * index);
  return ids;
}

TEST(PacketBuilder, KeepsEveryBankOfUnlikeEvents) {
  std::vector<RawEvent> events = random_events(9, 20);
  events[3].banks.push_back(events[3].banks.front());
  events[5].banks.clear();
  EXPECT_EQ(sorted_contents(events_in(build_packet(events))), sorted_contents(events));

  const Buffer record = mdf_of({events[0]});
  const RawEvent abridged = abridged_event(Bytes(record).subspan(sizeof(MdfHeader)), nullptr);
  EXPECT_EQ(build_packet({&abridged, 1}), build_packet({events.data(), 1}));
}

TEST(PacketBuilder, KeepsEveryBankOfLhcbsEvents) {
  SKIP_WITHOUT_SAMPLES();
  for (const std::string name : {"minbias-2018.mdf", "hlt1-output-2025.mdf"}) {
    const std::vector<RawEvent> events = read_events(sample("lhcb/events/" + name));
    EXPECT_TRUE(sorted_contents(events_in(build_packet(events))) == sorted_contents(events)) << name;
  }
}

TEST(PacketBuilder, PutsOdinFirstAndAnErrorInThePlaceOfItsSourcesData) {
  const Buffer data(5, std::byte{7});
  const auto missing = BankType{92};
  const std::vector<RawEvent> events{
      {{{BankType::ut, 4, 0x2801, data}, {BankType::velo_clusters, 4, 0x1001, data}, {BankType::odin, 7, 1, data}}},
      {{{missing, 4, 0x2801, {}}, {BankType::velo_clusters, 4, 0x1001, data}, {missing, 7, 1, {}}}}};
  const Buffer packet = build_packet(events);
  EXPECT_THAT(source_ids(packet), ElementsAre(1, 0x1001, 0x2801));
  EXPECT_EQ(sorted_contents(events_in(packet)), sorted_contents(events));
}

TEST(PacketBuilder, RefusesWhatTheLayoutCannotCount) {
  const Buffer payload(65536);
  const std::vector<RawEvent> too_long{{{{BankType::ut, 3, 0, payload}}}}, too_many(65536), empty(2);
  EXPECT_THAT([&] { build_packet(too_long); }, throws_error("65535 bytes in a bank"));
  EXPECT_THAT([&] { build_packet(too_many); }, throws_error("65535 events"));
  EXPECT_THAT([&] { build_packet(empty); }, throws_error("at least one event"));
}

}  // namespace
}  // namespace blau::test
