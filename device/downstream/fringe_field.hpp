#pragma once

// Carries a downstream track back from the UT, through the magnet's fringe field and the material of RICH1.
// host/conditions/downstream_tables.cpp derives the numbers.
//
// The field there changes a slope by about 50 MeV / p, which is small enough to be in proportion to q/p, and to be
// taken along the ray from the origin to where the track crosses the UT.

#include "device/downstream/downstream_tracks.hpp"
#include "device/event/units.hpp"

namespace blau {

BLAU_DEVICE ProjectionCovariance mean_of(const ProjectionCovariance& a, const ProjectionCovariance& b) {
  return {0.5F * (a.position + b.position), 0.5F * (a.position_slope + b.position_slope), 0.5F * (a.slope + b.slope)};
}

/// A track at some z before the UT.
struct FringeState {
  TrackState line;
  ProjectionCovariance x_covariance, y_covariance;
  float p;

  BLAU_DEVICE Vector3 momentum() const { return p / sqrt(1 + line.squared_slope()) * Vector3{line.tx, line.ty, 1}; }
};

struct FringeField {
  static constexpr const char* name = "fringe_field";
  static constexpr uint32_t node_count = 64;
  static constexpr float node_spacing = 50 * mm;

  /// With a and b for the ray's x / z and y / z, a bend in x is constant + xx a^2 + yy b^2, and one in y is xy a b.
  struct alignas(16) Bend {
    float constant, xx, yy, xy;
  };

  /// What happens between the middle of the UT and one z, for q/p = 1/MeV. It is told of the track's tangent at that z,
  /// continued to the middle of the UT.
  struct Node {
    Bend position, slope;
    ProjectionCovariance scattering;
    float energy_loss;
  };

  /// The first is in the middle of the UT, and z falls from there. Beyond the last, a track is straight.
  std::array<Node, node_count> nodes;

  BLAU_DEVICE FringeState move(const DownstreamTrack& track, float z) const {
    const TrackState& start = track.state;
    const float step = z - start.z, place = clamp(-step * (1 / node_spacing), 0.F, node_count - 1.F);
    const uint32_t number = to_bin(place, node_count - 1);
    const Node &later = nodes[number], &earlier = nodes[number + 1];
    const float share = place - static_cast<float>(number);
    const auto between = [&](auto&& value) { return fma(share, value(earlier) - value(later), value(later)); };

    const float per_z = fast_reciprocal(start.z), a = start.x * per_z, b = start.y * per_z;
    const auto in_x = [&](const Bend& bend) { return fma(bend.xx, a * a, fma(bend.yy, b * b, bend.constant)); };
    const float q_over_p = track.q_over_p, in_y = q_over_p * a * b;
    const float tx = fma(q_over_p, between([&](const Node& node) { return in_x(node.slope); }), start.tx);
    const float ty = fma(in_y, between([](const Node& node) { return node.slope.xy; }), start.ty);
    const float x = fma(q_over_p, between([&](const Node& node) { return in_x(node.position); }), start.x);
    const float y = fma(in_y, between([](const Node& node) { return node.position.xy; }), start.y);

    const auto moved = [&](const ProjectionCovariance& own) {
      const auto with = [&](float ProjectionCovariance::* member) {
        return fma(square(q_over_p), between([&](const Node& node) { return node.scattering.*member; }), own.*member);
      };
      return ProjectionCovariance{with(&ProjectionCovariance::position), with(&ProjectionCovariance::position_slope),
                                  with(&ProjectionCovariance::slope)}
          .moved_by(step);
    };
    return {{fma(tx, step, x), fma(ty, step, y), z, tx, ty},
            moved(track.x_covariance),
            moved(track.y_covariance),
            fast_reciprocal(abs(q_over_p)) + between([](const Node& node) { return node.energy_loss; })};
  }
};

}  // namespace blau
