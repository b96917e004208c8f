#pragma once

#include "device/seeding/seed_fit.hpp"
#include "device/seeding/seeding_model.hpp"
#include "device/seeding/seeding_score.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct SciFiHeightFitter {
  using Fit = SeedProjectionFit<true>;
  static constexpr uint32_t max_missing_hits = 2;

  const ForwardModel& forward_model;
  const SeedingModel& model;
  const SciFiLookup& lookup;
  float hit_window;
  uint32_t expected_hits = SciFiGeometry::layer_count - lookup.excused_layers<false>() - lookup.excused_layers<true>();

  /// Gives a track in x its height.
  BLAU_DEVICE Fit::Start start(SciFiTrack track, float y) const {
    const uint32_t half = half_of(track);
    const SeedCourse course = model.course_of(track.path);
    const float y_per_z = y * model.per_z;
    track.path.y = y;
    track.path.ty = y * model.ty.at(course, y_per_z);
    track.path.y_square = y * model.y_square.at(course, y_per_z);
    return Fit::start(forward_model, lookup, half, track);
  }

  BLAU_DEVICE static uint32_t half_of(const SciFiTrack& projection) { return projection.path.y > 0 ? 1 : 0; }

  BLAU_DEVICE SeedEvidence fit(SciFiTrack& track, const SixLayers<NearHits>& near, uint32_t half) const {
    const SeedCourse course = model.course_of(track.path);
    const float y = track.path.y, y_per_z = y * model.per_z;
    Fit::Residuals tilt{};
    BLAU_UNROLL
    for (uint32_t place = 0; place < Fit::size; ++place) {
      const ForwardLayer layer = forward_model.layers[Fit::layer_of(place)];
      tilt[place] = -layer.dxdy * layer.dz;
    }
    const float ty_variance = model.ty_spread.at(track.q_over_p);
    PathFilter<2> filter;
    filter.covariance = {{{square(30 * mm)}, {0, ty_variance}}};
    // The error of the path in x adds to the hit's.
    const float hit_variance = 1.5F * forward_model.hit.at(track.q_over_p);
    Fit(forward_model, lookup, near, track)
        .take_hits<0, 1>(tilt, ty_variance, hit_window * sqrt(2 * hit_variance), filter, hit_variance);

    const auto [dy, dty] = filter.correction;
    const float ty_chi2 = square(dty) * fast_reciprocal(ty_variance);
    const float excess = fma(-course.kick, model.x_square.at(course, y_per_z), track.path.x_square);
    track.chi2 -= ty_chi2;
    const SeedEvidence evidence{
        .missing_hits = static_cast<float>(expected_hits - count_hits(track.hits)),
        .hit_chi2 = track.chi2,
        .curvature_chi2 = square(excess) * fast_reciprocal(model.x_square_spread.at(track.q_over_p)),
        .ty_chi2 = ty_chi2,
        .density = lookup.density(half, track.path.x),
        .q_over_p = track.q_over_p,
        .y = y};
    track.path.y += dy;
    track.path.ty += dty;
    track.q_over_p = course.kick * model.q_over_p.at(course, y_per_z);
    return evidence;
  }
};

struct FitSciFiHeights : Algorithm {
  static constexpr const char* name = "fit_scifi_heights";
  static constexpr const char* purpose = "Collects and fits the stereo hits of each SciFi track, and scores it";
  static constexpr uint32_t threads = 64;
  static constexpr uint32_t groups_per_multiprocessor = 12;

  Input<FreeSciFiHits> hits;
  Input<FreeSciFiHitIndex> index;
  Input<SciFiProjections> projections;
  Input<SciFiHeights> heights;
  Condition<SciFiBins> bins;
  Condition<ForwardModel> forward_model;
  Condition<SeedingModel> model;
  Condition<SeedScore> network;
  Output<SciFiCandidates> candidates;

  Parameter<float> hit_window{"hit_window", 4.5F, "", "how far a hit may be from a track, in standard deviations", 0,
                              100};

  BLAU_DEVICE void run(auto& group) const {
    const SciFiLookup lookup{*bins, hits.of(group), index.of(group)};
    const auto tracks = projections.of(group);
    const auto found = heights.of(group);
    const auto fitted = candidates.claim(group, found.size());
    if (!fitted) return;
    const SciFiHeightFitter fitter{*forward_model, *model, lookup, hit_window};
    using Start = SciFiHeightFitter::Fit::Start;
    const auto start = [&](uint32_t row, Start& started) {
      started = fitter.start(tracks[found[row].projection], found[row].y);
    };
    const auto end_search = [&](uint32_t /*row*/, Start& started) { lookup.end_search(started.near); };
    const auto finish = [&](uint32_t row, Start& started) {
      const uint32_t half = SciFiHeightFitter::half_of(tracks[found[row].projection]);
      const SeedEvidence evidence = fitter.fit(started.track, started.near.found, half);
      const bool has_enough_hits = evidence.missing_hits <= SciFiHeightFitter::max_missing_hits;
      const float score = network->evaluate(SeedScore::inputs_of(evidence));
      started.track.score = has_enough_hits ? score : -infinity;
    };
    group.for_each_in_stages(Type<Start>{}, found.size(), InLanes{start}, end_search, InLanes{finish},
                             [&](uint32_t row, const Start& started) { fitted.set(row, started.track); });
  }
};

}  // namespace blau
