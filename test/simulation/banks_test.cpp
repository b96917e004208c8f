// The encoders, against words that LHCb's samples hold for known hits, or that follow by hand from the formats.

#include <gmock/gmock.h>

#include "host/event/bytes.hpp"
#include "input/simulation/muon_banks.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/scifi_banks.hpp"
#include "input/simulation/ut_banks.hpp"
#include "input/simulation/velo_banks.hpp"

namespace blau::simulated {
namespace {

using testing::ElementsAre;

const Geometry& detector() {
  static const auto geometry = nominal_geometry();
  return *geometry;
}

template <class Word>
std::vector<uint32_t> words_of(const RawBank& bank) {
  std::vector<uint32_t> words;
  for (size_t offset = 0; offset < bank.payload.size(); offset += sizeof(Word)) {
    words.push_back(load<Word>(bank.payload, offset));
  }
  return words;
}

std::vector<uint32_t> decoded_channels(const SciFiCluster& cluster, uint32_t version) {
  std::vector<uint32_t> channels{0};
  decode_channels(cluster, version, channels);
  return channels;
}

TEST(SimulatedBanks, JoinVeloPixelsInBlocks) {
  EventBuilder builder;
  add_velo_pixel_banks(builder, std::vector<VeloPixel>{{3, 723, 214}, {3, 722, 214}, {3, 723, 213}, {3, 722, 214}});
  const RawEvent event = builder.finish();
  ASSERT_EQ(event.banks.size(), 208);
  EXPECT_THAT(words_of<uint32_t>(event.banks[3]), ElementsAre(1, 0x005a7564));
  EXPECT_THAT(words_of<uint32_t>(event.banks[4]), ElementsAre(0));
}

TEST(SimulatedBanks, HoldRetinaClustersAndNeverTheFillerWord) {
  const RetinaCluster cluster{0, 4 * 722 + 3, 4 * 213 + 3};
  EventBuilder builder;
  add_velo_cluster_banks(builder, std::vector<RetinaCluster>{cluster, {0, 0, 0}});
  EXPECT_THAT(words_of<uint32_t>(builder.finish().banks[0]), ElementsAre(2, 0x602d2f57, 0x60000000));
  EXPECT_EQ(lhcb_id(cluster), 0x2c02d2d5);
}

TEST(SimulatedBanks, HoldUtClustersInOrder) {
  EventBuilder builder;
  add_ut_banks(builder, detector().ut, std::vector<UtCluster>{{0, 3, 0}, {0, 2, 4 * 250 + 2, 2}, {0, 5, 2047, 3}});
  const RawEvent event = builder.finish();
  ASSERT_GE(event.banks.size(), UtGeometry::sector_count / UtGeometry::lanes_per_board);
  RawBank bank = event.banks[0];
  EXPECT_EQ(bank.payload.size(), 12 + 3 + 2 + 4);
  bank.payload = bank.payload.first(12);
  EXPECT_THAT(words_of<uint16_t>(bank), ElementsAre(3, 0, 0x93ea, 0x9800, 0xefff, 0));
  EXPECT_EQ(event.banks[1].payload.size(), 4);
}

TEST(SimulatedBanks, HoldNarrowAndWideSciFiClusters) {
  constexpr uint32_t link = 0x40000;
  const SciFiCluster narrow{link + 26, 2, 1}, wide{link + 78, 6}, very_wide{link + 78, 11};
  const auto encode = [](uint8_t version, const std::vector<SciFiCluster>& clusters) {
    EventBuilder builder;
    add_scifi_banks(builder, detector().scifi, clusters, version);
    const RawEvent event = builder.finish();
    EXPECT_EQ(event.banks.size(), 240);
    return words_of<uint16_t>(event.banks[0]);
  };
  EXPECT_THAT(encode(5, {wide, narrow}), ElementsAre(0, 0, 0x006a, 0x013f, 0x014b, 0));
  EXPECT_THAT(decoded_channels(wide, 5), ElementsAre(link + 80));
  EXPECT_THAT(decoded_channels(very_wide, 5), ElementsAre(link + 83, link + 87));

  EXPECT_THAT(encode(8, {wide}), ElementsAre(0, 0, 0x013f, 0x014d));
  EXPECT_THAT(encode(8, {very_wide}), ElementsAre(0, 0, 0x013f, 0x0161));
  EXPECT_THAT(decoded_channels(very_wide, 8), ElementsAre(link + 79, link + 83, link + 87));
}

TEST(SimulatedBanks, HoldEachSciFiClusterOnceThoughTwoBanksCouldNameIt) {
  EventBuilder builder;
  add_scifi_banks(builder, detector().scifi, std::vector<SciFiCluster>{{0x40000 + 16 * 128 + 1}});
  const RawEvent event = builder.finish();
  EXPECT_THAT(words_of<uint16_t>(event.banks[0]), ElementsAre(0, 0));
  EXPECT_THAT(words_of<uint16_t>(event.banks[1]), ElementsAre(0, 0, 4, 0));
}

TEST(SimulatedBanks, HoldEachMuonChannelOnceInVersion2) {
  EventBuilder builder;
  add_muon_banks(builder, detector().muon, std::vector<MuonSignal>{{0x4d1, 9}, {0x126, 12}, {0x4d1, 6}});
  const RawEvent event = builder.finish();
  ASSERT_EQ(event.banks.size(), 10);
  EXPECT_THAT(words_of<uint16_t>(event.banks[0]), ElementsAre(0, 0, 1, 0xc126, 1, 0x64d1, 0, 0));
  EXPECT_EQ(event.banks[9].payload.size(), 12);
}

TEST(SimulatedBanks, HoldMuonChannelsInVersion3) {
  const auto geometry = std::make_unique<MuonGeometry>();
  geometry->bank_version = 3;
  geometry->active_links[0] = 3;
  EventBuilder builder;
  add_muon_banks(builder, *geometry, std::vector<MuonSignal>{{0, 5}, {47, 9}, {2 * 48 + 4, 3}});
  const RawEvent event = builder.finish();
  ASSERT_EQ(event.banks.size(), 1);
  EXPECT_EQ(event.banks[0].source, 13 << 11);
  EXPECT_THAT(words_of<uint8_t>(event.banks[0]),
              ElementsAre(0, 0x78, 0, 0, 0, 0, 0, 0x15, 0x90, 0, 0x60, 0, 0, 0, 0, 0x01, 0x03));
}

}  // namespace
}  // namespace blau::simulated
