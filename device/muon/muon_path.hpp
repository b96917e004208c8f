#pragma once

// How far a muon strays from the straight continuation of its track, as it crosses the calorimeters and the iron
// filters. It is a Kalman filter for one projection: a muon that has scattered to one side stays on that side.

#include "device/event/tracks.hpp"
#include "device/event/units.hpp"

namespace blau {

/// What stands before a muon station.
struct MuonAbsorber {
  /// From its middle to the station.
  float distance;
  float thickness, radiation_lengths;
  /// The energy that a muon has lost by its middle, since the SciFi.
  float energy_loss;

  BLAU_DEVICE static MuonAbsorber before(uint32_t station) {
    if (station == 0) return {1600 * mm, 2500 * mm, 100, 0.9F * GeV};
    return {600 * mm, 800 * mm, 45, static_cast<float>(station + 1) * GeV};
  }

  BLAU_DEVICE float kink_variance(float momentum) const {
    // Highland's 13.6 MeV, with his correction for a thick layer.
    constexpr float scattering = 15.6F * MeV;
    // A slower muon would stop.
    constexpr float least_momentum = 1 * GeV;
    return radiation_lengths * square(scattering) *
           fast_reciprocal(square(max(momentum - energy_loss, least_momentum)));
  }
};

class MuonPath {
public:
  /// Of the track's direction as it leaves the SciFi.
  static constexpr float track_slope_error = 0.5e-3F;

  /// It starts on the track, at the track's z.
  BLAU_DEVICE MuonPath(float z, float momentum) : z_(z), momentum_(momentum) {}

  /// For a muon that may have left its track before the absorbers: it was born in a late decay, or scattered by a
  /// rare, large angle. `z` is that of the first station.
  BLAU_DEVICE static MuonPath after_kink(float z, float momentum) {
    constexpr float kick = 400 * MeV, distance = 2700 * mm, distance_spread = 1500 * mm;
    MuonPath path(z - distance, momentum);
    const float kink = square(kick / momentum) + path.covariance_.slope;
    path.covariance_ = {kink * square(distance_spread), 0, kink};
    return path;
  }

  /// Call it for each station in turn.
  BLAU_DEVICE void go_to(uint32_t station, float z) {
    const MuonAbsorber absorber = MuonAbsorber::before(station);
    const float kink = absorber.kink_variance(momentum_);
    offset_ = fma(z - z_, slope_, offset_);
    covariance_ = covariance_.moved_by(z - z_);
    const ProjectionCovariance added =
        ProjectionCovariance{kink * square(absorber.thickness) * (1.F / 12), 0, kink}.moved_by(absorber.distance);
    covariance_ = {covariance_.position + added.position, covariance_.position_slope + added.position_slope,
                   covariance_.slope + added.slope};
    z_ = z;
  }

  /// Adds a hit of this half-size, which lies `offset` from the track. Returns what it adds to the chi2.
  BLAU_DEVICE float add(float offset, float half_size) {
    const float hit_variance = square(half_size) * (1.F / 3);
    const float weight = fast_reciprocal(covariance_.position + hit_variance);
    const float position_gain = covariance_.position * weight;
    const float slope_gain = covariance_.position_slope * weight;
    const float miss = offset - offset_;
    offset_ = fma(position_gain, miss, offset_);
    slope_ = fma(slope_gain, miss, slope_);
    covariance_ = {position_gain * hit_variance, slope_gain * hit_variance,
                   fma(-slope_gain, covariance_.position_slope, covariance_.slope)};
    return square(miss) * weight;
  }

  BLAU_DEVICE float variance() const { return covariance_.position; }

private:
  float z_, momentum_;
  float offset_ = 0, slope_ = 0;
  ProjectionCovariance covariance_{0, 0, track_slope_error * track_slope_error};
};

}  // namespace blau
