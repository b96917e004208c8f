#pragma once

// A small algorithm to serve. A pulse is a sample that is above its neighbours, and above the event's threshold.

#include "stream/algorithm.hpp"

namespace blau {

struct RawWaveform : RawTable {
  static constexpr TableInfo info{.name = "raw_waveform", .typical_rows = 2048, .max_rows = 65536};
};

/// One word, in ADC counts as the samples are.
struct RawThreshold : RawTable {
  static constexpr TableInfo info{.name = "raw_threshold"};
};

struct Pulse {
  uint32_t sample, height;
};

struct Pulses : Table<Pulse> {
  static constexpr TableInfo info{.name = "pulses", .typical_rows = 64, .max_rows = RawWaveform::info.max_rows / 2};
};

struct FindPulses : Algorithm {
  static constexpr const char* name = "find_pulses";
  static constexpr const char* purpose = "Lists the peaks of a waveform that pass a threshold";

  Input<RawWaveform> waveform;
  Input<RawThreshold> threshold;
  Output<Pulses> pulses;
  Fault no_threshold{"no_threshold", "the event has no threshold"};

  BLAU_DEVICE void run(auto& group) const {
    if (threshold.of(group).size() == 0) {
      group.once([&] { no_threshold.raise(group); });
      return;
    }
    const auto samples = waveform.of(group);
    const uint32_t lowest = threshold.of(group)[0];
    const auto is_pulse = [&](uint32_t sample) {
      if (sample == 0 || sample + 1 == samples.size()) return false;
      return samples[sample] > max(lowest, max(samples[sample - 1], samples[sample + 1]));
    };
    const auto found = pulses.claim(group, group.count(samples.size(), is_pulse));
    if (!found) return;
    group.append(samples.size(), is_pulse,
                 [&](uint32_t sample, uint32_t slot) { found.set(slot, {sample, samples[sample]}); });
  }
};

}  // namespace blau
