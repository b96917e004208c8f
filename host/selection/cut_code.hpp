#pragma once

// The last step in compiling a cut: from its meaning to instructions.

#include "host/selection/cut_meaning.hpp"

namespace blau {

/// Appends the instructions of a line's cut, and returns all of its entry but the seed and the scales. Throws an Error
/// if the cut needs more than the machine's stack.
CompiledLine append_cut(std::vector<Instruction>& code, const Line& line, const Expression& cut);

}  // namespace blau
