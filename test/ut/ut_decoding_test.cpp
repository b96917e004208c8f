#include <gmock/gmock.h>

#include <set>

#include "device/odin/decode_odin.hpp"
#include "device/ut/decode_ut.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"
#include "input/simulation/ut_banks.hpp"
#include "stream/static_sequence.hpp"
#include "support/expected.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

constexpr auto decoding = steps(step<DecodeOdin>(), step<DecodeUt>());

const std::shared_ptr<const Geometry>& detector() {
  static const auto geometry = nominal_geometry();
  return geometry;
}

struct Decoded {
  /// For each event, in order of ID.
  std::vector<std::vector<UtHit>> hits;
  test::Totals totals;

  std::vector<uint32_t> ids(size_t event = 0) const {
    std::vector<uint32_t> list;
    for (const UtHit& hit : hits[event]) list.push_back(hit.id);
    return list;
  }
};

Decoded decode(const std::vector<RawEvent>& events, const std::shared_ptr<const Geometry>& geometry = detector()) {
  Decoded decoded;
  const auto visit = [&](const Results& results, uint32_t event, size_t) {
    const auto rows = results.rows<UtHits>(event);
    auto& hits = decoded.hits.emplace_back();
    for (uint32_t hit = 0; hit < rows.size(); ++hit) hits.push_back(rows[hit]);
    std::sort(hits.begin(), hits.end(), [](const UtHit& left, const UtHit& right) { return left.id < right.id; });
  };
  decoded.totals = test::run_sequence(checked_sequence<decoding>("ut"), geometry, events, visit);
  return decoded;
}

RawEvent event_of(uint8_t version, uint16_t source, const std::vector<uint16_t>& payload) {
  EventBuilder event;
  event.add(BankType::ut, version, source, std::as_bytes(std::span(payload)));
  return event.finish();
}

struct Strip {
  uint32_t strip, charge;
};
using Lanes = std::array<std::vector<Strip>, UtGeometry::lanes_per_board>;

std::vector<uint16_t> version_4_payload(const Lanes& lanes) {
  constexpr std::array<size_t, 6> count_bytes{4, 5, 6, 7, 0, 1};
  std::vector<uint16_t> payload(16);
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    payload[count_bytes[lane] / 2] |= lanes[lane].size() << (count_bytes[lane] % 2 * 8);
    for (size_t word = 0; word < lanes[lane].size(); ++word) {
      payload.resize(std::max(payload.size(), 16 * (word / 2 + 1)));
      const size_t byte = 32 * (word / 2) + 28 - 4 * lane + 2 * (word % 2);
      payload[byte / 2] = lanes[lane][word].strip << 5 | lanes[lane][word].charge;
    }
  }
  return payload;
}

uint32_t id_of(uint32_t board, uint32_t lane, uint32_t strip) {
  return detector()->ut.lanes[board][lane].first_id + strip;
}

void expect_at_strip(const UtHit& hit, const UtGeometry& geometry, uint32_t board, uint32_t lane, double strip) {
  const UtSector& sector = geometry.sectors[geometry.lanes[board][lane].sector];
  EXPECT_NEAR(hit.x0, sector.x0 + strip * sector.x_step, 0.001);
  EXPECT_NEAR(hit.y_middle, sector.y_begin + strip * sector.y_step + sector.height / 2, 0.001);
  EXPECT_EQ(hit.layer, sector.layer);
}

TEST(UtDecoding, HitsEqualTheExpectedOnes) {
  SKIP_WITHOUT_SAMPLES();
  const Decoded decoded = decode(test::read_events(test::sample("lhcb/events/minbias-2018.mdf")),
                                 load_geometry(test::sample("lhcb/geometry")));
  const auto expected = test::expected_hits("ut");
  EXPECT_THAT(decoded.totals, IsEmpty());
  ASSERT_EQ(decoded.hits.size(), expected.size());
  for (size_t event = 0; event < expected.size(); ++event) {
    ASSERT_EQ(decoded.hits[event].size(), expected[event].size());
    for (size_t index = 0; index < expected[event].size(); ++index) {
      const UtHit& hit = decoded.hits[event][index];
      const test::ExpectedHit& wanted = expected[event][index];
      ASSERT_EQ(hit.id, wanted.at("lhcb_id"));
      ASSERT_EQ(hit.sector, wanted.at("sector"));
      ASSERT_NEAR(hit.x0, wanted.at("x0"), 0.001);
      ASSERT_NEAR(hit.z, wanted.at("z"), 0.001);
      ASSERT_NEAR(hit.y_middle - hit.half_height, wanted.at("y_begin"), 0.001);
      ASSERT_NEAR(hit.y_middle + hit.half_height, wanted.at("y_end"), 0.001);
      ASSERT_NEAR(hit.variance * wanted.at("weight"), 1, 1e-4);
    }
  }
}

