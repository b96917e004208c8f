#include "support/long_tracks.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "checker/checker.hpp"
#include "host/event/event_tracks.hpp"
#include "host/event/truth_banks.hpp"
#include "input/simulation/random.hpp"
#include "input/simulation/scifi_banks.hpp"
#include "support/samples.hpp"

namespace blau::test {
namespace {

void expect_well_formed(const Rows<LongTrack>& tracks, const Rows<SciFiHit>& hits) {
  std::set<uint32_t> velo_tracks;
  for (uint32_t row = 0; row < tracks.size(); ++row) {
    const LongTrack track = tracks[row];
    EXPECT_TRUE(velo_tracks.insert(track.velo_track).second);
    EXPECT_TRUE(is_finite(1 / track.q_over_p) && is_finite(track.end_state.x) && is_finite(track.end_state.ty));
    EXPECT_LE(std::ranges::count(track.scifi_hits, no_hit), 4);
    for (uint32_t layer = 0; layer < track.scifi_hits.size(); ++layer) {
      EXPECT_TRUE(track.scifi_hits[layer] == no_hit || hits[track.scifi_hits[layer]].zone() / 2 == layer);
    }
  }
}

bool is_track_of(const TrueParticle& particle, const std::vector<uint32_t>& ids) {
  return std::ranges::count(particle.velo_ids, ids.front()) > 0 &&
         std::ranges::count(particle.scifi_ids, ids.back()) > 0;
}

void count_found(const Truth& truth, LongTrackOutcome& outcome) {
  for (const TrueParticle& particle : truth.particles) {
    if (!particle.is_long || particle.p < 5000 || abs(particle.pdg_code) == 11) continue;
    const auto is_its_own = [&](const std::vector<uint32_t>& ids) { return is_track_of(particle, ids); };
    ++outcome.particles[particle.charge > 0];
    outcome.found[particle.charge > 0] += std::ranges::any_of(outcome.tracks.back(), is_its_own) ? 1 : 0;
  }
}

void count_charge(const Truth& truth, const std::vector<uint32_t>& ids, float q_over_p, LongTrackOutcome& outcome) {
  for (const TrueParticle& particle : truth.particles) {
    if (is_track_of(particle, ids)) ++(particle.charge * q_over_p > 0 ? outcome.right_charges : outcome.wrong_charges);
  }
}

}  // namespace

LongTrackOutcome find_long_tracks(const Sequence& sequence, const std::shared_ptr<const Geometry>& geometry,
                                  const std::vector<RawEvent>& events, const EventVisitor& also_visit) {
  Checker checker;
  LongTrackOutcome outcome;
  const auto visit = [&](const Results& results, uint32_t event, size_t position) {
    checker.add(results, event, events[position]);
    if (also_visit) also_visit(results, event, position);
    const auto rows = results.rows<LongTracks>(event);
    expect_well_formed(rows, results.rows<SciFiHits>(event));
    const Truth truth = decode_truth(events[position]).value();
    auto& tracks = outcome.tracks.emplace_back();
    for (uint32_t row = 0; row < rows.size(); ++row) {
      tracks.push_back(ids_of(track_ids(results, event), rows[row]));
      count_charge(truth, tracks.back(), rows[row].q_over_p, outcome);
    }
    count_found(truth, outcome);
  };
  outcome.totals = run_sequence(sequence, geometry, events, visit);
  outcome.report = checker.report();
  return outcome;
}

EventBuilder without(const RawEvent& event, BankType type) {
  EventBuilder builder;
  for (const RawBank& bank : event.banks) {
    if (bank.type != type) builder.add(bank);
  }
  return builder;
}

std::vector<RawEvent> lhcb_tracking_events() {
  auto events = read_events(sample("lhcb/events/minbias-2018.mdf"));
  for (RawEvent& event : read_events(sample("lhcb-extra/tracking-2018.mdf"))) events.push_back(event);
  return events;
}

RawEvent event_with_scifi_noise(const Geometry& geometry) {
  simulated::Random random(1, 0);
  std::vector<simulated::SciFiCluster> clusters;
  for (uint32_t cell = 0; cell < SciFiGeometry::channel_count; cell += 4) {
    const uint32_t channel = SciFiGeometry::first_channel + cell;
    if (bit_field(channel, 11, 3) == 0 && random.chance(0.5)) clusters.push_back({channel + random.below(3)});
  }
  EventBuilder builder = without(simulate_events(geometry, 1, "bs_jpsiphi")[0], BankType::scifi);
  add_scifi_banks(builder, geometry.scifi, clusters);
  return builder.finish();
}

}  // namespace blau::test
