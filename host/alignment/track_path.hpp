#pragma once

// Follows a reconstructed track through the detector, and sets each hit against it.
//
// The reference is the path that the track's fitted start would take without scattering. Unlike a path that follows the
// hits it is independent of their residuals, so derivatives that are taken on it bias no constant.

#include "device/fit/fit_model.hpp"
#include "host/alignment/alignment_sums.hpp"
#include "host/alignment/track_equations.hpp"
#include "host/conditions/transport.hpp"
#include "host/event/event_tracks.hpp"

namespace blau {

/// A geometry, and what is derived from it for following tracks.
struct AlignedDetector {
  explicit AlignedDetector(std::shared_ptr<const Geometry> given);

  std::shared_ptr<const Geometry> geometry;
  std::shared_ptr<const FitModel> model;
  std::array<Triple, part_count> pivots;
};

/// The hits of one event.
struct EventHits {
  Rows<VeloHit> velo;
  Rows<uint16_t> of_velo_tracks;
  Rows<UtHit> ut;
  Rows<SciFiHit> scifi;
};

class TrackPath {
public:
  /// How a measurement changes when its part moves by its survey errors.
  struct Dependence {
    uint32_t part;
    PerFreedom derivatives;
  };

  /// `line` is the track near the beam, and its parameters are those at `start_z`. A q/p of 0 is an unknown one.
  TrackPath(const AlignedDetector& detector, const TrackState& line, float q_over_p, float start_z);

  void cross_velo(const EventHits& hits, const VeloTrack& track, bool is_backward);
  /// Takes the derivatives by z again, for slopes that differ from the line's by so much.
  void tilt_in_velo(const TrackEquations::State& change);
  void cross_spectrometer(const EventHits& hits, const LongTrack& track);

  /// After the spectrometer: sets every SciFi hit that lies near the track against it, be it the track's own or not.
  void add_near_hits(std::span<HitsNearTracks> by_part, const EventHits& hits, const TrackEquations::Fit& fit) const;

  const TrackEquations& equations() const { return equations_; }
  const Dependence& dependence(size_t column) const { return dependences_[column]; }

private:
  /// A strip or a fibre, along x = x0 + dxdy y and z = z0 + dzdy y.
  struct Strip {
    uint32_t part;
    double x0, dxdy, z0, dzdy, variance;

    double step_from(const Trajectory& at) const { return z0 + dzdy * at.y - at.z; }
    double miss_of(const Trajectory& at) const {
      return x0 + dxdy * at.y - at.x - step_from(at) * (at.tx - dxdy * at.ty);
    }
  };

  /// Where the reference crosses a layer of the SciFi, and what was measured there.
  struct Crossing {
    Trajectory at;
    size_t column;
    double miss;
  };

  size_t next_column() const { return TrackEquations::first_measurement + equations_.measurements(); }

  TrackState in_velo_at(float z) const;
  void scatter_in_velo(double share_of_module);
  void measure(uint32_t part, const TrackEquations::State& sensitivity, double miss, double variance,
               const PerFreedom& derivatives);
  void measure(const Trajectory& at, const Strip& strip);
  Strip strip_of(const UtHit& hit) const;
  std::optional<Strip> strip_of(const SciFiHit& hit) const;
  void cross_scifi_layer(uint32_t layer, const Trajectory& at, const std::optional<Strip>& strip);
  void pass_plane(const FitPlane& plane, Trajectory& at);

  const AlignedDetector& detector_;
  /// Without the bend that the VELO's field gives it.
  TrackState line_;
  float q_over_p_, start_z_, last_velo_z_ = 0;
  TrackEquations equations_;
  std::array<Crossing, SciFiGeometry::layer_count> crossings_;
  /// By column. Those of a layer without a hit are all 0.
  std::array<Dependence, std::tuple_size_v<TrackEquations::Row>> dependences_;
};

}  // namespace blau
