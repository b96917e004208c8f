#include <gmock/gmock.h>

#include <set>

#include "device/odin/decode_odin.hpp"
#include "device/velo/decode_velo_clusters.hpp"
#include "device/velo/sort_velo_clusters.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"
#include "input/simulation/velo_banks.hpp"
#include "stream/static_sequence.hpp"
#include "support/expected.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

constexpr auto from_pixels = steps(step<DecodeOdin>(), step<ClusterVeloPixels>(), step<SortVeloClusters>());
constexpr auto from_either = steps(from_pixels, step<DecodeVeloClusters>());

struct Decoded {
  /// For each event, in order of ID.
  std::vector<std::vector<VeloHit>> hits;
  test::Totals totals;

  std::vector<uint32_t> ids() const {
    std::vector<uint32_t> list;
    for (const VeloHit& hit : hits.front()) list.push_back(hit.id);
    return list;
  }
};

Decoded decode(const std::vector<RawEvent>& events, const Sequence& sequence = checked_sequence<from_either>("either"),
               const std::shared_ptr<const Geometry>& geometry = nominal_geometry()) {
  Decoded decoded;
  decoded.totals = test::run_sequence(sequence, geometry, events, [&](const Results& results, uint32_t event, size_t) {
    const auto rows = results.rows<VeloHits>(event);
    auto& hits = decoded.hits.emplace_back();
    for (uint32_t hit = 0; hit < rows.size(); ++hit) hits.push_back(rows[hit]);
    std::sort(hits.begin(), hits.end(), [](const VeloHit& left, const VeloHit& right) { return left.id < right.id; });
  });
  return decoded;
}

Decoded decode_bank(BankType type, uint8_t version, uint16_t source, const std::vector<uint32_t>& words) {
  EventBuilder event;
  event.add(type, version, source, words);
  return decode({event.finish()});
}

void expect_sample_hits(const Sequence& sequence, const std::string& file, const std::string& table) {
  const Decoded decoded =
      decode(test::read_events(test::sample(file)), sequence, load_geometry(test::sample("lhcb/geometry")));
  const auto expected = test::expected_hits(table);
  EXPECT_THAT(decoded.totals, IsEmpty());
  ASSERT_EQ(decoded.hits.size(), expected.size());
  for (size_t event = 0; event < expected.size(); ++event) {
    ASSERT_EQ(decoded.hits[event].size(), expected[event].size());
    for (size_t index = 0; index < expected[event].size(); ++index) {
      const VeloHit& hit = decoded.hits[event][index];
      const test::ExpectedHit& wanted = expected[event][index];
      ASSERT_EQ(hit.id, wanted.at("lhcb_id"));
      ASSERT_LT(std::hypot(hit.x - wanted.at("x"), hit.y - wanted.at("y"), hit.z - wanted.at("z")), 0.001);
    }
  }
}

TEST(VeloDecoding, RetinaClustersEqualTheExpectedHits) {
  SKIP_WITHOUT_SAMPLES();
  expect_sample_hits(checked_sequence<from_either>("either"), "lhcb/events/minbias-2018.mdf", "velo_retina");
}

TEST(VeloDecoding, SuperPixelClustersEqualTheExpectedHits) {
  SKIP_WITHOUT_SAMPLES();
  expect_sample_hits(checked_sequence<from_pixels>("pixels"), "lhcb/events/minbias-2018.mdf", "velo_superpixel");
  expect_sample_hits(checked_sequence<from_either>("either"), "lhcb/events/older/zlib.mdf", "velo_superpixel");
}

/// The IDs of the clusters, found pixel by pixel.
std::vector<uint32_t> flood_fill(const std::vector<simulated::VeloPixel>& pixels) {
  std::set<std::array<uint32_t, 3>> left;
  for (const auto& pixel : pixels) left.insert({pixel.sensor, pixel.column, pixel.row});
  std::vector<uint32_t> ids;
  while (!left.empty()) {
    std::vector cluster{left.extract(left.begin()).value()};
    size_t columns = 0, rows = 0;
    for (size_t next = 0; next < cluster.size(); ++next) {
      const auto [sensor, column, row] = cluster[next];
      columns += column;
      rows += row;
      for (uint32_t step = 0; step < 9; ++step) {
        const std::array neighbour{sensor, column + step / 3 - 1, row + step % 3 - 1};
        if (left.erase(neighbour) != 0) cluster.push_back(neighbour);
      }
    }
    ids.push_back(VeloGeometry::lhcb_id(cluster[0][0], columns / cluster.size(), rows / cluster.size()));
  }
  std::sort(ids.begin(), ids.end());
  return ids;
}

