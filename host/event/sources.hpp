#pragma once

// What a bank's header says of where it came from.

#include <algorithm>
#include <array>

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
  test_detector = 15,
};

inline System system_of(uint16_t source) { return static_cast<System>(source >> 11); }
inline uint16_t source_id(System system, uint32_t board) { return static_cast<uint32_t>(system) << 11 | board; }

/// The errors that the read-out boards of any detector can send in place of their data.
inline constexpr std::array<uint8_t, 10> readout_errors{89, 90, 91, 92, 93, 94, 95, 96, 100, 101};

inline bool is_readout_error(BankType type) {
  return std::ranges::count(readout_errors, static_cast<uint8_t>(type)) > 0;
}

}  // namespace blau
