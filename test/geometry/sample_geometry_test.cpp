// LHCb's own geometry folders, against values worked out independently, and against the nominal detector.

#include <algorithm>
#include <cstring>

#include "input/simulation/nominal_geometry.hpp"
#include "support/samples.hpp"

namespace blau {
namespace {

const Geometry& lhcb() {
  static const auto geometry = load_geometry(test::sample("lhcb/geometry"));
  return *geometry;
}

const Geometry& nominal() {
  static const auto geometry = nominal_geometry();
  return *geometry;
}

template <class T>
bool same_bytes(const T& first, const T& second) {
  return std::memcmp(std::as_bytes(std::span(&first, 1)).data(), &second, sizeof(T)) == 0;
}

TEST(LhcbGeometry, PlacesKnownHits) {
  SKIP_WITHOUT_SAMPLES();
  EXPECT_EQ(lhcb().polarity, -1);

  const VeloPoint pixel = lhcb().velo.position(0, 0x2d2, 0.75F, 0xd5 + 0.75F);
  EXPECT_NEAR(pixel.x, -7.0958, 1e-3);
  EXPECT_NEAR(pixel.y, -3.3641, 1e-3);
  EXPECT_NEAR(pixel.z, -288.081, 1e-3);
  EXPECT_EQ(VeloGeometry::lhcb_id(0, 0x2d2, 0xd5), 0x2002d2d5);

  const UtLane lane = lhcb().ut.lanes[0][2];
  const UtSegment strip = lhcb().ut.sectors[lane.sector].segment(250.5F);
  EXPECT_EQ(lane.first_id + 250, 0x3041e4fa);
  EXPECT_NEAR(strip.x0, -722.915, 1e-3);
  EXPECT_NEAR(strip.z, 2334.7175, 1e-3);
  EXPECT_NEAR(strip.y_begin, -481.00, 1e-2);
  EXPECT_NEAR(strip.y_end, -383.72, 1e-2);
  EXPECT_NEAR(strip.weight, 332.41, 1e-2);

  const SciFiGeometry& scifi = lhcb().scifi;
  const uint32_t channel = scifi.links[scifi.bank_of_source[0]][0] + 0x1a;
  EXPECT_EQ(SciFiGeometry::lhcb_id(channel), 0x5004001a);
  EXPECT_NEAR(scifi.position(channel, 1).x0, -519.610, 1e-3);
  EXPECT_NEAR(scifi.position(channel, 1).z0, 7826.099, 3e-3);
  EXPECT_NEAR(scifi.ends(channel, 1).y_inner, -1.122, 1e-3);
  EXPECT_NEAR(scifi.ends(channel, 1).y_outer, -2425.106, 1e-3);
  EXPECT_NEAR(scifi.position(0x40050, 1).x0, -505.890, 1e-3);

  const MuonGeometry& muon = lhcb().muon;
  EXPECT_EQ(muon.cabling[0x126].id, 0x2c0c9c1);
  const MuonTile pad{146852294};
  const MuonPlace place = muon.place(muon.regions[pad.station_region()].pads, pad);
  EXPECT_NEAR(place.x, 4016.80, 1e-2);
  EXPECT_NEAR(place.y, 1657.41, 1e-2);
  EXPECT_NEAR(place.z, 15410.97, 1e-2);
  EXPECT_NEAR(muon.half_sizes[place.size].y, 126.28, 1e-2);
}

TEST(LhcbGeometry, OlderLayoutsDescribeTheSameDetector) {
  SKIP_WITHOUT_SAMPLES();
  const auto older = load_geometry(test::sample("lhcb/events/older/geometry"));
  EXPECT_TRUE(same_bytes(older->velo, lhcb().velo));
  EXPECT_TRUE(same_bytes(older->scifi, lhcb().scifi));
  EXPECT_TRUE(same_bytes(older->ecal, lhcb().ecal));
  EXPECT_TRUE(same_bytes(older->muon, lhcb().muon));
  for (uint32_t board = 0; board < UtGeometry::max_boards; ++board) {
    for (uint32_t lane = 0; lane < UtGeometry::lane_slots; ++lane) {
      ASSERT_EQ(older->ut.lanes[board][lane].connected(), lhcb().ut.lanes[board][lane].connected());
      ASSERT_EQ(older->ut.lanes[board][lane].sector, lhcb().ut.lanes[board][lane].sector);
    }
  }
  EXPECT_EQ(older->ut.lanes[0][2].first_id + 250, 0x312a0cfb);
  EXPECT_NE(older->hash, lhcb().hash);
}

TEST(NominalGeometry, VeloIsWithinTwoMicronsOfLhcb) {
  SKIP_WITHOUT_SAMPLES();
  for (uint32_t sensor = 0; sensor < VeloGeometry::sensor_count; ++sensor) {
    for (const uint32_t column : {0, 254, 255, 256, 257, 511, 512, 767}) {
      const auto row = static_cast<float>(column % 256);
      const VeloPoint ours = nominal().velo.position(sensor, column, 0.5F, row);
      const VeloPoint theirs = lhcb().velo.position(sensor, column, 0.5F, row);
      ASSERT_LT(std::hypot(ours.x - theirs.x, ours.y - theirs.y, ours.z - theirs.z), 2e-3) << sensor << " " << column;
    }
  }
}

TEST(NominalGeometry, UtHasASectorWithinAMillimetreOfEachOfLhcb) {
  SKIP_WITHOUT_SAMPLES();
  for (const UtSector& sector : lhcb().ut.sectors) {
    const UtSegment theirs = sector.segment(511);
    float nearest = infinity;
    for (const UtSector& candidate : nominal().ut.sectors) {
      const UtSegment ours = candidate.segment(511);
      nearest = min(nearest, std::max({abs(ours.x0 - theirs.x0), abs(ours.z - theirs.z), abs(candidate.x0 - sector.x0),
                                       abs(ours.y_begin - theirs.y_begin), abs(ours.y_end - theirs.y_end)}));
    }
    ASSERT_LT(nearest, 1) << "at " << theirs.x0 << ", " << theirs.y_begin << ", " << theirs.z;
  }
}

TEST(NominalGeometry, SciFiHasTheLinksOfLhcbAndFibresNearItsOwn) {
  SKIP_WITHOUT_SAMPLES();
  ASSERT_EQ(nominal().scifi.links, lhcb().scifi.links);
  for (const auto& bank : lhcb().scifi.links) {
    for (const uint32_t first : bank) {
      if (first == 0) continue;
      const uint32_t channel = first + 100;
      ASSERT_NEAR(nominal().scifi.position(channel, 0).x0, lhcb().scifi.position(channel, 0).x0, 1) << channel;
      ASSERT_NEAR(nominal().scifi.position(channel, 0).z0, lhcb().scifi.position(channel, 0).z0, 0.01) << channel;
      ASSERT_NEAR(nominal().scifi.ends(channel, 0).y_inner, lhcb().scifi.ends(channel, 0).y_inner, 7) << channel;
      ASSERT_NEAR(nominal().scifi.ends(channel, 0).y_outer, lhcb().scifi.ends(channel, 0).y_outer, 1) << channel;
    }
  }
}

TEST(NominalGeometry, EcalHasTheCellsNeighboursAndGainsOfLhcb) {
  SKIP_WITHOUT_SAMPLES();
  const EcalGeometry &ours = nominal().ecal, &theirs = lhcb().ecal;
  for (uint32_t cell = 0; cell < EcalGeometry::cell_count; ++cell) {
    const auto [x, y] = theirs.centres[cell];
    ASSERT_EQ(theirs.cell_at(x, y, theirs.shower_maximum.z0 + theirs.shower_maximum.dzdy * y), cell);
    ASSERT_EQ(ours.cell_at(x, y, ours.shower_maximum.z0), cell);
    ASSERT_LT(std::hypot(ours.centres[cell].x - x, ours.centres[cell].y - y), 1) << cell;
    ASSERT_NEAR(ours.gains[cell], theirs.gains[cell], 0.01 * theirs.gains[cell]) << cell;
    ASSERT_TRUE(std::ranges::is_permutation(ours.neighbours[cell], theirs.neighbours[cell])) << cell;
  }
  EXPECT_NEAR(ours.front.z0, theirs.front.z0, 0.1);
  EXPECT_NEAR(ours.back.z0, theirs.back.z0, 0.1);
  EXPECT_EQ(theirs.cell_at(0, 0, 12650), EcalGeometry::none);
  EXPECT_EQ(theirs.cell_at(3901, 0, 12650), EcalGeometry::none);
}

TEST(NominalGeometry, MuonHasTheTilesOfLhcbAndPadsNearItsOwn) {
  SKIP_WITHOUT_SAMPLES();
  const auto sorted_tiles = [](const MuonGeometry& muon) {
    std::vector<uint32_t> ids;
    ids.reserve(muon.cabling.size());
    for (const MuonTile tile : muon.cabling) ids.push_back(tile.id);
    std::sort(ids.begin(), ids.end());
    return ids;
  };
  EXPECT_EQ(sorted_tiles(nominal().muon), sorted_tiles(lhcb().muon));
  for (uint32_t region = 0; region < lhcb().muon.regions.size(); ++region) {
    const MuonGrid pads = lhcb().muon.regions[region].pads;
    for (uint32_t tile = 0; tile < 12U * pads.columns * pads.rows; ++tile) {
      const MuonPlace theirs = lhcb().muon.places[pads.first + tile];
      const MuonPlace ours = nominal().muon.places[nominal().muon.regions[region].pads.first + tile];
      const MuonHalfSize size = lhcb().muon.half_sizes[theirs.size];
      // The real chambers are staggered in z, and shifted sideways to match. Their two halves leave a gap.
      ASSERT_NEAR(ours.x, theirs.x, 0.025 * abs(theirs.x) + 10) << region << " " << tile;
      ASSERT_NEAR(ours.y, theirs.y, 0.025 * abs(theirs.y) + 10) << region << " " << tile;
      ASSERT_NEAR(nominal().muon.half_sizes[ours.size].x, size.x, 0.02 * size.x);
      ASSERT_NEAR(nominal().muon.half_sizes[ours.size].y, size.y, 0.02 * size.y);
    }
  }
}

}  // namespace
}  // namespace blau