TEST(VeloDecoding, ClustersEqualAFloodFillOfRandomPixels) {
  for (uint32_t seed = 0; seed < 12; ++seed) {
    simulated::Random random(seed, 0);
    std::vector<simulated::VeloPixel> pixels;
    // Patches at the corners of neighbouring sensors, from sparse to nearly full.
    for (uint32_t count = 0; count < 200 + 300 * seed; ++count) {
      pixels.push_back({7 + random.below(2), (752 + random.below(32)) % 768, (244 + random.below(24)) % 256});
    }
    EventBuilder event;
    simulated::add_velo_pixel_banks(event, pixels);
    EXPECT_EQ(decode({event.finish()}).ids(), flood_fill(pixels)) << "seed " << seed;
  }
}

constexpr uint32_t retina_word(uint32_t column, uint32_t row) { return column << 12 | row << 2; }
constexpr uint32_t pixel_word(uint32_t column, uint32_t row, uint32_t mask) { return column << 14 | row << 8 | mask; }

TEST(VeloDecoding, ReadsEachVersion) {
  const uint32_t id = VeloGeometry::lhcb_id(11, 100, 20);
  EXPECT_THAT(decode_bank(BankType::velo_clusters, 2, 11, {1, 803 << 11 | 161}).ids(), ElementsAre(id));
  EXPECT_THAT(decode_bank(BankType::velo_clusters, 3, 11, {1, retina_word(100, 20) + 1}).ids(),
              ElementsAre(id | VeloGeometry::row_fraction_bit));
  EXPECT_THAT(decode_bank(BankType::velo_clusters, 4, 0x1805, {retina_word(100, 20) | 1 << 22, 0}).ids(),
              ElementsAre(id));
  EXPECT_THAT(decode_bank(BankType::velo_pixels, 4, 0x1805, {pixel_word(50, 5, 1) | 1 << 23}).ids(), ElementsAre(id));
}

TEST(VeloDecoding, JoinsTheMasksOfARepeatedBlock) {
  const Decoded decoded = decode_bank(BankType::velo_pixels, 2, 0,
                                      {3, pixel_word(5, 1, 0b001), pixel_word(5, 1, 0b100), pixel_word(5, 1, 0b010)});
  EXPECT_THAT(decoded.ids(), ElementsAre(VeloGeometry::lhcb_id(0, 10, 5)));
}

TEST(VeloDecoding, CountsDamageByKind) {
  for (const BankType type : {BankType::velo_clusters, BankType::velo_pixels}) {
    const bool is_retina = type == BankType::velo_clusters;
    const uint32_t good = is_retina ? retina_word(4, 4) : pixel_word(2, 1, 1);
    const uint32_t beyond = is_retina ? retina_word(768, 4) : pixel_word(384, 1, 1);
    EXPECT_THAT(decode_bank(type, 3, 0, {}).totals, IsEmpty());
    EXPECT_THAT(decode_bank(type, 3, 0, {2, good}).totals, ElementsAre(Pair("velo_bank_truncated", 1)));
    EXPECT_THAT(decode_bank(type, 9, 0, {1, good}).totals, ElementsAre(Pair("velo_bank_version", 1)));
    EXPECT_THAT(decode_bank(type, 3, 208, {1, good}).totals, ElementsAre(Pair("velo_channel_unknown", 1)));
    const Decoded partly = decode_bank(type, 3, 0, {2, beyond, good});
    EXPECT_THAT(partly.totals, ElementsAre(Pair("velo_channel_unknown", 1)));
    EXPECT_THAT(partly.ids(), ElementsAre(VeloGeometry::lhcb_id(0, 4, 4)));
  }
}

TEST(VeloDecoding, LeavesOutAndCountsRepeatedAndErrorBanks) {
  EventBuilder event;
  event.add(BankType::velo_clusters, 3, 9, std::vector{1U, retina_word(1, 1)});
  event.add(BankType::velo_clusters, 3, 2, std::vector{1U, retina_word(2, 2)});
  event.add(BankType::velo_clusters, 3, 9, std::vector{1U, retina_word(3, 3)});
  event.add(BankType{92}, 3, 4, std::vector{1U, retina_word(4, 4)});
  RawEvent banks = event.finish();
  const Decoded decoded = decode({banks});
  std::reverse(banks.banks.begin(), banks.banks.end());
  EXPECT_EQ(decode({banks}).ids(), decoded.ids());
  EXPECT_THAT(decoded.ids(), ElementsAre(VeloGeometry::lhcb_id(2, 2, 2), VeloGeometry::lhcb_id(9, 1, 1)));
  EXPECT_THAT(decoded.totals, ElementsAre(Pair("bank_repeated", 1), Pair("readout_error_bank", 1)));
}

}  // namespace
}  // namespace blau
