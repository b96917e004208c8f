#pragma once

// The CMS collaboration's multifit. A crystal's ten signals s are the sum of pulses from ten bunch crossings. It
// finds the amplitudes A ≥ 0 that minimise (s - PA)ᵀ C⁻¹ (s - PA), where each column of P is the template, moved to its
// crossing. C is the noise, plus each pulse's uncertain shape. That grows with A, so the fit is repeated in rounds.
//
// Each round fits what the last one left over. So it also mends that one's rounding, and floats are enough.

#include "ecal_pulse.hpp"
#include "non_negative_fit.hpp"

namespace blau::cms {

/// Five come before the triggered crossing, and four after it.
inline constexpr int crossing_count = 10, in_time_crossing = 5;
inline constexpr uint32_t default_max_rounds = 50;

struct Multifit {
  Vector<crossing_count> amplitudes{};
  float chi2 = infinity;
  uint32_t rounds = 0;
  uint32_t has_settled = 0;

  bool operator==(const Multifit&) const = default;
};

struct EcalMultifits : Table<Multifit> {
  static constexpr TableInfo info{
      .name = "cms_ecal_multifits", .typical_rows = crystals_per_event, .max_rows = crystals_per_event};
};

/// The point of the template that a crossing's pulse has at a sample. It is negative before the pulse begins.
constexpr int point_at(int sample, int crossing) { return sample - first_pulse_sample - (crossing - in_time_crossing); }

/// Calls visit(sample, point) where a crossing's pulse lies within the samples.
BLAU_DEVICE void for_each_point(int crossing, auto&& visit) {
  BLAU_UNROLL
  for (int sample = 0; sample < sample_count; ++sample) {
    const int point = point_at(sample, crossing);
    if (point >= 0) visit(sample, point);
  }
}

/// What the pulses leave of the signals.
BLAU_DEVICE Vector<sample_count> residuals_of(const Pulse<sample_count>& pulse,
                                              const Vector<crossing_count>& amplitudes) {
  Vector<sample_count> residuals = pulse.signal;
  BLAU_UNROLL
  for (int crossing = 0; crossing < crossing_count; ++crossing) {
    for_each_point(crossing, [&](int sample, int point) {
      residuals[sample] = fma(-amplitudes[crossing], pulse.crystal->shape.value[point], residuals[sample]);
    });
  }
  return residuals;
}

/// Samples of different gains come from different amplifiers, and share no noise.
BLAU_DEVICE SymmetricMatrix<sample_count> noise_covariance(const Pulse<sample_count>& pulse,
                                                           const PartConstants& part) {
  SymmetricMatrix<sample_count> covariance;
  BLAU_UNROLL
  for (int sample = 0; sample < sample_count; ++sample) {
    const uint32_t gain = pulse.gain(sample);
    const Amplifier& amplifier = pulse.crystal->amplifiers[gain];
    const float variance = square(amplifier.noise * amplifier.ratio);
    BLAU_UNROLL
    for (int earlier = 0; earlier <= sample; ++earlier) {
      covariance(sample, earlier) =
          (pulse.gain(earlier) == gain ? variance : 0) * part.noise_correlation[gain][sample - earlier];
    }
  }
  return covariance;
}

BLAU_DEVICE SymmetricMatrix<sample_count> covariance_of(const Pulse<sample_count>& pulse, const PartConstants& part,
                                                        const Vector<crossing_count>& amplitudes) {
  SymmetricMatrix<sample_count> covariance = noise_covariance(pulse, part);
  BLAU_UNROLL
  for (int crossing = 0; crossing < crossing_count; ++crossing) {
    if (amplitudes[crossing] == 0) continue;
    for_each_point(crossing, [&](int row, int row_point) {
      for_each_point(crossing, [&](int column, int column_point) {
        if (column > row) return;
        const float of_shape = part.shape_covariance(row_point, column_point);
        covariance(row, column) = fma(square(amplitudes[crossing]), of_shape, covariance(row, column));
      });
    });
  }
  return covariance;
}

/// The product of a crossing's column of P with a vector.
BLAU_DEVICE float overlap(const PulseShape& shape, int crossing, const Vector<sample_count>& vector) {
  float sum = 0;
  for_each_point(crossing, [&](int sample, int point) { sum = fma(shape.value[point], vector[sample], sum); });
  return sum;
}

/// Its curvature is Pᵀ C⁻¹ P, and its gradient Pᵀ C⁻¹ times the residuals.
BLAU_DEVICE Paraboloid<crossing_count> paraboloid_of(const PulseShape& shape,
                                                     const FactoredMatrix<sample_count>& covariance,
                                                     const Vector<sample_count>& residuals) {
  Paraboloid<crossing_count> chi2;
  const Vector<sample_count> weighted_residuals = covariance.solve(residuals);
  BLAU_UNROLL
  for (int crossing = 0; crossing < crossing_count; ++crossing) {
    chi2.gradient[crossing] = overlap(shape, crossing, weighted_residuals);
    Vector<sample_count> column{};
    for_each_point(crossing, [&](int sample, int point) { column[sample] = shape.value[point]; });
    const Vector<sample_count> weighted_column = covariance.solve(column);
    BLAU_UNROLL
    for (int later = crossing; later < crossing_count; ++later) {
      chi2.curvature(later, crossing) = overlap(shape, later, weighted_column);
    }
  }
  return chi2;
}

BLAU_DEVICE Multifit multifit(const Pulse<sample_count>& pulse, const EcalConstants& constants, uint32_t max_rounds) {
  constexpr float settled_chi2_change = 1e-3F;
  const PartConstants& part = constants.parts[pulse.crystal->part];
  NonNegativeFit<crossing_count> fit;
  Multifit result;
  Vector<sample_count> residuals = pulse.signal;
  BLAU_NO_UNROLL
  for (; result.rounds < max_rounds && result.has_settled == 0; ++result.rounds) {
    const FactoredMatrix<sample_count> covariance(covariance_of(pulse, part, fit.values()));
    const bool is_minimum = fit.minimise(paraboloid_of(pulse.crystal->shape, covariance, residuals));
    residuals = residuals_of(pulse, fit.values());
    const float chi2 = covariance.chi2_of(residuals);
    result.has_settled = is_minimum && abs(chi2 - result.chi2) < settled_chi2_change ? 1 : 0;
    result.chi2 = chi2;
  }
  result.amplitudes = fit.values();
  return result;
}

}  // namespace blau::cms

namespace blau {

struct FitEcalAmplitudes : Algorithm {
  static constexpr const char* name = "fit_ecal_amplitudes";
  static constexpr const char* purpose = "Fits the amplitudes of ten crossings to each CMS crystal's samples";
  /// A thread needs nearly all the registers that it may have. Small groups wait less for their slowest crystal.
  static constexpr uint32_t threads = 64;

  cms::PulseInput<cms::sample_count> input;
  Output<cms::EcalMultifits> multifits;
  Parameter<uint32_t> max_rounds{"max_rounds", cms::default_max_rounds, "", "the most fits of one crystal", 1, 1000};

  BLAU_DEVICE void run(auto& group) const {
    const auto pulses = input.of(group);
    const auto fits = multifits.claim(group, pulses.size());
    if (!fits) return;
    group.for_each(pulses.size(),
                   [&](uint32_t row) { fits.set(row, cms::multifit(pulses[row], pulses.constants, max_rounds)); });
  }
};

}  // namespace blau
