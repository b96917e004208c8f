#pragma once

// Mistakes in a sequence file that leave a valid menu, which does not do what was meant.

#include "configuration/configuration.hpp"

namespace blau {

/// Throws an Error for a line that can never fire, because no step makes its candidates.
void check_candidates_are_made(const Configuration& configuration);

/// About the file's definitions that nothing uses, and its routing patterns that match none of the compiled lines.
std::vector<std::string> menu_warnings(const Configuration& configuration, const std::vector<std::string>& line_names);

}  // namespace blau
