#include "device/scifi/decode_scifi.hpp"

#include <gmock/gmock.h>

#include "host/conditions/scifi_bins.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"
#include "input/simulation/scifi_banks.hpp"
#include "stream/static_sequence.hpp"
#include "support/expected.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using Words = std::vector<uint16_t>;
using GeometryPointer = std::shared_ptr<const Geometry>;

constexpr auto decoding = steps(step<DecodeSciFi>());

struct Decoded {
  /// For each event, in order of ID.
  std::vector<std::vector<SciFiHit>> hits;
  test::Totals totals;

  std::vector<uint32_t> channels(size_t event = 0) const {
    std::vector<uint32_t> list;
    for (const SciFiHit& hit : hits.at(event)) list.push_back(hit.channel());
    return list;
  }
};

/// A window of no width at a hit's x must have that hit, and few others.
void expect_indexed(const SciFiBins& bins, const Rows<SciFiHit>& hits, const Rows<uint16_t>& index) {
  ASSERT_EQ(index.size(), SciFiBins::count + 1);
  ASSERT_EQ(index[SciFiBins::count], hits.size());
  for (uint32_t row = 0; row < hits.size(); ++row) {
    const SciFiHit hit = hits[row];
    const auto [begin, end] = bins.window(hit.zone() / 2, hit.x0, 0);
    const uint32_t first_bin = hit.zone() * SciFiBins::per_zone;
    ASSERT_TRUE(index[first_bin + begin] <= row && row < index[first_bin + end]) << "hit " << row;
    ASSERT_LE(end - begin, 2) << "hit " << row;
  }
}

Decoded decode(const std::vector<RawEvent>& events, const GeometryPointer& geometry, bool word_by_word = false) {
  Sequence sequence = checked_sequence<decoding>("decoding");
  if (word_by_word) sequence.set("decode_scifi.word_by_word=true");
  const auto bins = make_scifi_bins(*geometry);
  Decoded decoded;
  decoded.totals = test::run_sequence(sequence, geometry, events, [&](const Results& results, uint32_t event, size_t) {
    const auto rows = results.rows<SciFiHits>(event);
    expect_indexed(*bins, rows, results.rows<SciFiHitIndex>(event));
    auto& hits = decoded.hits.emplace_back();
    for (uint32_t hit = 0; hit < rows.size(); ++hit) hits.push_back(rows[hit]);
    std::stable_sort(hits.begin(), hits.end(), [](const SciFiHit& a, const SciFiHit& b) { return a.id < b.id; });
  });
  return decoded;
}

/// The nominal detector, cabled for this version of the banks.
const GeometryPointer& geometry_for(uint32_t version) {
  static const GeometryPointer older = nominal_geometry();
  static const GeometryPointer newer = [] {
    auto geometry = std::make_shared<Geometry>(*older);
    geometry->scifi.first_bank_version = 7;
    geometry->scifi.last_bank_version = 8;
    return geometry;
  }();
  return version < 7 ? older : newer;
}

void add_bank(EventBuilder& event, uint8_t version, uint16_t source, Words words) {
  words.insert(words.begin(), 2, 0);
  event.add(BankType::scifi, version, source, std::as_bytes(std::span(words)));
}

Decoded decode_bank(uint8_t version, const Words& words, uint16_t source = 0) {
  EventBuilder event;
  add_bank(event, version, source, words);
  return decode({event.finish()}, geometry_for(version));
}

constexpr uint16_t word(uint32_t link, uint32_t cell, uint32_t fraction, uint32_t large) {
  return link << 9 | cell << 2 | fraction << 1 | large;
}

constexpr uint32_t first = SciFiGeometry::first_channel;

