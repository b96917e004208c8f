#pragma once

// The weights method, for the upgrade's sixteen samples. Its pulses are short, so pile-up is not fitted. Amplitude and
// time are then sums of the samples with fixed weights, which make_constants.cpp derives from the pulse's shape.

#include "ecal_hit.hpp"

namespace blau::cms {

BLAU_DEVICE Hit weighed_hit(const Pulse<upgrade_sample_count>& pulse, const SampleWeights& weights) {
  float amplitude = 0, amplitude_times_delay = 0;
  BLAU_UNROLL
  for (int sample = 0; sample < upgrade_sample_count; ++sample) {
    amplitude = fma(weights.amplitude[sample], pulse.signal[sample], amplitude);
    amplitude_times_delay = fma(weights.delay_ns[sample], pulse.signal[sample], amplitude_times_delay);
  }
  Hit hit = calibrated_hit(pulse, amplitude);
  if ((hit.flags & untimed) == 0) hit.time_ns = amplitude_times_delay / amplitude;
  return hit;
}

}  // namespace blau::cms

namespace blau {

struct WeighEcalSamples : Algorithm {
  static constexpr const char* name = "weigh_ecal_samples";
  static constexpr const char* purpose = "Gives each crystal of the CMS upgrade its energy and time, by weights";

  cms::PulseInput<cms::upgrade_sample_count> input;
  Output<cms::EcalHits> ecal_hits;

  BLAU_DEVICE void run(auto& group) const {
    const auto pulses = input.of(group);
    const auto hits = ecal_hits.claim(group, pulses.size());
    if (!hits) return;
    group.for_each(pulses.size(),
                   [&](uint32_t row) { hits.set(row, cms::weighed_hit(pulses[row], pulses.constants.weights)); });
  }
};

}  // namespace blau
