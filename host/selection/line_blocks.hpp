#pragma once

// The last step in compiling a menu: lines are put in blocks, which share the observables of their terms.

#include "host/selection/cut_code.hpp"

namespace blau {

/// Fills all of the program but the scales, from a cut for each line. They must be within the limits on a menu.
void arrange_in_blocks(MenuProgram& program, const std::vector<CompiledCut>& cuts,
                       const std::vector<CompiledRecipe>& recipes);

}  // namespace blau
