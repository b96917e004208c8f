#pragma once

#include <vector>

#include "checker/loss.hpp"
#include "checker/matching.hpp"

namespace blau {

class Results;

/// For each particle, "STEP: CAUSE" if it is reconstructible as long, or else as downstream, and has no such track.
/// Otherwise it is empty, as it is if the sequence makes no tracks of that type. The run must keep checked_tables().
/// The texts last for ever.
std::vector<std::string_view> stages_that_lost(const Results& results, uint32_t event, const Truth& truth);

/// The same, for a caller that has already matched the event's tracks.
std::vector<Loss> losses_of(const Results& results, uint32_t event, const Truth& truth, const EventMatches& matches);

}  // namespace blau
