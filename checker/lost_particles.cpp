// Follows a particle that has no track through the tables between the steps. The step that lost it is the one after the
// last table that still holds it, so each search below goes from the end of the sequence towards its start.

#include "checker/lost_particles.hpp"

#include <cmath>

#include "checker/from_results.hpp"
#include "checker/own_hits.hpp"
#include "device/downstream/downstream_candidates.hpp"
#include "device/event/units.hpp"
#include "device/seeding/scifi_tracks.hpp"
#include "device/tracking/forward_search.hpp"
#include "device/velo/velo_hits.hpp"
#include "stream/results.hpp"

namespace blau {
namespace {

/// The fewest hits that each search can do with.
constexpr uint32_t least_velo_hits = 3, least_ut_layers = 3, least_forward_layers = 9, least_seed_layers = 10;

template <class TableType>
auto list_of(const Results& results, uint32_t event) {
  const auto rows = results.rows<TableType>(event);
  std::vector<typename TableType::Row> list;
  list.reserve(rows.size());
  for (uint32_t row = 0; row < rows.size(); ++row) list.push_back(rows[row]);
  return list;
}

/// Whether a search had enough of a particle's hits, and if not, whether they were there to be decoded.
Loss loss_of_hits(const OwnHits& own, uint32_t least_layers, Loss in_detector, Loss in_decoding) {
  if (own.layers() >= least_layers) return Loss::none;
  return own.layers() + own.undecoded() < least_layers ? in_detector : in_decoding;
}

Loss loss_of_scifi_hits(const OwnHits& own, uint32_t least_layers) {
  return loss_of_hits(own, least_layers, Loss::few_scifi_hits, Loss::scifi_not_decoded);
}

/// False if such tracks were not looked for.
bool lacks_track(const Matches& matches, size_t particle) {
  return !matches.of_particle.empty() && matches.of_particle[particle].empty();
}

Loss first_of(Loss earlier, Loss later) { return earlier != Loss::none ? earlier : later; }

/// The tables of the forward tracking. `is_own` says whether a VELO track, by its index, is the particle's.
class ForwardTrail {
public:
  ForwardTrail(const Results& results, uint32_t event)
      : searches_(list_of<ForwardSearches>(results, event)),
        seeds_(list_of<ForwardSeeds>(results, event)),
        candidates_(list_of<ForwardCandidates>(results, event)) {}

  Loss loss(const TrueParticle& particle, const OwnHits& hits, auto&& is_own) const {
    bool has_seed = false;
    for (size_t row = 0; row < std::min(seeds_.size(), candidates_.size()); ++row) {
      const auto [search, shift] = seeds_[row];
      if (search >= searches_.size() || !is_own(searches_[search].velo_track)) continue;
      const bool has_own_hits = hits.made_most_of(candidates_[row].hits);
      if (has_own_hits && candidates_[row].score != -infinity) return Loss::forward_choice;
      has_seed |= has_own_hits || is_near(searches_[search].q_over_p(shift), particle);
    }
    if (has_seed) return Loss::forward_fit;

    Loss loss = Loss::not_followed;
    for (const ForwardSearch& search : searches_) {
      if (!is_own(search.velo_track)) continue;
      if (covers(search, particle)) return Loss::no_forward_seed;
      loss = Loss::outside_search;
    }
    return loss;
  }

private:
  /// Scattering moves a seed's momentum by about 1%, and so does the energy that a soft particle loses.
  static bool is_near(float q_over_p, const TrueParticle& particle) {
    constexpr float tolerance = 0.03F;
    return abs(q_over_p * particle.p - particle.charge) < tolerance;
  }

  static bool covers(const ForwardSearch& search, const TrueParticle& particle) {
    const auto [low, high] = std::minmax({search.q_over_p(search.middle_shift - search.shift_range),
                                          search.q_over_p(search.middle_shift + search.shift_range)});
    return low <= particle.charge / particle.p && particle.charge / particle.p <= high;
  }

  std::vector<ForwardSearch> searches_;
  std::vector<ForwardSeed> seeds_;
  std::vector<ForwardCandidate> candidates_;
};

/// The tables of the seeding, with all hits as rows of SciFiHits.
class SeedingTrail {
public:
  SeedingTrail(const Results& results, uint32_t event)
      : hits_(results.rows<SciFiHits>(event)),
        free_rows_(list_of<FreeSciFiHitRows>(results, event)),
        pairs_(list_of<SciFiPairs>(results, event)),
        heights_(list_of<SciFiHeights>(results, event)),
        projections_(fitted_hits(list_of<SciFiProjections>(results, event))),
        candidates_(fitted_hits(list_of<SciFiCandidates>(results, event))),
        seeds_(list_of<SciFiSeeds>(results, event)),
        unmatched_(list_of<UnmatchedSeeds>(results, event)) {}

