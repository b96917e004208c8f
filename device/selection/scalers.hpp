#pragma once

// Pre- and post-scales. Their random numbers are hashes of the line's name and the event's identity, so an event gets
// the same decisions in any job, whatever other lines the menu has.

#include "device/selection/cut_variables.hpp"

namespace blau {

/// The limit of a scale that keeps every event.
inline constexpr uint32_t full_scale = 1U << 31;

/// Folds a word into a hash, with the mixing step of SplitMix64 (Steele, Lea and Flood, 2014).
BLAU_DEVICE uint64_t hash_with(uint64_t hash, uint64_t word) {
  uint64_t bits = (hash ^ word) + 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

BLAU_DEVICE uint64_t identity_of(const EventView& event) {
  const EventHeader header = event.headers[0];
  if (header.has_odin) return hash_with(hash_with(hash_with(0, header.odin.run), header.odin.event), header.odin.time);
  // Events without numbers would all be kept or all be dropped. The direction of a track tells them apart.
  if (event.status.stop != Stop::none || event.velo_states.size() == 0) return 0;
  const TrackState state = event.velo_states[0].state;
  return hash_with(hash_with(0, bit_cast<uint32_t>(state.tx)), bit_cast<uint32_t>(state.ty));
}

BLAU_DEVICE bool scales_pass(const LineScales& line, uint64_t identity) {
  const uint64_t draws = hash_with(line.seed, identity);
  return draws % full_scale < line.prescale_limit && (draws >> 32) % full_scale < line.postscale_limit;
}

}  // namespace blau