TEST(SciFiDecoding, HitsEqualTheExpectedOnesInBothReadings) {
  SKIP_WITHOUT_SAMPLES();
  const auto events = test::read_events(test::sample("lhcb/events/minbias-2018.mdf"));
  const auto expected = test::expected_hits("scifi");
  for (const bool word_by_word : {false, true}) {
    const Decoded decoded = decode(events, load_geometry(test::sample("lhcb/geometry")), word_by_word);
    EXPECT_EQ(decoded.totals, (word_by_word ? test::Totals{} : test::Totals{{"scifi_pair_cut_off", 2}}));
    ASSERT_EQ(decoded.hits.size(), expected.size());
    for (size_t event = 0; event < expected.size(); ++event) {
      auto wanted = expected[event];
      std::erase_if(wanted, [&](const test::ExpectedHit& hit) { return hit.at("reading") == (word_by_word ? 1 : 2); });
      ASSERT_EQ(decoded.hits[event].size(), wanted.size());
      for (size_t index = 0; index < wanted.size(); ++index) {
        const SciFiHit& hit = decoded.hits[event][index];
        ASSERT_EQ(hit.id, wanted[index].at("lhcb_id"));
        ASSERT_LT(std::hypot(hit.x0 - wanted[index].at("x0"), hit.z0 - wanted[index].at("z0")), 0.003);
      }
    }
  }
}

TEST(SciFiDecoding, ReadsClustersOfEveryWidthAsTheSimulationWritesThem) {
  for (const uint32_t version : {4, 5, 6, 7, 8}) {
    const SciFiGeometry& scifi = geometry_for(version)->scifi;
    simulated::Random random(version, 0);
    std::vector<simulated::SciFiCluster> clusters;
    std::vector<uint32_t> channels;
    for (uint32_t die = 0; die < SciFiGeometry::die_count; ++die) {
      if (scifi.fibres[die].height == 0 || random.chance(0.6)) continue;
      const uint32_t width = 1 + random.below(random.chance(0.7) ? 4 : 30);
      clusters.push_back({first + die * SciFiGeometry::cells_per_die + 1 + random.below(30), width, width - 1});
      std::vector<uint32_t> own;
      decode_channels(clusters.back(), version, own);
      channels.insert(channels.end(), own.begin(), own.end());
    }
    EventBuilder event;
    add_scifi_banks(event, scifi, clusters, version);
    const Decoded decoded = decode({event.finish()}, geometry_for(version));
    EXPECT_EQ(decoded.channels(), channels);
    EXPECT_THAT(decoded.totals, IsEmpty());
  }
}

TEST(SciFiDecoding, EveryPairOfWordsGivesHitsWithinItsLink) {
  for (const uint32_t version : {5, 6, 7, 8}) {
    for (uint32_t bits = 0; bits < 1U << 18; ++bits) {
      const SciFiWord one{bits >> 9}, other{bits & 0x1FF};
      if (!takes_next(one, other, version)) continue;
      const SciFiClusterHits cluster = pair_cluster(one, other, version);
      if (cluster.last < 0) continue;
      ASSERT_TRUE(cluster.last < 256 && cluster.pieces <= most_pieces(one, other)) << bits;
      ASSERT_TRUE(cluster.pieces == 0 || cluster.piece(cluster.pieces - 1) < 256) << bits;
    }
  }
  const Decoded before_the_link = decode_bank(5, {word(0, 0, 0, 1), word(0, 1, 0, 1), word(0, 9, 0, 0)});
  EXPECT_THAT(before_the_link.channels(), ElementsAre(first + 9));
  EXPECT_THAT(before_the_link.totals, ElementsAre(Pair("scifi_pair_damaged", 1)));
}

TEST(SciFiDecoding, ABankOfTheWidestPairsCostsOnlyItself) {
  Words words;
  while (words.size() < 4400) words.insert(words.end(), {word(0, 0, 0, 1), word(0, 127, 0, 1)});
  EventBuilder event;
  add_bank(event, 5, 0, {word(0, 9, 0, 0)});
  add_bank(event, 5, 1, words);
  const Decoded decoded = decode({event.finish()}, geometry_for(5));
  EXPECT_THAT(decoded.channels(), ElementsAre(first + 9));
  EXPECT_THAT(decoded.totals, ElementsAre(Pair("scifi_bank_oversized", 1)));
}