TEST(UtDecoding, ReadsWhatTheSimulationEncodes) {
  const UtGeometry& geometry = detector()->ut;
  // The last is too large for the GPU's fast scratch.
  for (const uint32_t tries : {0, 1, 2000, 20000}) {
    simulated::Random random(tries, 0);
    std::map<uint32_t, simulated::UtCluster> by_id;
    for (uint32_t count = 0; count < tries; ++count) {
      const simulated::UtCluster cluster{random.below(UtGeometry::max_boards), random.below(6), random.below(2048),
                                         1 + random.below(4)};
      if (!geometry.lanes[cluster.board][cluster.lane].connected()) continue;
      by_id[id_of(cluster.board, cluster.lane, cluster.strip_quarters / 4)] = cluster;
    }
    std::vector<simulated::UtCluster> clusters;
    clusters.reserve(by_id.size());
    for (const auto& [id, cluster] : by_id) clusters.push_back(cluster);
    EventBuilder event;
    simulated::add_ut_banks(event, geometry, clusters);

    const Decoded decoded = decode({event.finish()});
    EXPECT_THAT(decoded.totals, IsEmpty());
    ASSERT_EQ(decoded.hits[0].size(), by_id.size());
    for (const UtHit& hit : decoded.hits[0]) {
      const simulated::UtCluster cluster = by_id.extract(hit.id).mapped();
      expect_at_strip(hit, geometry, cluster.board, cluster.lane, cluster.strip_quarters / 4.);
    }
  }
}

TEST(UtDecoding, RunsOfStripsBecomeHitsAtTheirCentreOfCharge) {
  for (uint32_t seed = 0; seed < 6; ++seed) {
    simulated::Random random(seed, 0);
    const auto geometry = std::make_shared<Geometry>(*detector());
    geometry->ut.lanes[3][seed].reversed = 1;
    Lanes lanes;
    std::map<uint32_t, std::pair<uint32_t, double>> wanted;
    for (uint32_t lane = 0; lane < lanes.size(); ++lane) {
      for (uint32_t strip = random.below(4); strip < 500; strip += 10 + random.below(100)) {
        double charge = 0, moment = 0;
        for (const uint32_t end = strip + 1 + random.below(6); strip < end; ++strip) {
          const Strip& added = lanes[lane].emplace_back(Strip{strip, 1 + random.below(31)});
          charge += added.charge;
          moment += added.charge * strip;
        }
        const double mean = moment / charge;
        wanted[id_of(3, lane, std::lround(mean))] = {lane, lane == seed ? 511 - mean : mean};
      }
    }
    // Board 3 as the read-out of Run 3 names it.
    const Decoded decoded = decode({event_of(4, 5 << 11 | 1 << 10 | 2, version_4_payload(lanes))}, geometry);
    EXPECT_THAT(decoded.totals, IsEmpty());
    ASSERT_EQ(decoded.hits[0].size(), wanted.size());
    for (const UtHit& hit : decoded.hits[0]) {
      expect_at_strip(hit, geometry->ut, 3, wanted.at(hit.id).first, wanted.at(hit.id).second);
    }
  }
}

TEST(UtDecoding, DropsRunsWithoutChargeOrOfTooManyStrips) {
  Lanes lanes;
  lanes[0] = {{7, 0}, {8, 0}, {20, 3}, {20, 3}};
  for (uint32_t strip = 0; strip < 129; ++strip) lanes[1].push_back({strip, 31});
  for (uint32_t strip = 384; strip < 512; ++strip) lanes[5].push_back({strip, 31});
  const Decoded decoded = decode({event_of(4, 0, version_4_payload(lanes))});
  EXPECT_THAT(decoded.totals, ElementsAre(Pair("ut_runs_dropped", 2)));
  EXPECT_THAT(decoded.ids(), testing::UnorderedElementsAre(id_of(0, 0, 20), id_of(0, 0, 20), id_of(0, 5, 448)));
}

