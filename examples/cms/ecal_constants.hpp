#pragma once

// What is known of the calorimeter. Signals are in counts of the highest gain, above the pedestal.

#include "symmetric_matrix.hpp"

namespace blau::cms {

inline constexpr int sample_count = 10, upgrade_sample_count = 16;
inline constexpr float sample_spacing_ns = 25, upgrade_sample_spacing_ns = 6.25F;
/// The sample at which a pulse of the triggered crossing has the first point of its shape.
inline constexpr int first_pulse_sample = 3;
inline constexpr int shape_points = 12, peak_point = 2;
inline constexpr uint32_t barrel_crystals = 61200, max_crystals = barrel_crystals + 14648;

enum Part : uint32_t { barrel, endcap, part_count };
enum Gain : uint32_t { high_gain, middle_gain, low_gain, gain_count };

/// The template: a pulse of amplitude 1, at points one sample apart.
struct PulseShape {
  Vector<shape_points> value;
  /// For each sample spacing.
  Vector<shape_points> slope;

  /// Between the points it is the cubic that has their values and slopes.
  BLAU_DEVICE float at(float point) const {
    const uint32_t left = to_bin(point, shape_points - 1);
    const float rise = value[left + 1] - value[left];
    const float cubic = slope[left] + slope[left + 1] - 2 * rise;
    return polynomial(point - static_cast<float>(left), value[left], slope[left], rise - slope[left] - cubic, cubic);
  }
};

struct Amplifier {
  /// In its own counts.
  float pedestal, noise;
  /// The highest gain over its own.
  float ratio;
};

struct Crystal {
  PulseShape shape;
  std::array<Amplifier, gain_count> amplifiers;
  float gev_per_count;
  Part part;
};

struct PartConstants {
  /// For each gain, by the distance between two samples.
  std::array<Vector<sample_count>, gain_count> noise_correlation;
  /// How the points of one pulse's shape differ from the template.
  SymmetricMatrix<shape_points> shape_covariance;
};

/// The upgrade's samples, times these, add up to the amplitude, and to the amplitude times the delay.
struct SampleWeights {
  Vector<upgrade_sample_count> amplitude, delay_ns;
};

struct EcalConstants {
  static constexpr const char* name = "cms_ecal_constants";

  std::array<PartConstants, part_count> parts;
  SampleWeights weights;
  std::array<Crystal, max_crystals> crystals;
};

}  // namespace blau::cms
