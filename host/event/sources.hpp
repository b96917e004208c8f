#pragma once

// What a bank's header says of where it came from.

#include "device/event/bank_type.hpp"

namespace blau {

/// The top five bits of a source ID of Run 3. Older IDs have 0 there, as ODIN's still does. Side A is x > 0.
enum class System : uint8_t {
  odin = 0,
  velo_a = 2,
  velo_c = 3,
  ut_a = 5,
  ut_c = 6,
  scifi_a = 7,
  scifi_c = 8,
  ecal = ecal_sources,
  muon_a = 13,
  muon_c = 14,
};

inline System system_of(uint16_t source) { return static_cast<System>(source >> 11); }
inline uint16_t source_id(System system, uint32_t board) { return static_cast<uint32_t>(system) << 11 | board; }

/// The errors that the read-out boards of any detector can send in place of their data.
inline bool is_readout_error(BankType type) {
  const auto number = static_cast<int>(type);
  return (number >= 89 && number <= 96) || number == 100 || number == 101;
}

}  // namespace blau
