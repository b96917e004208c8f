#pragma once

// The geometry of pairs and triplets of space points, in a uniform field along z.
//
// Everything is seen from the middle point, with x along its radius. The map (u, v) = (x, y) / (x^2 + y^2) turns
// circles through that point into lines, v = slope u + offset. So a triplet costs little once its two pairs are known.

#include "algorithms/space_points.hpp"

namespace blau::inline atlas {

struct alignas(16) PointPair {
  float u, v;
  /// Going outwards.
  float cot_theta;
  /// Of that direction as an angle, from the resolution.
  float variance;
};

struct Circle {
  /// In 1/mm, and positive if phi rises outwards.
  float curvature;
  /// The distance from the beam line, positive if that lies to the right of the path.
  float impact;
};

BLAU_DEVICE Circle circle_through(const PointPair& inner, float middle_radius, const PointPair& outer) {
  const float slope = (outer.v - inner.v) / (outer.u - inner.u);
  const float offset = inner.v - slope * inner.u;
  const float cosine = 1 / sqrt(1 + square(slope));
  return {2 * offset * cosine, (offset * middle_radius - slope) * middle_radius * cosine};
}

/// With no variance.
BLAU_DEVICE PointPair map_pair(const SpacePoint& middle, const SpacePoint& other) {
  const float dx = other.x - middle.x, dy = other.y - middle.y;
  const float inverse_square = 1 / (square(dx) + square(dy)), scale = inverse_square / middle.radius;
  const float rise = other.radius > middle.radius ? other.z - middle.z : middle.z - other.z;
  return {(dx * middle.x + dy * middle.y) * scale, (dy * middle.x - dx * middle.y) * scale,
          rise * sqrt(inverse_square)};
}

struct Triplet {
  float curvature;
  /// For two degrees of freedom: the kink along z, and the impact parameter.
  float chi2;
  /// Lower is better. Infinite if it fails a cut.
  float score = infinity;
};

struct Solenoid {
  Parameter<float> field{"field", 2, "T", "along z", 0.1F, 10};

  BLAU_DEVICE float curvature_at(float pt) const { return field * momentum_per_tesla_mm / pt; }

  /// With the sign of the charge, and at most 10 TeV.
  BLAU_DEVICE float signed_pt(float curvature) const {
    const float pt = field * momentum_per_tesla_mm / max(abs(curvature), curvature_at(1e4F * GeV));
    return curvature > 0 ? -pt : pt;
  }
};

enum class Side { inner, outer };

struct TripletCuts {
  Solenoid solenoid;
  Parameter<float> min_pt{"min_pt", 450 * MeV, "MeV", "of a seed", 100 * MeV};
  Parameter<float> min_radius{"min_radius", 25 * mm, "mm", "points within it are not used", 1 * mm};
  Parameter<float> min_gap{"min_gap", 8 * mm, "mm", "in radius, between the points of a pair", 1 * mm};
  Parameter<float> max_gap{"max_gap", 200 * mm, "mm", "in radius, between the points of a pair", 1 * mm};
  Parameter<float> max_z{"max_z", 220 * mm, "mm", "where a pair's line meets the beam line", 0};
  Parameter<float> impact_spread{"impact_spread", 1 * mm, "mm", "of tracks about the z axis", 0.01F * mm};
  Parameter<float> max_chi2{"max_chi2", 16, "", "of a triplet", 0, 100};
  Parameter<float> strip_radius{"strip_radius", 200 * mm, "mm", "points beyond it are from strips", 0};
  Parameter<float> pixel_error{"pixel_error", 0.12F * mm, "mm", "of a point, across the track in r and z", 1e-3F * mm};
  Parameter<float> strip_error{"strip_error", 0.8F * mm, "mm", "of a point, across the track in r and z", 1e-3F * mm};
  Parameter<float> scattering{"scattering", 2.5F * MeV, "MeV", "a layer's scattering angle, times momentum", 0};

  BLAU_DEVICE bool can_be_middle(const SpacePoint& point) const { return point.radius >= min_radius + min_gap; }

  /// Between radii r and s, phi changes by at most (s - r) (bending + max_impact / (r s)). The bending has a quarter
  /// added, since far out a circle outruns this estimate.
  BLAU_DEVICE float bending() const { return 1.25F * solenoid.curvature_at(min_pt) / 2; }
  BLAU_DEVICE float max_impact() const { return sqrt(*max_chi2) * impact_spread; }