  /// Loss::none if the particle has a seed.
  Loss loss(const TrueParticle& particle, const OwnHits& own) const {
    if (std::ranges::any_of(seeds_, [&](const SciFiTrack& seed) { return own.made_most_of(seed.hits); }))
      return Loss::none;
    if (has_any(candidates_, own)) return Loss::seed_choice;
    return first_of(loss_of_free_hits(own), loss_in_search(particle, own));
  }

  bool has_unmatched_seed(const OwnHits& own) const {
    return std::ranges::any_of(
        unmatched_, [&](uint16_t seed) { return seed < seeds_.size() && own.made_most_of(seeds_[seed].hits); });
  }

private:
  struct Fitted {
    uint32_t row;
    SciFiLayerHits hits;
  };

  uint16_t row_of(uint16_t free_hit) const { return free_hit < free_rows_.size() ? free_rows_[free_hit] : no_hit; }

  /// Leaves out the fits that failed.
  std::vector<Fitted> fitted_hits(const std::vector<SciFiTrack>& tracks) const {
    std::vector<Fitted> fitted;
    for (uint32_t row = 0; row < tracks.size(); ++row) {
      if (tracks[row].score == -infinity) continue;
      fitted.push_back({row, tracks[row].hits});
      for (uint16_t& hit : fitted.back().hits) hit = row_of(hit);
    }
    return fitted;
  }

  static bool has_any(const std::vector<Fitted>& tracks, const OwnHits& own) {
    return std::ranges::any_of(tracks, [&](const Fitted& track) { return own.made_most_of(track.hits); });
  }

  Loss loss_of_free_hits(const OwnHits& own) const {
    if (const Loss loss = loss_of_scifi_hits(own, least_seed_layers); loss != Loss::none) return loss;
    if (free_rows_.empty()) return Loss::not_seeded;
    const auto is_free = [&](uint32_t row) { return std::ranges::binary_search(free_rows_, row); };
    return own.layers(is_free) < least_seed_layers ? Loss::hits_taken : Loss::none;
  }

  Loss loss_in_search(const TrueParticle& particle, const OwnHits& own) const {
    bool has_projection = false;
    for (const Fitted& projection : projections_) {
      if (!own.made_most_of(projection.hits)) continue;
      has_projection = true;
      const auto is_own = [&](const SciFiHeight& height) {
        return height.projection == projection.row && is_near(height.y, mean_z(projection.hits), particle);
      };
      if (std::ranges::any_of(heights_, is_own)) return Loss::height_fit;
    }
    if (has_projection) return Loss::no_height;
    const auto is_own = [&](SciFiPair pair) { return own.has(row_of(pair.first)) && own.has(row_of(pair.last)); };
    return std::ranges::any_of(pairs_, is_own) ? Loss::pair_fit : Loss::no_pair;
  }

  float mean_z(const SciFiLayerHits& rows) const {
    float sum = 0;
    for (const uint16_t row : rows) sum += row == no_hit ? 0 : hits_[row].z0;
    return sum / static_cast<float>(count_hits(rows));
  }

  /// The truth has no positions in the SciFi, but the field bends little in y.
  static bool is_near(float y, float z, const TrueParticle& particle) {
    const float straight_y = particle.y + (z - particle.z) * std::sin(particle.phi) / std::sinh(particle.eta);
    return abs(y - straight_y) < 100 * mm + 0.2F * abs(straight_y);
  }

  Rows<SciFiHit> hits_;
  /// Rising.
  std::vector<uint16_t> free_rows_;
  std::vector<SciFiPair> pairs_;
  std::vector<SciFiHeight> heights_;
  std::vector<Fitted> projections_, candidates_;
  std::vector<SciFiTrack> seeds_;
  std::vector<uint16_t> unmatched_;
};

/// Of an event that was not stopped. A particle is given by its index.
class EventTrail {
public:
  EventTrail(const Results& results, uint32_t event, const Truth& truth, const EventMatches& matches)
      : results_(results),
        event_(event),
        truth_(truth),
        matches_(matches),
        scifi_index_(results.rows<SciFiHits>(event),
                     [](const SciFiHit& hit) { return SciFiGeometry::layer_of(hit.channel()); }),
        ut_index_(results.rows<UtHits>(event), [](const UtHit& hit) { return hit.layer; }),
        forward_(results, event),
        seeding_(results, event) {}

  Loss long_loss(size_t particle) {
    if (lacks_track(matches_.velo, particle)) {
      return decoded_velo_hits(particle) < least_velo_hits ? Loss::velo_not_decoded : Loss::no_velo_track;
    }
    const OwnHits hits(scifi_index_, truth_.particles[particle].scifi_ids);
    const Loss forward = results_.has<ForwardCandidates>() ? forward_loss(particle, hits) : Loss::unknown;
    if (!results_.has<SciFiSeeds>()) return forward;

    // Of two ways to find it, the one that came nearer takes the blame, or else the seeding, which is its last chance.
    const Loss seeding = seeding_.loss(truth_.particles[particle], hits);
    if (seeding == Loss::none) return is_in_long_track(particle) ? Loss::velo_track_taken : Loss::not_matched;
    const bool only_forward_could = forward != Loss::unknown && hits.layers() < least_seed_layers;
    return forward == Loss::forward_choice || only_forward_could ? forward : seeding;
  }

