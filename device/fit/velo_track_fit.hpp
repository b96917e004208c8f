#pragma once

// The filter applied to a VELO track, with the VELO's material: a module at each hit, and the RF foil between the beam
// and the first hit.

#include "device/event/beam_line.hpp"
#include "device/event/candidates.hpp"
#include "device/fit/line_filter.hpp"
#include "device/velo/velo_hits.hpp"

namespace blau {

// These two give pulls of width 1 in the simulation.

/// The error of a hit in x or in y.
inline constexpr float velo_hit_error = 13.5F * um;
/// Momentum times the width of the kink at a hit, in one projection. It is that of 2% of a radiation length: a
/// module, the foil beside it, and on average part of a second sensor.
inline constexpr float velo_module_scattering = 1.9F * MeV;

/// The foil around the beam, which has about half the material of a module.
inline constexpr float velo_foil_radius = 3.5F * mm;
inline constexpr float velo_foil_share = 0.5F;

/// The variance of a kink in tx or ty, averaged over the two. `scattering` is momentum times the width of the angle.
BLAU_DEVICE float kink_variance(float scattering, float inverse_p_squared, float slope_squared) {
  return square(scattering) * inverse_p_squared * (1 + slope_squared) * fma(0.5F, slope_squared, 1);
}

class VeloTrackFit {
public:
  BLAU_DEVICE VeloTrackFit(const Rows<VeloHit>& hits, const Rows<uint16_t>& track_hits, VeloTrack track,
                           const BeamLine& beam, float hit_error)
      : hits_(hits), track_hits_(track_hits), track_(track), beam_(beam), hit_variance_(square(hit_error)) {
    const VeloHit low = hits[row(0)];
    const VeloHit high = hits[row(track.hit_count - 1)];
    const float run_x = high.x - low.x;
    const float run_y = high.y - low.y;
    slope_squared_ = fma(run_x, run_x, run_y * run_y) * fast_reciprocal(max(square(high.z - low.z), square(1 * mm)));
    is_backward_ = fma(run_x, low.x + high.x - 2 * beam.x, run_y * (low.y + high.y - 2 * beam.y)) < 0;
  }

  /// tx^2 + ty^2 of the line through the first and last hits.
  BLAU_DEVICE float slope_squared() const { return slope_squared_; }
  /// Whether it leaves the beam towards negative z.
  BLAU_DEVICE bool is_backward() const { return is_backward_; }
  BLAU_DEVICE uint32_t hit_count() const { return track_.hit_count; }
  BLAU_DEVICE uint32_t degrees_of_freedom() const { return 2 * track_.hit_count - 4; }

  /// Filters all hits, towards rising or falling z, and ends at the last of them. bend(z) is first taken off their x.
  BLAU_DEVICE LineFilter filter(bool rising, float kink_variance, const auto& bend) const {
    const auto unbent = [&](const VeloHit& point) { return Vector3{point.x - bend(point.z), point.y, point.z}; };
    const uint32_t last = track_.hit_count - 1;
    const auto row_at = [&](uint32_t step) { return row(rising ? min(step, last) : last - min(step, last)); };
    // Each turn asks for the next hit, and for the row of the one after, so that it need not wait for them.
    VeloHit coming = hits_[row_at(2)];
    uint32_t row_after = row_at(3);
    LineFilter line =
        LineFilter::through(unbent(hits_[row_at(0)]), unbent(hits_[row_at(1)]), hit_variance_, kink_variance);
    BLAU_NO_UNROLL
    for (uint32_t step = 2; step <= last; ++step) {
      const Vector3 point = unbent(coming);
      coming = hits_[row_after];
      row_after = row_at(step + 2);
      line.add(point, hit_variance_, kink_variance);
    }
    return line;
  }

  BLAU_DEVICE LineFilter filter(bool rising, float kink_variance) const {
    return filter(rising, kink_variance, [](float /*z*/) { return 0.F; });
  }

  /// Where a line from the beam to the hit nearest it crosses the foil.
  BLAU_DEVICE Kink foil_of(const TrackState& at_hit, float variance) const {
    const float radius = sqrt(fma(at_hit.x - beam_.x, at_hit.x - beam_.x, square(at_hit.y - beam_.y)));
    const float share_inside = velo_foil_radius * fast_reciprocal(max(radius, velo_foil_radius));
    return {fma(1 - share_inside, step_to_beam(at_hit), at_hit.z), variance};
  }

  /// Takes a line from the hit nearest the beam, through the foil, to where it comes closest to the beam.
  BLAU_DEVICE LineFilter to_beam(LineFilter line, const Kink& foil) const {
    const float closest_z = line.state.z + step_to_beam(line.state);
    line.move_to(foil.z);
    line.scatter(foil.variance);
    line.move_to(closest_z);
    return line;
  }

private:
  BLAU_DEVICE float step_to_beam(const TrackState& line) const {
    // A track along the beam has no closest point, and stays near its hits.
    constexpr float least_slope = 1e-5F;
    constexpr float longest_step = 2000 * mm;
    const float approach = -fma(line.x - beam_.x, line.tx, (line.y - beam_.y) * line.ty);
    return clamp(approach * fast_reciprocal(line.squared_slope() + square(least_slope)), -longest_step, longest_step);
  }

  BLAU_DEVICE uint32_t row(uint32_t place) const { return track_hits_[track_.first_hit + place]; }

  Rows<VeloHit> hits_;
  Rows<uint16_t> track_hits_;
  VeloTrack track_;
  BeamLine beam_;
  float hit_variance_;
  float slope_squared_;
  bool is_backward_;
};

}  // namespace blau
