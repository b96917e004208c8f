#pragma once

// Energy and time after the multifit.
//
// The time comes from the ratio of the sample before the peak to that at the peak, which falls as a pulse comes later.
// The multifit reads an early or late pulse as pile-up in the neighbouring crossings, so to subtract those would take
// the time away too. Only the crossings before them are subtracted.

#include "ecal_hit.hpp"
#include "fit_ecal_amplitudes.hpp"

namespace blau::cms {

/// The delay, within one sample spacing either way, at which the template has the ratio of these two signals.
BLAU_DEVICE float delay_ns_of(const PulseShape& shape, float rising, float peak) {
  constexpr int halvings = 14;
  float delay = 0, step = 0.5F;
  BLAU_NO_UNROLL
  for (int halving = 0; halving < halvings; ++halving, step /= 2) {
    const bool is_later = rising * shape.at(peak_point - delay) < peak * shape.at(peak_point - 1 - delay);
    delay += is_later ? step : -step;
  }
  return delay * sample_spacing_ns;
}

/// Noise leaves small amplitudes too, and never negative ones. To subtract those would make every pulse seem late.
BLAU_DEVICE Vector<crossing_count> early_pile_up(const Crystal& crystal, const Multifit& fit) {
  const float threshold = 3 * crystal.amplifiers[high_gain].noise;
  Vector<crossing_count> amplitudes{};
  BLAU_UNROLL
  for (int crossing = 0; crossing < in_time_crossing - 1; ++crossing) {
    amplitudes[crossing] = fit.amplitudes[crossing] > threshold ? fit.amplitudes[crossing] : 0;
  }
  return amplitudes;
}

BLAU_DEVICE Hit hit_of(const Pulse<sample_count>& pulse, const Multifit& fit) {
  // CMS flags no fit in the endcaps.
  constexpr float max_barrel_chi2 = 65;
  Hit hit = calibrated_hit(pulse, fit.amplitudes[in_time_crossing]);
  if (pulse.crystal->part == barrel && fit.chi2 > max_barrel_chi2) hit.flags |= poor_fit;
  if (fit.has_settled == 0) hit.flags |= unsettled;
  if ((hit.flags & untimed) != 0) return hit;
  constexpr int peak_sample = first_pulse_sample + peak_point;
  const Vector<sample_count> signal = residuals_of(pulse, early_pile_up(*pulse.crystal, fit));
  hit.time_ns = delay_ns_of(pulse.crystal->shape, signal[peak_sample - 1], signal[peak_sample]);
  return hit;
}

}  // namespace blau::cms

namespace blau {

struct MakeEcalHits : Algorithm {
  static constexpr const char* name = "make_ecal_hits";
  static constexpr const char* purpose = "Gives each fitted CMS crystal its energy, time and flags";

  cms::PulseInput<cms::sample_count> input;
  Input<cms::EcalMultifits> multifits;
  Output<cms::EcalHits> ecal_hits;

  BLAU_DEVICE void run(auto& group) const {
    const auto pulses = input.of(group);
    const auto fits = multifits.of(group);
    const auto hits = ecal_hits.claim(group, fits.size());
    if (hits) group.for_each(fits.size(), [&](uint32_t row) { hits.set(row, cms::hit_of(pulses[row], fits[row])); });
  }
};

}  // namespace blau