  Loss downstream_loss(size_t index) const {
    if (!results_.has<SciFiSeeds>() || !results_.has<DownstreamCandidates>()) return Loss::unknown;
    const TrueParticle& particle = truth_.particles[index];
    const OwnHits scifi(scifi_index_, particle.scifi_ids), ut(ut_index_, particle.ut_ids);
    if (const Loss loss = seeding_.loss(particle, scifi); loss != Loss::none) return loss;
    if (!seeding_.has_unmatched_seed(scifi)) return Loss::seed_taken;
    const auto candidates = results_.rows<DownstreamCandidates>(event_);
    for (uint32_t row = 0; row < candidates.size(); ++row) {
      const DownstreamTrack track = candidates[row].track;
      if (scifi.made_most_of(track.scifi_hits) && ut.made_all_but_one_of(track.ut_hits)) return Loss::downstream_choice;
    }
    return first_of(loss_of_ut_hits(ut), Loss::no_downstream_hits);
  }

private:
  static Loss loss_of_ut_hits(const OwnHits& own) {
    return loss_of_hits(own, least_ut_layers, Loss::few_ut_hits, Loss::ut_not_decoded);
  }

  bool is_own_velo_track(size_t particle, uint32_t track) const {
    return std::ranges::any_of(matches_.velo.of_particle[particle],
                               [&](const Match& match) { return match.track == track; });
  }

  bool is_in_long_track(size_t particle) const {
    const auto tracks = results_.rows<LongTracks>(event_);
    for (uint32_t row = 0; row < tracks.size(); ++row) {
      if (is_own_velo_track(particle, tracks[row].velo_track)) return true;
    }
    return false;
  }

  Loss forward_loss(size_t index, const OwnHits& hits) const {
    const TrueParticle& particle = truth_.particles[index];
    const Loss loss = forward_.loss(particle, hits, [&](uint32_t track) { return is_own_velo_track(index, track); });
    if (loss == Loss::forward_choice) return loss;
    if (const Loss earlier = loss_of_scifi_hits(hits, least_forward_layers); earlier != Loss::none) return earlier;

    // The UT's momentum says where to search, and without it only stiff tracks are looked for.
    const bool lacks_ut_track = particle.in_ut && lacks_track(matches_.velo_ut, index);
    if (!lacks_ut_track || (loss != Loss::not_followed && loss != Loss::outside_search)) return loss;
    return first_of(loss_of_ut_hits(OwnHits(ut_index_, particle.ut_ids)), Loss::no_ut_track);
  }

  /// Few particles need this, so it is worked out when the first does.
  uint32_t decoded_velo_hits(size_t particle) {
    if (velo_hits_.empty()) {
      Reconstruction::Track all;
      for (const VeloHit& hit : list_of<VeloHits>(results_, event_)) all.ids.push_back(hit.id);
      velo_hits_ = count_shared_hits(all, truth_);
    }
    return velo_hits_[particle].velo;
  }

  const Results& results_;
  uint32_t event_;
  const Truth& truth_;
  const EventMatches& matches_;
  OwnHits::Index scifi_index_, ut_index_;
  ForwardTrail forward_;
  SeedingTrail seeding_;
  std::vector<HitCounts> velo_hits_;
};

bool is_lost(const TrueParticle& particle, size_t index, const EventMatches& matches) {
  if (particle.is_long) return lacks_track(matches.long_tracks, index);
  return particle.is_downstream && lacks_track(matches.downstream, index);
}

}  // namespace

std::vector<Loss> losses_of(const Results& results, uint32_t event, const Truth& truth, const EventMatches& matches) {
  std::vector<Loss> losses(truth.particles.size());
  const Stop stop = results.status(event).stop;
  std::optional<EventTrail> trail;
  for (size_t index = 0; index < losses.size(); ++index) {
    if (!is_lost(truth.particles[index], index, matches)) continue;
    if (stop != Stop::none) {
      losses[index] = stop == Stop::filtered ? Loss::filtered : Loss::too_large;
    } else if (!results.has<VeloTracks>()) {
      losses[index] = Loss::unknown;
    } else {
      if (!trail) trail.emplace(results, event, truth, matches);
      losses[index] = truth.particles[index].is_long ? trail->long_loss(index) : trail->downstream_loss(index);
    }
  }
  return losses;
}

std::vector<std::string_view> stages_that_lost(const Results& results, uint32_t event, const Truth& truth) {
  std::vector<std::string_view> stages;
  for (const Loss loss : losses_of(results, event, truth, match_event(reconstruction_of(results, event), truth))) {
    stages.push_back(stage_of(loss));
  }
  return stages;
}

}  // namespace blau
