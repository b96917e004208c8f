#include "host/alignment/track_path.hpp"

#include <algorithm>
#include <ranges>

#include "device/fit/velo_track_fit.hpp"
#include "host/conditions/fit_planes.hpp"

namespace blau {
namespace {

using State = TrackEquations::State;

// As in fit_long_tracks and fit_velo_tracks.
constexpr double ut_error_scale = 1.1, scifi_error = 105 * um;
constexpr double scattering = 15 * MeV, energy_loss = 45 * MeV, velo_hit_thickness = 0.0135;
constexpr double typical_pt = 370 * MeV;

constexpr uint32_t most_velo_hits =
    (TrackEquations::max_measurements - UtGeometry::layer_count - SciFiGeometry::layer_count) / 2;
constexpr double longest_step = 450 * mm;

double after_loss(double q_over_p, double radiation_lengths) {
  return q_over_p / (1 - energy_loss * radiation_lengths * abs(q_over_p));
}

/// The Lorentz force, and its derivatives.
TrackEquations::Turn turn_in(const LocalKick& kick, const Trajectory& at) {
  const double tx = at.tx, ty = at.ty, stretch = sqrt(1 + tx * tx + ty * ty), strength = stretch * at.q_over_p;
  const auto in_x = [&](const Vector3& b) { return tx * ty * b.x - (1 + tx * tx) * b.y + ty * b.z; };
  const auto in_y = [&](const Vector3& b) { return (1 + ty * ty) * b.x - tx * ty * b.y - tx * b.z; };
  const Vector3& b = kick.value;
  const double longer_x = in_x(b) / square(stretch), longer_y = in_y(b) / square(stretch);
  return {
      .into_tx = {strength * in_x(kick.per_x), strength * in_x(kick.per_y),
                  strength * (ty * b.x - 2 * tx * b.y + tx * longer_x), strength * (tx * b.x + b.z + ty * longer_x)},
      .into_ty = {strength * in_y(kick.per_x), strength * in_y(kick.per_y), strength * (tx * longer_y - ty * b.y - b.z),
                  strength * (2 * ty * b.x - tx * b.y + ty * longer_y)},
      .tx_per_q_over_p = stretch * in_x(b),
      .ty_per_q_over_p = stretch * in_y(b)};
}

}  // namespace

AlignedDetector::AlignedDetector(std::shared_ptr<const Geometry> given)
    : geometry(std::move(given)), model(make_fit_model(*geometry)) {
  for (uint32_t part = 0; part < part_count; ++part) pivots[part] = pivot_of(*geometry, part);
}

TrackPath::TrackPath(const AlignedDetector& detector, const TrackState& line, float q_over_p, float start_z)
    : detector_(detector),
      line_(detector.model->velo_bend.added_to(line, -q_over_p)),
      q_over_p_(q_over_p),
      start_z_(start_z),
      equations_(start_z) {}

TrackState TrackPath::in_velo_at(float z) const {
  return detector_.model->velo_bend.added_to({line_.x_at(z), line_.y_at(z), z, line_.tx, line_.ty}, q_over_p_);
}

void TrackPath::scatter_in_velo(double share_of_module) {
  const float slope_squared = line_.squared_slope();
  const double inverse_p_squared =
      q_over_p_ != 0 ? square(q_over_p_) : slope_squared / ((1 + slope_squared) * square(typical_pt));
  const double variance = share_of_module * kink_variance(velo_module_scattering, inverse_p_squared, slope_squared);
  equations_.scatter(variance, 0, variance);
}

void TrackPath::measure(uint32_t part, const State& sensitivity, double miss, double variance,
                        const PerFreedom& derivatives) {
  Dependence& dependence = dependences_[next_column()];
  dependence = {part, survey_errors(part)};
  for (size_t k = 0; k < derivatives.size(); ++k) dependence.derivatives[k] *= derivatives[k];
  equations_.measure(sensitivity, miss, variance);
}

void TrackPath::cross_velo(const EventHits& hits, const VeloTrack& track, bool is_backward) {
  const auto hit_at = [&](uint32_t place) {
    return hits.velo[hits.of_velo_tracks[track.first_hit + (is_backward ? track.hit_count - 1 - place : place)]];
  };
  const VeloHit first = hit_at(0);
  const float share_in_foil = velo_foil_radius / max(velo_foil_radius, sqrt(square(first.x) + square(first.y)));
  equations_.move_to(start_z_ + share_in_foil * (first.z - start_z_));
  scatter_in_velo(velo_foil_share);

  for (uint32_t place = 0; place < min(track.hit_count, most_velo_hits); ++place) {
    const VeloHit hit = hit_at(place);
    const TrackState at = in_velo_at(hit.z);
    const uint32_t part = velo_modules.first + VeloGeometry::sensor_of(hit.id) / VeloGeometry::sensors_per_module;
    equations_.move_to(hit.z);
    measure(part, {.x = 1}, hit.x - at.x, square(velo_hit_error), {1, 0, -at.tx, -at.y});
    measure(part, {.y = 1}, hit.y - at.y, square(velo_hit_error), {0, 1, -at.ty, at.x});
    scatter_in_velo(1);
    last_velo_z_ = hit.z;
  }
}

void TrackPath::tilt_in_velo(const State& change) {
  for (size_t place = 0; place < equations_.measurements(); ++place) {
    Dependence& dependence = dependences_[TrackEquations::first_measurement + place];
    dependence.derivatives[along_z] -=
        survey_errors(dependence.part)[along_z] * (place % 2 == 0 ? change.tx : change.ty);
  }
}

void TrackPath::measure(const Trajectory& at, const Strip& strip) {
  const double step = strip.step_from(at);
  const double x = at.x + step * at.tx, y = at.y + step * at.ty, slope_across = at.tx - strip.dxdy * at.ty;
  const double per_turn = -y - strip.dxdy * (x - detector_.pivots[strip.part][0]);
  measure(strip.part, {1, strip.dzdy * slope_across - strip.dxdy, step, -strip.dxdy * step}, strip.miss_of(at),
          strip.variance, {1, -strip.dxdy, -slope_across, per_turn});
}

// The tables of hits give a whole layer one slope, and these two put each part's own back.

TrackPath::Strip TrackPath::strip_of(const UtHit& hit) const {
  const UtGeometry& ut = detector_.geometry->ut;
  const double dxdy = ut.sectors[hit.sector].dxdy;
  return {
      ut_layers.first + hit.layer,          hit.x0 + (ut.layer_dxdy[hit.layer] - dxdy) * hit.y_middle, dxdy, hit.z, 0,
      square(ut_error_scale) * hit.variance};
}

std::optional<TrackPath::Strip> TrackPath::strip_of(const SciFiHit& hit) const {
  const SciFiGeometry& scifi = detector_.geometry->scifi;
  const auto part = part_of_mat((hit.channel() - SciFiGeometry::first_channel) / SciFiGeometry::cells_per_mat);
  if (!part) return std::nullopt;
  return Strip{*part,
               hit.x0,
               scifi.fibres[SciFiGeometry::die_of(hit.channel())].dxdy,
               hit.z0,
               scifi.layer_dzdy[SciFiGeometry::layer_of(hit.channel())],
               square(scifi_error)};
}

void TrackPath::cross_scifi_layer(uint32_t layer, const Trajectory& at, const std::optional<Strip>& strip) {
  crossings_[layer] = {at, next_column(), strip ? strip->miss_of(at) : 0};
  if (strip) {
    measure(at, *strip);
  } else {
    dependences_[next_column()] = {};
    equations_.probe({.x = 1, .y = -detector_.geometry->scifi.layer_dxdy[layer]});
  }
}

void TrackPath::add_near_hits(std::span<HitsNearTracks> by_part, const EventHits& hits,
                              const TrackEquations::Fit& fit) const {
  // Hits are in order of x only from one die to the next.
  constexpr double margin = HitsNearTracks::reach + 17 * mm;
  const auto rows = std::views::iota(0U, hits.scifi.size());
  for (uint32_t layer = 0; const auto& [at, column, miss] : crossings_) {
    const double departure = miss - equations_.unbiased_residual(fit, column);
    const double x0 = at.x - detector_.geometry->scifi.layer_dxdy[layer] * at.y + departure;
    const uint32_t zone = 2 * layer++ + (at.y > 0 ? 1 : 0);
    const auto place_of = [&](uint32_t row) {
      return std::pair<uint32_t, double>(hits.scifi[row].zone(), hits.scifi[row].x0);
    };
    const auto is_before = [&](uint32_t row) { return place_of(row) < std::pair(zone, x0 - margin); };
    for (uint32_t row = std::ranges::partition_point(rows, is_before) - rows.begin();
         row < hits.scifi.size() && place_of(row) < std::pair(zone, x0 + margin); ++row) {
      if (const auto strip = strip_of(hits.scifi[row])) by_part[strip->part].add(strip->miss_of(at) - departure);
    }
  }
}

void TrackPath::pass_plane(const FitPlane& plane, Trajectory& at) {
  // The first planes may lie before the last VELO hit.
  const auto x = static_cast<float>(at.x + at.tx * (plane.z - at.z)),
             y = static_cast<float>(at.y + at.ty * (plane.z - at.z));
  equations_.turn(turn_in(plane.kick_at(x, y), at));
  const double stretch_squared = 1 + square(at.tx) + square(at.ty);
  const double thickness = plane.material.at(x, y) * sqrt(stretch_squared);
  const double variance = square(scattering * at.q_over_p) * thickness * stretch_squared;
  equations_.scatter(variance * (1 + square(at.tx)), variance * at.tx * at.ty, variance * (1 + square(at.ty)));
  at.q_over_p = after_loss(at.q_over_p, thickness);
}

/// The reference goes through the whole field map, since the planes' own errors would pass for a misalignment.
void TrackPath::cross_spectrometer(const EventHits& hits, const LongTrack& track) {
  const TrackState exit = in_velo_at(last_velo_z_);
  const double in_velo = velo_hit_thickness * static_cast<double>(equations_.measurements()) / 2;
  Trajectory at{exit.x, exit.y, exit.z, exit.tx, exit.ty, after_loss(q_over_p_, in_velo)};
  for (uint32_t place = 0; place < FitModel::plane_count; ++place) {
    const FitPlane& plane = detector_.model->planes[place];
    if (plane.z > at.z) at = propagate(detector_.geometry->field, at, plane.z, longest_step);
    equations_.move_to(plane.z);
    if (place >= FitModel::first_scifi) {
      const uint32_t layer = place - FitModel::first_scifi, row = track.scifi_hits[layer];
      cross_scifi_layer(layer, at, row == no_hit ? std::nullopt : strip_of(hits.scifi[row]));
    } else if (place >= FitModel::first_ut && place < FitModel::first_magnet) {
      const uint32_t row = track.ut_hits[place - FitModel::first_ut];
      if (row != no_hit) measure(at, strip_of(hits.ut[row]));
    }
    pass_plane(plane, at);
  }
}

}  // namespace blau
