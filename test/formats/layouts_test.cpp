// What the simulation writes, against sizes and bytes that come with the formats' descriptions.

#include <gmock/gmock.h>

#include <set>

#include "host/event/mdf_record.hpp"
#include "host/event/odin_bank.hpp"
#include "host/event/tae_record.hpp"
#include "input/simulation/ecal_banks.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/simulation.hpp"
#include "input/simulation/ut_banks.hpp"

namespace blau::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

/// With the magnet off, which spares filling the field.
const Geometry& run_3() {
  static const auto geometry = nominal_geometry(0, run_3_geometry);
  return *geometry;
}

std::vector<uint8_t> bytes_of(Bytes payload) {
  std::vector<uint8_t> bytes(payload.size());
  std::memcpy(bytes.data(), payload.data(), payload.size());
  return bytes;
}

TEST(Run3Layouts, FilesHaveTheSizesOfLhcbs) {
  const GeometryFiles files = nominal_geometry_files(0, run_3_geometry);
  const std::map<std::string, size_t> sizes{{"velo_geometry.bin", 16380},  {"ut_boards.bin", 42344},
                                            {"ut_geometry.bin", 46116},    {"scifi_geometry.bin", 3249928},
                                            {"muon_geometry.bin", 211468}, {"beamline.bin", 48}};
  for (const auto& [name, size] : sizes) EXPECT_EQ(files.at(name).size(), size) << name;
}

TEST(Run3Layouts, EachSourceHasItsOwnIdWhichNamesItsSystem) {
  std::map<int, std::set<int>> systems;
  std::set<uint16_t> sources;
  const RawEvent event = Simulation(run_3(), {.pileup = 0}).simulate(1);
  for (const RawBank& bank : event.banks) {
    if (is_truth(bank.type)) continue;
    EXPECT_TRUE(sources.insert(bank.source).second) << bank.source;
    systems[static_cast<int>(bank.type)].insert(bank.source >> 11);
  }
  EXPECT_THAT(systems, ElementsAre(Pair(13, ElementsAre(13, 14)), Pair(16, ElementsAre(0)), Pair(64, ElementsAre(7, 8)),
                                   Pair(66, ElementsAre(5, 6)), Pair(73, ElementsAre(2, 3)), Pair(77, ElementsAre(11)),
                                   Pair(250, ElementsAre(15))));
}

TEST(Run3Layouts, UtStripsLieInTheirLanesColumn) {
  EventBuilder builder;
  simulated::add_ut_strip_banks(builder, run_3().ut, std::vector<simulated::UtStrip>{{0, 2, 250, 10}, {0, 2, 251, 10}});
  const RawEvent event = builder.finish();
  std::vector<uint8_t> expected(32);
  expected[6] = 2;
  std::ranges::copy(std::array{0x4A, 0x1F, 0x6A, 0x1F}, &expected[20]);
  EXPECT_EQ(bytes_of(event.banks[0].payload), expected);
  EXPECT_EQ(event.banks[0].source, 0x3001);
}

TEST(Run3Layouts, EcalVersionsDifferInByteOrderAndTriggerWords) {
  std::vector<int32_t> counts{-3, -2, -1, 0, 1, 2, 3, 4};
  counts.resize(EcalGeometry::cell_count);
  const auto first_fibre = [&](uint8_t version, size_t bank_bytes) {
    EventBuilder builder;
    simulated::add_ecal_banks(builder, run_3().ecal, counts, version);
    const RawEvent event = builder.finish();
    EXPECT_EQ(event.banks.size(), 63);
    EXPECT_EQ(event.banks[0].payload.size(), bank_bytes);
    return bytes_of(event.banks[0].payload.last(144).first(12));
  };
  EXPECT_THAT(first_fibre(4, 156), ElementsAre(0x0F, 0xD0, 0xFE, 0x0F, 0xF1, 0, 0x10, 0x11, 2, 0x10, 0x31, 4));
  EXPECT_THAT(first_fibre(5, 156), ElementsAre(0x0F, 0xFE, 0xD0, 0x0F, 0x11, 0x10, 0, 0xF1, 4, 0x31, 0x10, 2));
  EXPECT_EQ(first_fibre(6, 144), first_fibre(5, 156));
}

TEST(Run3Layouts, ATaeGroupIsConsecutiveCrossingsInOneRecord) {
  const Simulation simulation(run_3(), {.pileup = 0, .tae_half_window = 1});
  // The last groups of an orbit, and the first of the next.
  for (const uint64_t first : {2659, 2662, 2665, 2668}) {
    const std::vector<RawEvent> group{simulation.simulate(first), simulation.simulate(first + 1),
                                      simulation.simulate(first + 2)};
    std::vector<std::byte> record;
    append_tae_record(record, group);
    const MdfHeader header = load<MdfHeader>(record, 0);
    const Bytes body = Bytes(record).subspan(sizeof header), crossings = body.subspan(8 + 3 * 12);
    for (int32_t place = 0; place < 3; ++place) {
      const auto [position, offset, size] =
          load<std::array<int32_t, 3>>(parse_banks(body).front().payload, size_t{12} * place);
      const RawEvent crossing{parse_banks(slice(crossings, offset, size))};
      EXPECT_EQ(crossing.banks.size(), group[place].banks.size());
      const Odin odin = find_odin(crossing).value();
      EXPECT_EQ(position, place - 1);
      EXPECT_EQ(odin.event, first + place);
      EXPECT_EQ(odin.bunch, header.label.bunch + position);
      EXPECT_NE(odin.tae_window, 0);
      EXPECT_EQ(odin.tae_first, place == 0);
      EXPECT_EQ(odin.tae_central, place == 1);
    }
  }
}

TEST(Run3Layouts, AVersionThatDoesNotSuitIsNotSimulated) {
  const auto expect_refusal = [](uint8_t BankVersions::* member, uint8_t version, const std::string& message) {
    BankVersions versions = BankVersions::of(run_3());
    versions.*member = version;
    EXPECT_THAT([&] { Simulation(run_3(), {.pileup = 0, .versions = versions}); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(message)));
  };
  expect_refusal(&BankVersions::odin, 8, "ODIN banks of version 8");
  expect_refusal(&BankVersions::ut, 3, "UT banks of version 3");
  expect_refusal(&BankVersions::scifi, 6, "SciFi banks of version 6");
  expect_refusal(&BankVersions::ecal, 7, "ECAL banks of version 7");
}

}  // namespace
}  // namespace blau::test
