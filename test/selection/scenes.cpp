#include "selection/scenes.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "configuration/configuration.hpp"
#include "host/event/event_builder.hpp"
#include "selection/given_candidates.hpp"
#include "support/pipeline.hpp"

namespace blau::test {
namespace {

template <class Row>
void add_rows(GivenRows<Row>& given, size_t event, const std::vector<Row>& rows) {
  if (rows.empty()) return;
  uint32_t next = 0;
  for (const Range& range : given.ranges) next += range.size;
  given.ranges.at(event) = {next, static_cast<uint32_t>(rows.size())};
  for (const Row& row : rows) given.rows.at(next++) = row;
}

void add_tracks(GivenCandidates& given, size_t event, const Scene& scene) {
  std::vector<VeloTrack> velo_tracks(std::max(scene.velo_tracks.size(), scene.particles.size()));
  if (velo_tracks.empty()) return;
  std::vector<LongTrack> long_tracks(scene.particles.size());
  std::vector<VeloHit> hits(velo_tracks.size() + scene.hits_per_track);
  std::vector<uint16_t> track_hits(hits.size());
  for (uint32_t row = 0; row < hits.size(); ++row) {
    hits[row].id = Scene::first_id + row;
    track_hits[row] = row;
  }
  for (uint32_t row = 0; row < velo_tracks.size(); ++row) velo_tracks[row] = {row, scene.hits_per_track};
  for (uint32_t row = 0; row < long_tracks.size(); ++row) {
    long_tracks[row].velo_track = row;
    long_tracks[row].ut_hits.fill(no_hit);
    long_tracks[row].scifi_hits.fill(no_hit);
  }
  add_rows(given.velo_hits, event, hits);
  add_rows(given.velo_track_hits, event, track_hits);
  add_rows(given.velo_tracks, event, velo_tracks);
  add_rows(given.long_tracks, event, long_tracks);
  add_rows(given.velo_states, event, scene.velo_tracks);
  add_rows(given.particles, event, scene.particles);
}

void add_downstream_tracks(GivenCandidates& given, size_t event, const Scene& scene) {
  std::vector<DownstreamTrack> tracks(scene.downstream_particles.size());
  std::vector<UtHit> ut_hits(tracks.size());
  std::vector<SciFiHit> scifi_hits(2 * tracks.size());
  for (size_t row = 0; row < tracks.size(); ++row) {
    const uint32_t id = Scene::first_id + 100 + 3 * row;
    tracks[row].ut_hits.fill(no_hit);
    tracks[row].scifi_hits.fill(no_hit);
    ut_hits[tracks[row].ut_hits[0] = row].id = id;
    scifi_hits[tracks[row].scifi_hits[0] = 2 * row].id = id + 1;
    scifi_hits[tracks[row].scifi_hits[1] = 2 * row + 1].id = id + 2;
  }
  add_rows(given.ut_hits, event, ut_hits);
  add_rows(given.scifi_hits, event, scifi_hits);
  add_rows(given.downstream_tracks, event, tracks);
  add_rows(given.downstream_particles, event, scene.downstream_particles);
  add_rows(given.downstream_pairs, event, scene.downstream_pairs);
}

RawEvent raw_event_of(const Scene& scene, size_t number) {
  EventBuilder builder;
  if (std::optional<Odin> odin = scene.odin) {
    odin->event = number;
    builder.add(BankType::odin, 7, 0, encode_odin(7, *odin));
  }
  for (const RawBank& bank : scene.banks) builder.add(bank);
  return builder.finish();
}

Sequence sequence_for(const SceneSettings& settings) {
  Sequence sequence{"scenes"};
  const auto add = [&](const char* name) { sequence.steps.push_back({&compiled_algorithm(name), name}); };
  add("global_event_cut");
  add("decode_odin");
  sequence.steps.push_back({&algorithm_info<GiveCandidates>, GiveCandidates::name});
  if (settings.makes_pairs) {
    sequence.steps.back().write_to(TrackPairs::info.name, "unused_pairs");
    add("make_track_pairs");
  }
  add("make_photon_pairs");
  add("make_jets");
  add("combine_candidates");
  add("select_events");
  add("report_candidates");
  for (const std::string& assignment : settings.assignments) sequence.set(assignment);
  return sequence;
}

}  // namespace

std::vector<Outcome> run_scenes(const Menu& menu, const std::vector<Scene>& scenes, const SceneSettings& settings) {
  const auto given = std::make_shared<GivenCandidates>();
  std::vector<RawEvent> events;
  for (const Scene& scene : scenes) {
    add_tracks(*given, events.size(), scene);
    add_downstream_tracks(*given, events.size(), scene);
    add_rows(given->ecal_sums, events.size(), scene.ecal_sums);
    add_rows(given->primary_vertices, events.size(), scene.vertices);
    add_rows(given->pairs, events.size(), scene.pairs);
    add_rows(given->velo_ecal_ets, events.size(), scene.velo_ecal_ets);
    add_rows(given->photons, events.size(), scene.photons);
    events.push_back(raw_event_of(scene, events.size()));
  }
  const CompiledMenu compiled = compile_menu(menu);
  Conditions conditions;
  conditions.add(given);
  conditions.add(compiled.program);

  std::vector<Outcome> outcomes;
  const auto visit = [&](const Results& results, uint32_t event, size_t position) {
    outcomes.push_back({events[position], {}, report_of(results, event)});
    for (const uint32_t line : fired_lines(results, event)) outcomes.back().lines.insert(compiled.line_names[line]);
  };
  run_sequence(sequence_for(settings), conditions, events, visit, settings.events_per_batch);
  return outcomes;
}

void expect_all_hold(const Scene& scene, const std::string& on, const std::vector<std::string>& cuts, Menu menu,
                     const SceneSettings& settings) {
  for (size_t number = 0; number < cuts.size(); ++number) {
    menu.lines.push_back({fmt::format("Yes{}", number), on, cuts[number]});
    menu.lines.push_back({fmt::format("No{}", number), on, "not (" + cuts[number] + ")"});
  }
  const Names fired = run_scenes(menu, {scene}, settings)[0].lines;
  for (size_t number = 0; number < cuts.size(); ++number) {
    EXPECT_TRUE(fired.contains(fmt::format("Yes{}", number))) << cuts[number];
    EXPECT_FALSE(fired.contains(fmt::format("No{}", number))) << cuts[number];
  }
}

EcalCluster photon(const Vector3& momentum, float e19) {
  return {12650 / momentum.z * momentum, sqrt(dot(momentum, momentum)), std::hypot(momentum.x, momentum.y), e19, 1};
}

RawBank blank_bank(BankType type, uint16_t source, size_t bytes, uint8_t version) {
  static const std::array<std::byte, 60000> zeros{};
  return {type, version, source, std::span(zeros).first(bytes)};
}

std::vector<RawBank> oversized_banks() {
  std::vector<RawBank> banks(20);
  for (size_t source = 0; source < banks.size(); ++source) banks[source] = blank_bank(BankType::scifi, source, 60000);
  return banks;
}

}  // namespace blau::test
