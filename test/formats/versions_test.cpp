// The same collisions, written in each version, and read by the whole trigger.

#include <gmock/gmock.h>

#include <set>

#include "configuration/configuration.hpp"
#include "device/ecal/ecal_counts.hpp"
#include "device/muon/muon_hits.hpp"
#include "host/event/event_tracks.hpp"
#include "host/event/sources.hpp"
#include "host/event/truth_banks.hpp"
#include "host/output/dump.hpp"
#include "host/selection/compiled_menu.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/simulation.hpp"
#include "support/pipeline.hpp"

namespace blau::test {
namespace {

using GeometryPointer = std::shared_ptr<const Geometry>;

struct Track {
  TrackState end;
  float q_over_p;
  size_t ut_hits;
  bool is_muon;
};

struct Outcome {
  std::string dump;
  std::vector<Track> tracks;
  std::vector<int16_t> ecal_counts;
  std::multiset<uint32_t> muon_tiles;
  /// Hits in the truth that were not decoded.
  size_t missing_hits = 0;
  Totals totals;
};

size_t count_missing_hits(const Results& results, uint32_t event, const Truth& truth) {
  std::set<uint32_t> decoded;
  const auto note = [&](const auto& hits) {
    for (uint32_t row = 0; row < hits.size(); ++row) decoded.insert(hits[row].id);
  };
  note(results.rows<VeloHits>(event));
  note(results.rows<UtHits>(event));
  note(results.rows<SciFiHits>(event));
  size_t missing = 0;
  for (const TrueParticle& particle : truth.particles) {
    for (const auto* ids : {&particle.velo_ids, &particle.ut_ids, &particle.scifi_ids}) {
      missing += std::ranges::count_if(*ids, [&](uint32_t id) { return !decoded.contains(id); });
    }
  }
  return missing;
}

void add_event(Outcome& outcome, const Results& results, uint32_t event) {
  const auto tracks = results.rows<LongTracks>(event);
  for (uint32_t row = 0; row < tracks.size(); ++row) {
    const LongTrack track = tracks[row];
    outcome.tracks.push_back({track.end_state, track.q_over_p,
                              track.ut_hits.size() - std::ranges::count(track.ut_hits, no_hit),
                              results.rows<MuonTags>(event)[row] != 0});
  }
  const auto counts = results.rows<EcalCounts>(event);
  for (uint32_t cell = 0; cell < counts.size(); ++cell) outcome.ecal_counts.push_back(counts[cell]);
  const auto hits = results.rows<MuonHits>(event);
  for (uint32_t row = 0; row < hits.size(); ++row) outcome.muon_tiles.insert(hits[row].tile.id);
}

/// The trigger on one geometry.
class Bench {
public:
  explicit Bench(GeometryPointer geometry)
      : geometry_(std::move(geometry)), conditions_(make_conditions(geometry_, configuration_.sequence)) {
    conditions_.add(menu_.program);
  }
  explicit Bench(const GeometryVersions& versions) : Bench(nominal_geometry(-1, versions)) {}

  std::vector<RawEvent> simulate(const std::optional<BankVersions>& versions = {}, double error_chance = 0) const {
    const Simulation simulation(
        *geometry_, {.sample = "bs_jpsiphi", .pileup = 2, .versions = versions, .error_chance = error_chance});
    std::vector<RawEvent> events;
    for (uint64_t number = 1; number <= 5; ++number) events.push_back(simulation.simulate(number));
    return events;
  }

  Outcome trigger(const std::vector<RawEvent>& events) const {
    Outcome outcome;
    const auto visit = [&](const Results& results, uint32_t event, size_t position) {
      append_dump(outcome.dump, results, event, menu_.line_names);
      add_event(outcome, results, event);
      outcome.missing_hits += count_missing_hits(results, event, decode_truth(events[position]).value());
    };
    outcome.totals = run_sequence(configuration_.sequence, conditions_, events, visit);
    return outcome;
  }

