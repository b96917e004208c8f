// The tables of the two scores that choose long tracks: a row for each candidate that the kernel would score.

#include "device/seeding/seed_match.hpp"
#include "device/tracking/fit_forward_seeds.hpp"
#include "host/event/event_tracks.hpp"
#include "training/training_table.hpp"

namespace blau {
namespace {

UpstreamTracks upstream_of(const TrainingEvent& event) {
  return {event.rows<VeloTracks>(), event.rows<VeloBeamStates>(), event.rows<VeloEndStates>(), event.rows<UtTracks>()};
}

struct Candidate {
  ForwardScore::Inputs inputs;
  LongTrack track;
};

const std::vector<std::string> labels{"is_real"};

void add_rows(const TrainingEvent& event, const std::vector<Candidate>& candidates, TrainingRows& rows) {
  const TrackIds ids = track_ids(event.results, event.index);
  std::vector<Reconstruction::Track> tracks;
  for (const Candidate& candidate : candidates) tracks.push_back({ids_of(ids, candidate.track)});
  const std::vector<const TrueParticle*> particles = particles_of(tracks, event.truth);
  for (size_t index = 0; index < candidates.size(); ++index) {
    rows.add(candidates[index].inputs, particles[index] != nullptr);
  }
}

void fill_forward(const TrainingEvent& event, TrainingRows& rows) {
  const auto& model = event.condition<ForwardModel>();
  const SciFiLookup lookup{event.condition<SciFiBins>(), event.rows<SciFiHits>(), event.rows<SciFiHitIndex>()};
  const UpstreamTracks upstream = upstream_of(event);
  const auto searches = event.rows<ForwardSearches>();
  const auto seeds = event.rows<ForwardSeeds>();
  std::vector<Candidate> candidates;
  for (uint32_t seed = 0; seed < seeds.size(); ++seed) {
    const ForwardSearch search = searches[seeds[seed].search];
    SciFiFitter::Progress progress{};
    SciFiFitter fitter(model, lookup, search, seeds[seed].shift, FitForwardSeeds{}.hit_window, progress);
    fitter.start();
    fitter.end_search<false>();
    fitter.fit_x();
    fitter.end_search<true>();
    fitter.fit_y();
    const SciFiFit& fit = progress.fit;
    if (fit.hit_count < ForwardScore::min_hits) continue;
    candidates.push_back({ForwardScore::inputs_of(model, upstream, lookup, search, fit),
                          make_long_track(model, {fit.hits, fit.q_over_p}, search, upstream.ut)});
  }
  add_rows(event, candidates, rows);
}

std::vector<Partner> free_partners(const ForwardModel& model, const UpstreamTracks& upstream,
                                   const Rows<LongTrack>& earlier) {
  std::vector<uint16_t> ut_track_of(upstream.velo.size(), ForwardSearch::no_ut_track);
  for (uint32_t track = 0; track < upstream.ut.size(); ++track) ut_track_of[upstream.ut[track].velo_track] = track;
  std::vector<bool> is_taken(upstream.velo.size());
  for (uint32_t track = 0; track < earlier.size(); ++track) is_taken[earlier[track].velo_track] = true;
  std::vector<Partner> partners;
  for (uint32_t track = 0; track < upstream.velo.size(); ++track) {
    const TrackState state = upstream.end_states[track];
    if (is_taken[track] || upstream.beam_states[track].is_backward != 0 || !model.reaches_scifi(state)) continue;
    partners.push_back(Partner::of(model, state, track, ut_track_of[track]));
  }
  return partners;
}

void fill_matches(const TrainingEvent& event, TrainingRows& rows) {
  const auto& model = event.condition<ForwardModel>();
  const UpstreamTracks upstream = upstream_of(event);
  const auto earlier = event.results.rows<LongTracks>(event.index, "forward_tracks");
  const auto seeds = event.rows<SciFiSeeds>();
  std::vector<Candidate> candidates;
  for (const Partner& partner : free_partners(model, upstream, earlier)) {
    for (uint32_t number = 0; number < seeds.size(); ++number) {
      const SciFiTrack seed = seeds[number];
      if (!MatchWindow(model, seed).holds(partner)) continue;
      for (const bool with_ut : {false, true}) {
        if (with_ut && partner.ut_track == ForwardSearch::no_ut_track) continue;
        const SeedMatch match = match_seed(model, upstream, seed.path, partner, with_ut);
        if (!match.is_sound()) continue;
        candidates.push_back({MatchScore::inputs_of(model, upstream, match, partner, seed.score, earlier.size() > 0),
                              match.long_track(model, upstream.ut, seed, 0)});
      }
    }
  }
  add_rows(event, candidates, rows);
}

const bool is_added = add_table<ForwardScore>(labels, fill_forward) && add_table<MatchScore>(labels, fill_matches);

}  // namespace
}  // namespace blau
