#pragma once

// The raw input, and its conversion to signals.
//
// An event is a run of records, one for each crystal: its index among the constants, and then its samples. These are
// two to a word, the earlier in the low half, each with 12 bits of counts below a gain code. Or they are signals
// already, as one float to a word.

#include "ecal_constants.hpp"
#include "stream/algorithm.hpp"

namespace blau::cms {

/// Crystals are independent, so an event is as many as keep a group of threads busy.
inline constexpr uint32_t crystals_per_event = 256;
inline constexpr uint32_t count_bits = 12, full_scale = (1 << count_bits) - 1;
/// Any other code is a Gain plus one.
inline constexpr uint32_t saturated_code = 0;

constexpr uint32_t record_words(int samples, bool holds_signals) { return 1 + (holds_signals ? samples : samples / 2); }

struct RawEcalPulses : RawTable {
  static constexpr TableInfo info{.name = "raw_ecal_pulses",
                                  .typical_rows = crystals_per_event * record_words(sample_count, true),
                                  .max_rows = crystals_per_event * record_words(upgrade_sample_count, true)};
};

template <int samples>
struct Pulse {
  const Crystal* crystal = nullptr;
  Vector<samples> signal{};
  /// Two bits for each sample.
  uint32_t gains = 0;
  bool is_saturated = false;

  BLAU_DEVICE uint32_t gain(int sample) const { return bit_field(gains, 2 * sample, 2); }

  BLAU_DEVICE void set_digitised(int sample, uint32_t counts, uint32_t code) {
    const bool saturates = code == saturated_code;
    is_saturated |= saturates;
    gains |= (saturates ? low_gain : code - 1) << 2 * sample;
    const auto level = static_cast<float>(saturates ? full_scale : counts);
    // To work out all three is faster than to look up one.
    BLAU_UNROLL
    for (uint32_t each = 0; each < gain_count; ++each) {
      const float in_gain = (level - crystal->amplifiers[each].pedestal) * crystal->amplifiers[each].ratio;
      signal[sample] = each == gain(sample) ? in_gain : signal[sample];
    }
  }
};

/// One event's records.
template <int samples>
struct Pulses {
  Span<const uint32_t> words;
  const EcalConstants& constants;
  bool holds_signals;

  BLAU_DEVICE uint32_t size() const { return words.size() / record_words(samples, holds_signals); }

  BLAU_DEVICE Pulse<samples> operator[](uint32_t row) const {
    const uint32_t first = row * record_words(samples, holds_signals);
    Pulse<samples> pulse{.crystal = &constants.crystals[words[first]]};
    BLAU_UNROLL
    for (int sample = 0; sample < samples; ++sample) {
      if (holds_signals) {
        pulse.signal[sample] = bit_cast<float>(words[first + 1 + sample]);
      } else {
        const uint32_t half = words[first + 1 + sample / 2] >> sample % 2 * 16;
        pulse.set_digitised(sample, half & full_scale, bit_field(half, count_bits, 2));
      }
    }
    return pulse;
  }
};

/// The ports of an algorithm that reads pulses.
template <int samples>
struct PulseInput {
  Input<RawEcalPulses> raw_pulses;
  Condition<EcalConstants> constants;
  Parameter<bool> holds_signals{"holds_signals", false, "", "the samples are signals, and not counts with a gain"};

  BLAU_DEVICE Pulses<samples> of(const auto& group) const {
    return {raw_pulses.of(group).span(), *constants, holds_signals};
  }
};

}  // namespace blau::cms
