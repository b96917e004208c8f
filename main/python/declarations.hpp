#pragma once

// What the C++ declares, as JSON, so that Python holds no copy of it.

#include <string>

#include "host/selection/menu.hpp"

namespace blau {

/// The algorithms with their ports, the shipped sequences, the variables of cuts, the types of candidate, the samples,
/// and the collections.
std::string declarations_json();

std::string cut_terms_json(const Menu& menu, const CandidateList& list);

}  // namespace blau