TEST(SciFiDecoding, EachVersionHasItsOwnPairs) {
  EXPECT_THAT(decode_bank(4, {0x013f, 0x014b}).channels(), ElementsAre(first + 79, first + 82));
  EXPECT_THAT(decode_bank(5, {0x013f, 0x014b}).channels(), ElementsAre(first + 80));
  for (const uint8_t version : {6, 7, 8}) {
    const uint16_t start = word(0, 79, version == 7 ? 0 : 1, 1);
    EXPECT_THAT(decode_bank(version, {start, 0x014d}).channels(), ElementsAre(first + 80));
    EXPECT_THAT(decode_bank(version, {start, 0x0161}).channels(), ElementsAre(first + 79, first + 83, first + 87));
  }
}

TEST(SciFiDecoding, NamesEachKindOfDamage) {
  const auto expect = [](const Decoded& decoded, const char* fault, size_t hits) {
    EXPECT_THAT(decoded.totals, ElementsAre(Pair(fault, 1)));
    EXPECT_EQ(decoded.hits[0].size(), hits) << fault;
  };
  const uint16_t good = word(1, 20, 0, 0);
  expect(decode_bank(3, {good}), "scifi_bank_version", 0);
  expect(decode_bank(9, {good}), "scifi_bank_version", 0);
  expect(decode_bank(5, {good}, 240), "scifi_source_unknown", 0);
  expect(decode_bank(5, Words(744, good)), "scifi_bank_oversized", 0);
  expect(decode_bank(5, {good, word(24, 0, 0, 0)}), "scifi_channel_unknown", 1);
  expect(decode_bank(5, {good, word(16, 0, 0, 0)}), "scifi_channel_unknown", 1);
  expect(decode_bank(5, Words(65, good)), "scifi_die_overfull", 0);
  expect(decode_bank(6, {good, word(0, 5, 0, 0)}), "scifi_link_order", 1);
  expect(decode_bank(8, {word(0, 9, 1, 1), word(0, 8, 0, 1), good}), "scifi_pair_damaged", 1);
  expect(decode_bank(8, {word(0, 9, 0, 1), word(0, 30, 0, 0), good}), "scifi_pair_damaged", 2);
  expect(decode_bank(8, {word(0, 9, 1, 1), good}), "scifi_pair_cut_off", 2);
  for (const size_t bytes : {2, 5}) {
    EventBuilder event;
    event.add(BankType::scifi, 5, 0, std::vector<std::byte>(bytes));
    expect(decode({event.finish()}, geometry_for(5)), "scifi_bank_truncated", 0);
  }
  EXPECT_THAT(decode_bank(5, {}).totals, IsEmpty());
  EXPECT_THAT(decode_bank(5, {good, 0}).channels(), ElementsAre(first + 148));
}

TEST(SciFiDecoding, RubbishInOneLayerLeavesTheOthersAlone) {
  for (const uint8_t version : {4, 5, 6, 7, 8}) {
    simulated::Random random(version, 1);
    std::vector<RawEvent> events;
    for (int count = 0; count < 20; ++count) {
      EventBuilder event;
      for (uint16_t source = 0; source < 20; ++source) {
        Words words(random.below(100));
        const uint32_t links = random.chance(0.5) ? 2 : 128;
        for (uint16_t& bits : words) bits = random.below(links << 9);
        add_bank(event, version, source, words);
      }
      add_bank(event, version, 20, {word(0, 7, 0, 0), word(2, 9, 1, 0)});
      events.push_back(event.finish());
    }
    const Decoded decoded = decode(events, geometry_for(version));
    const uint32_t link = geometry_for(version)->scifi.links[20][0];
    for (size_t event = 0; event < events.size(); ++event) {
      auto channels = decoded.channels(event);
      std::erase_if(channels, [](uint32_t channel) { return SciFiGeometry::layer_of(channel) == 0; });
      EXPECT_THAT(channels, ElementsAre(link + 7, link + 265));
    }
  }
}

}  // namespace
}  // namespace blau