  Outcome run(const std::optional<BankVersions>& versions = {}) const { return trigger(simulate(versions)); }

private:
  GeometryPointer geometry_;
  Configuration configuration_ = shipped_configuration("hlt1_pp_default");
  CompiledMenu menu_ = compile_menu(configuration_.menu);
  Conditions conditions_;
};

/// With no difference in the tracks, vertices, decisions, cells, muon hits or faults.
void expect_same(const Outcome& found, const Outcome& expected) {
  ASSERT_GT(expected.tracks.size(), 100);
  ASSERT_GT(expected.muon_tiles.size(), 100);
  ASSERT_FALSE(expected.ecal_counts.empty());
  EXPECT_TRUE(found.dump == expected.dump);
  EXPECT_TRUE(found.ecal_counts == expected.ecal_counts);
  EXPECT_TRUE(found.muon_tiles == expected.muon_tiles);
  EXPECT_EQ(found.missing_hits, expected.missing_hits);
  EXPECT_EQ(found.totals, expected.totals);
}

/// A twin leaves the SciFi within 0.1 mm, has as many UT hits, and differs in momentum by a fifth of the resolution.
size_t count_twins(const std::vector<Track>& tracks, const std::vector<Track>& others) {
  return std::ranges::count_if(tracks, [&](const Track& track) {
    return std::ranges::any_of(others, [&](const Track& other) {
      return abs(track.end.x - other.end.x) < 0.1F && abs(track.q_over_p / other.q_over_p - 1) < 1e-3F &&
             track.ut_hits == other.ut_hits;
    });
  });
}

void expect_alike(const Outcome& found, const Outcome& expected, double share) {
  const size_t tracks = std::max(found.tracks.size(), expected.tracks.size());
  ASSERT_GT(tracks, 100);
  EXPECT_GE(count_twins(found.tracks, expected.tracks), share * static_cast<double>(tracks));
  EXPECT_EQ(found.missing_hits, 0);
}

TEST(Versions, OfBanksForTheOldCablingGiveTheSameTracks) {
  const Bench bench(GeometryVersions{});
  const Outcome usual = bench.run();
  EXPECT_EQ(usual.missing_hits, 0);
  expect_same(bench.run({{.odin = 6, .velo_clusters = 4, .ecal = 3}}), usual);
  // The IDs of version 2 lack the fractions.
  expect_alike(bench.run({{.velo_clusters = 2}}), usual, 1);

  const Outcome pixels = bench.run({{.velo_clusters = {}}});
  expect_same(bench.run({{.velo_pixels = 3, .velo_clusters = {}}}), pixels);
  expect_same(bench.run({{.velo_pixels = 4, .velo_clusters = {}}}), pixels);
  EXPECT_GE(count_twins(pixels.tracks, usual.tracks), 0.95 * static_cast<double>(usual.tracks.size()));

  // Version 5 alone has no hit for the first four cells of a very wide cluster.
  const Outcome scifi_6 = bench.run({{.scifi = 6}});
  expect_alike(scifi_6, usual, 0.95);
  expect_same(bench.run({{.scifi = 4}}), scifi_6);
}

TEST(Versions, OfGeometryThatOnlyChangeTheCablingGiveTheSameBits) {
  const Outcome usual = Bench(GeometryVersions{}).run({{.scifi = 6}});
  expect_same(Bench({.velo_has_mask = true, .scifi = 1, .ecal = 4, .beam_line = 1}).run({{.scifi = 7, .ecal = 4}}),
              usual);
  expect_same(Bench({.scifi = 2, .ecal = 5, .muon_cabling = 3}).run({{.scifi = 6, .ecal = 5}}), usual);
  expect_same(Bench({.scifi = 3, .ecal = 5, .beam_line = 2}).run({{.scifi = 8, .ecal = 6}}), usual);
}

/// Every second sector is read from its other end.
GeometryPointer with_reversed_sectors() {
  GeometryFiles files = nominal_geometry_files(-1, {.ut_sectors = 1, .ut_boards = 4});
  constexpr size_t first_z = 4 + 8 * sizeof(float) * UtGeometry::sector_count;
  for (size_t sector = 0; sector < UtGeometry::sector_count; sector += 2) {
    files["ut_geometry.bin"][first_z + sizeof(float) * sector + 3] |= std::byte{0x80};
  }
  return parse_geometry(files);
}

TEST(Versions, OfRun3GiveTheSameTracksAndMuons) {
  const Outcome usual = Bench(GeometryVersions{}).run();
  expect_alike(Bench(with_reversed_sectors()).run(), usual, 0.9);

  const Outcome newest = Bench(run_3_geometry).run();
  expect_alike(newest, usual, 0.9);
  const auto muons = [](std::vector<Track> tracks) {
    std::erase_if(tracks, [](const Track& track) { return !track.is_muon; });
    return tracks;
  };
  ASSERT_GE(muons(usual.tracks).size(), 5);
  EXPECT_GE(count_twins(muons(usual.tracks), muons(newest.tracks)), 5);
  for (const auto& [name, count] : newest.totals) EXPECT_TRUE(usual.totals.contains(name)) << name;
}

TEST(ErrorBanks, AreCountedAndOtherwiseLikeMissingBanks) {
  const Bench bench(run_3_geometry);
  std::vector<RawEvent> events = bench.simulate({}, 0.02);
  const Outcome with_errors = bench.trigger(events);
  size_t errors = 0;
  for (RawEvent& event : events) {
    errors += std::erase_if(event.banks, [](const RawBank& bank) { return is_readout_error(bank.type); });
  }
  // Each of the five events has about 610 banks.
  EXPECT_NEAR(errors, 61, 25);
  EXPECT_EQ(with_errors.totals.at("readout_error_bank"), errors);
  EXPECT_GT(with_errors.missing_hits, 0);

  const Outcome with_gaps = bench.trigger(events);
  EXPECT_EQ(count_twins(with_errors.tracks, with_gaps.tracks), with_gaps.tracks.size());
  EXPECT_TRUE(with_errors.ecal_counts == with_gaps.ecal_counts);
  EXPECT_TRUE(with_errors.muon_tiles == with_gaps.muon_tiles);
  EXPECT_EQ(with_errors.missing_hits, with_gaps.missing_hits);
}

}  // namespace
}  // namespace blau::test
