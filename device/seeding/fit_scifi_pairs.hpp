#pragma once

#include "device/seeding/seed_fit.hpp"
#include "device/seeding/seeding_model.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct FitSciFiPairs : Algorithm {
  static constexpr const char* name = "fit_scifi_pairs";
  static constexpr const char* purpose = "Collects and fits the hits of each pair in the SciFi's x layers";
  static constexpr uint32_t threads = 128;
  static constexpr uint32_t groups_per_multiprocessor = 8;

  Input<FreeSciFiHits> hits;
  Input<FreeSciFiHitIndex> index;
  Input<SciFiPairs> pairs;
  Condition<SciFiBins> bins;
  Condition<ForwardModel> forward_model;
  Condition<SeedingModel> model;
  Output<SciFiProjections> projections;

  Parameter<float> hit_window{"hit_window", 4.5F, "", "how far a hit may be from a track, in standard deviations", 0,
                              100};
  Parameter<float> max_chi2{"max_chi2", 30, "", "the highest chi2 of the hits and the curvature", 0, 1000};
  Parameter<float> missing_hit_cost{"missing_hit_cost", 12, "", "what a missing hit takes from max_chi2", 0, 1000};

  using Fit = SeedProjectionFit<false>;

  /// The path through both hits that has the expected curvature.
  BLAU_DEVICE SciFiTrack first_guess(const SciFiHit& first, const SciFiHit& last) const {
    const float first_dz = first.z0 - forward_model->scifi_z, last_dz = last.z0 - forward_model->scifi_z;
    const float per_distance = fast_reciprocal(last_dz - first_dz);
    const SeedCourse course = model->course_of((first.x0 + last.x0) / 2, (last.x0 - first.x0) * per_distance);
    SciFiPath path{.x_square = course.kick * model->typical_x_square.at(course)};
    path.x_cube = path.x_square * model->cube_per_square;
    const float first_x = first.x0 - path.x_at(first_dz), last_x = last.x0 - path.x_at(last_dz);
    path.tx = (last_x - first_x) * per_distance;
    path.x = fma(-path.tx, first_dz, first_x);
    SciFiTrack track{.path = path, .q_over_p = course.kick * model->typical_q_over_p};
    BLAU_UNROLL
    for (uint16_t& hit : track.hits) hit = no_hit;
    return track;
  }

  BLAU_DEVICE SciFiTrack fit(const SciFiLookup& lookup, const SciFiHit& first, const SciFiHit& last,
                             const Fit::Start& start, uint32_t expected_hits) const {
    SciFiTrack track = start.track;
    Fit::Residuals bow{};
    BLAU_UNROLL
    for (uint32_t place = 0; place < Fit::size; ++place) {
      const float z = forward_model->scifi_z + forward_model->layers[Fit::layer_of(place)].dz;
      bow[place] = (z - first.z0) * (z - last.z0);
    }
    // Position and slope are as good as free.
    const float bow_variance = model->typical_x_square_spread.at(track.q_over_p);
    PathFilter<3> filter;
    filter.covariance = {{{square(10 * mm)}, {0, square(0.01F)}, {0, 0, bow_variance}}};
    const float hit_variance = forward_model->hit.at(track.q_over_p);
    Fit(*forward_model, lookup, start.near.found, track)
        .take_hits<2, 3>(bow, bow_variance, hit_window * sqrt(2 * hit_variance), filter, hit_variance);

    const auto [dx, dtx, dx_square] = filter.correction;
    const uint32_t missing = expected_hits - count_hits(track.hits);
    const bool is_good = missing <= 1 && fma(static_cast<float>(missing), missing_hit_cost, track.chi2) < max_chi2;
    // The curvature is judged again once y is known.
    track.chi2 -= square(dx_square) * fast_reciprocal(bow_variance);
    track.score = is_good ? 0 : -infinity;
    track.path.x += dx;
    track.path.tx += dtx;
    track.path.x_square += dx_square;
    // The stereo search learns the half from the sign of y.
    track.path.y = first.zone() % 2 == 0 ? -1 : 1;
    return track;
  }

  BLAU_DEVICE void run(auto& group) const {
    const SciFiLookup lookup{*bins, hits.of(group), index.of(group)};
    const auto found = pairs.of(group);
    const auto fitted = projections.claim(group, found.size());
    if (!fitted) return;
    const uint32_t expected_hits = Fit::size - lookup.excused_layers<false>();
    const auto first = [&](uint32_t row) { return found[row].first; };
    const auto last = [&](uint32_t row) { return found[row].last; };
    const auto start = [&](uint32_t row, Fit::Start& started) {
      const SciFiHit hit = lookup.hits[first(row)];
      started = Fit::start(*forward_model, lookup, hit.zone() % 2, first_guess(hit, lookup.hits[last(row)]));
    };
    const auto end_search = [&](uint32_t /*row*/, Fit::Start& started) { lookup.end_search(started.near); };
    const auto finish = [&](uint32_t row, Fit::Start& started) {
      started.track = fit(lookup, lookup.hits[first(row)], lookup.hits[last(row)], started, expected_hits);
    };
    group.for_each_in_stages(Type<Fit::Start>{}, found.size(), InLanes{start}, end_search, InLanes{finish},
                             [&](uint32_t row, const Fit::Start& started) { fitted.set(row, started.track); });
  }
};

}  // namespace blau
