#pragma once

#include "stream/portable.hpp"

namespace blau {

/// Which beams had a bunch in a crossing.
enum CrossingType : uint32_t { no_beam = 0, beam_1_only = 1, beam_2_only = 2, both_beams = 3 };

/// Bits of Odin::event_type.
enum EventTypeBit : uint32_t {
  velo_open_event = 0x1,
  physics_event = 0x2,
  no_bias_event = 0x4,
  luminosity_event = 0x8,
  beam_1_gas_event = 0x10,
  beam_2_gas_event = 0x20,
};

/// What the read-out supervisor says of a crossing. Fields that a bank's version lacks are 0.
struct Odin {
  uint64_t event = 0;
  /// In microseconds since 1970.
  uint64_t time = 0;
  uint32_t run = 0;
  uint32_t orbit = 0;
  uint32_t bunch = 0;
  /// A mask of EventTypeBit.
  uint32_t event_type = 0;
  /// A CrossingType.
  uint32_t crossing_type = 0;
  /// Its values mean different things in versions 6 and 7.
  uint32_t trigger_type = 0;
  uint32_t calibration_type = 0;
  uint32_t calibration_step = 0;
  /// The trigger configuration key that the run control asks for.
  uint32_t tck = 0;
  uint32_t partition = 0;
  /// Not 0 in the crossings of a time-alignment (TAE) group.
  uint32_t tae_window = 0;
  /// Flags, 0 or 1.
  uint32_t tae_first = 0, tae_central = 0, not_zero_suppressed = 0;

  bool operator==(const Odin&) const = default;
};

inline constexpr uint32_t odin_words = 10;

BLAU_DEVICE constexpr bool is_known_odin_version(uint32_t version) { return version == 6 || version == 7; }

/// The `odin_words` words of a bank of a known version.
BLAU_DEVICE Odin decode_odin(uint32_t version, const uint32_t* words) {
  const auto field = [words](int word, int first_bit, int bits) {
    return (words[word] >> first_bit) & ((1U << bits) - 1);
  };
  const auto join = [words](int high, int low) { return uint64_t{words[high]} << 32 | words[low]; };

  Odin odin;
  odin.run = words[0];
  odin.event_type = field(1, 0, 16);
  odin.calibration_step = field(1, 16, 16);
  if (version == 6) {
    odin.orbit = words[2];
    odin.event = join(3, 4);
    odin.time = join(5, 6);
    odin.bunch = field(8, 0, 12);
    odin.tae_window = field(8, 12, 3);
    odin.trigger_type = field(8, 16, 3);
    odin.calibration_type = field(8, 19, 2);
    odin.crossing_type = field(8, 22, 2);
    odin.tck = words[9];
  } else {
    odin.time = join(3, 2);
    odin.tck = words[4];
    odin.partition = words[5];
    odin.bunch = field(6, 0, 12);
    odin.crossing_type = field(6, 12, 2);
    odin.not_zero_suppressed = field(6, 14, 1);
    odin.tae_central = field(6, 15, 1);
    odin.tae_window = field(6, 16, 6);
    odin.trigger_type = field(6, 23, 4);
    odin.tae_first = field(6, 27, 1);
    odin.calibration_type = field(6, 28, 4);
    odin.orbit = words[7];
    odin.event = join(9, 8);
  }
  return odin;
}

}  // namespace blau