TEST(UtDecoding, CountsDamageByKind) {
  const auto expect_fault = [](const RawEvent& event, const char* fault, size_t hits = 0) {
    const Decoded decoded = decode({event});
    EXPECT_THAT(decoded.totals, ElementsAre(Pair(fault, 1)));
    EXPECT_EQ(decoded.hits[0].size(), hits) << fault;
  };
  constexpr uint16_t good = 40, in_lane_7 = 7 << 11, absent_board = 50, impossible_board = 300;
  expect_fault(event_of(3, 0, {2, 0, good}), "ut_bank_truncated");
  expect_fault(event_of(3, 0, {0}), "ut_bank_truncated");
  expect_fault(event_of(3, 0, std::vector<uint16_t>(4000, 6 * 512 + 1)), "ut_bank_overflow");
  expect_fault(event_of(5, 0, {1, 0, good}), "ut_bank_version");
  expect_fault(event_of(3, 0, {2, 0, good, in_lane_7}), "ut_channel_unknown", 1);

  std::vector<uint16_t> strips = version_4_payload({{{{5, 5}}}});
  for (const uint16_t board : {absent_board, impossible_board}) {
    expect_fault(event_of(3, board, {1, 0, good}), "ut_channel_unknown");
    expect_fault(event_of(4, board, strips), "ut_channel_unknown");
  }
  strips[0] = 3;
  expect_fault(event_of(4, 0, strips), "ut_bank_truncated");
  strips[0] = 255;
  expect_fault(event_of(4, 0, strips), "ut_bank_overflow");
}

TEST(UtDecoding, EmptyThingsAreNoError) {
  const Decoded decoded = decode({EventBuilder().finish(), event_of(3, 0, {}), event_of(3, 0, {0, 0x80}),
                                  event_of(4, 0, std::vector<uint16_t>(8, 0xFFFF))});
  EXPECT_THAT(decoded.totals, IsEmpty());
  EXPECT_THAT(decoded.hits, testing::Each(IsEmpty()));
}

TEST(UtDecoding, ABankOfRubbishLeavesTheOthersAlone) {
  simulated::Random random(7, 0);
  std::vector<RawEvent> events;
  for (uint32_t count = 0; count < 300; ++count) {
    // Small numbers often pass the checks of the header, and so reach the code behind them.
    std::vector<uint8_t> rubbish(random.below(200));
    for (size_t byte = 0; byte < rubbish.size(); ++byte) rubbish[byte] = random.below(byte < 8 ? 1 + count % 9 : 256);
    EventBuilder event;
    event.add(BankType::ut, 3, 0, std::vector{1U, 40U});
    event.add(BankType::ut, 3 + count % 2, 2 + random.below(270), std::as_bytes(std::span(rubbish)));
    events.push_back(event.finish());
  }
  const Decoded decoded = decode(events);
  for (size_t event = 0; event < events.size(); ++event) {
    EXPECT_THAT(decoded.ids(event), testing::Contains(id_of(0, 0, 10)).Times(1));
  }
  EXPECT_GT(decoded.totals.at("ut_bank_truncated"), 20);
  EXPECT_GT(decoded.totals.at("ut_channel_unknown"), 20);
}

TEST(UtDecoding, AWindowHoldsEveryHitWhoseMiddleIsInIt) {
  const auto& geometry = detector();
  simulated::Random random(3, 0);
  size_t inside = 0;
  const auto visit = [&](const Results& results, uint32_t event, size_t) {
    const auto hits = results.rows<UtHits>(event);
    for (uint32_t trial = 0; trial < 100; ++trial) {
      const UtHit near = hits[random.below(hits.size())];
      const float x0 = near.x0 + static_cast<float>(random.below(40)) - 20;
      const float centre = near.y_middle + static_cast<float>(random.below(80)) - 40;
      const auto half_width = static_cast<float>(random.below(60)), reach = static_cast<float>(random.below(48));
      const UtWindow window(results.rows<UtHitIndex>(event), near.layer, x0, half_width, centre, reach);
      std::set<uint32_t> found;
      const auto always = [](const UtHit&) { return true; };
      window.for_each_passing(hits, always, [&](uint32_t row, const UtHit& hit) {
        EXPECT_TRUE(found.insert(row).second);
        EXPECT_EQ(hit.id, hits[row].id);
        EXPECT_EQ(hit.layer, near.layer);
      });
      EXPECT_LT(found.size(), hits.size() / 8);
      for (uint32_t row = 0; row < hits.size(); ++row) {
        const UtHit hit = hits[row];
        if (hit.layer != near.layer || abs(hit.x0 - x0) >= half_width || abs(hit.y_middle - centre) >= reach) continue;
        EXPECT_TRUE(found.contains(row));
        ++inside;
      }
    }
  };
  test::run_sequence(checked_sequence<decoding>("ut"), geometry, test::simulate_events(*geometry, 3), visit);
  EXPECT_GT(inside, 200);
}

}  // namespace
}  // namespace blau
