#pragma once

#include <string>

#include "checker/reconstruction.hpp"

namespace blau {

class Results;

/// The tables that a run must keep for `reconstruction_of` and `stages_that_lost`.
std::vector<std::string> checked_tables();

/// The collections that the sequence made for one event. They are empty if it was stopped.
Reconstruction reconstruction_of(const Results& results, uint32_t event);

/// Nothing if the sequence does not report its lines' candidates.
std::optional<std::vector<Reconstruction::FiredLine>> fired_lines_of(const Results& results, uint32_t event);

}  // namespace blau