  BLAU_DEVICE PhiWindow window(const auto& index, const SpacePoint& middle, Side side) const {
    const float farthest =
        side == Side::inner ? max<float>(middle.radius - max_gap, min_radius) : middle.radius + max_gap;
    const float turn = abs(farthest - middle.radius) * (bending() + max_impact() / (farthest * middle.radius));
    return PhiWindow::around(index, middle.phi, turn);
  }

  /// Says which points make a pair with the middle one. Most of the time goes here, so it neither divides nor branches.
  BLAU_DEVICE auto pair_test(const SpacePoint& middle, Side side) const {
    const float outwards = side == Side::outer ? 1 : -1, turn_per_mm = bending(), impact = max_impact();
    return [=, this](const SpacePoint& other) {
      const float gap = outwards * (other.radius - middle.radius), apart = abs(other.phi - middle.phi);
      const float turn_left = min(apart, 2 * pi - apart) - gap * turn_per_mm;
      const float radial_excess = max(max(min_gap - gap, gap - max_gap), min_radius - other.radius);
      const float z_excess = abs(other.z * middle.radius - middle.z * other.radius) - max_z * gap;
      const float turn_excess = turn_left * other.radius * middle.radius - gap * impact;
      return max(radial_excess, max(z_excess, turn_excess)) <= 0;
    };
  }

  BLAU_DEVICE PointPair make_pair(const SpacePoint& middle, const SpacePoint& other) const {
    const auto variance_of = [&](const SpacePoint& point) {
      return square(point.radius > strip_radius ? *strip_error : *pixel_error);
    };
    // The middle point counts twice, since it moves both pairs of a triplet.
    PointPair pair = map_pair(middle, other);
    pair.variance = (variance_of(other) + 2 * variance_of(middle)) * (square(pair.u) + square(pair.v));
    return pair;
  }

  /// The variance of a scattering angle, for a path whose length is `secant` times its transverse length.
  BLAU_DEVICE float scattering_variance(float curvature, float secant) const {
    return square(scattering / solenoid.curvature_at(1) * curvature) / secant;
  }

  /// Only the inner pairs that pass this cheap test can make a triplet with an outer one.
  BLAU_DEVICE auto slope_test(const PointPair& outer) const {
    const float stretch = 1 + square(outer.cot_theta), scale = max_chi2 * stretch;
    const float most = outer.variance + stretch * scattering_variance(solenoid.curvature_at(min_pt), sqrt(stretch));
    return [=](const PointPair& inner) {
      return square(inner.cot_theta - outer.cot_theta) <= scale * (most + inner.variance);
    };
  }

  BLAU_DEVICE Triplet judge(const PointPair& inner, float middle_radius, const PointPair& outer) const {
    if (!(inner.u < 0 && outer.u > 0)) return {};
    const Circle circle = circle_through(inner, middle_radius, outer);
    if (!(abs(circle.curvature) <= solenoid.curvature_at(min_pt))) return {};

    const float stretch = 1 + square(outer.cot_theta);
    const float kink_variance = stretch * scattering_variance(circle.curvature, sqrt(stretch));
    const float slope_variance = stretch * (inner.variance + outer.variance + kink_variance);
    // A kink in the middle moves the circle at the beam line by this lever, which is long for points far out.
    const float inner_gap = 1 / sqrt(square(inner.u) + square(inner.v));
    const float outer_gap = 1 / sqrt(square(outer.u) + square(outer.v));
    const float lever = (middle_radius - inner_gap) * (middle_radius + outer_gap) / (inner_gap + outer_gap);
    const float impact_variance = square(*impact_spread) + square(lever) * (kink_variance + square(measured_kink));
    const float chi2 =
        square(inner.cot_theta - outer.cot_theta) / slope_variance + square(circle.impact) / impact_variance;
    if (!(chi2 <= max_chi2)) return {};
    return {circle.curvature, chi2,
            chi2 + log(slope_variance * impact_variance) + gap_weight * log(inner_gap * outer_gap)};
  }

  /// The resolution of a triplet's kink in phi: about 30 um over 30 mm.
  static constexpr float measured_kink = 1e-3F;
  /// The score is -2 log(likelihood), plus so much of a liking for near points that tracks seldom skip a layer.
  static constexpr float gap_weight = 10;
};

}  // namespace blau::inline atlas
