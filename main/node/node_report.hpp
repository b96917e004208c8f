#pragma once

// What a node says of its work when it ends.

#include "main/node/node.hpp"

namespace blau {

std::string node_tables(const Node& node);
/// The text of --summary: that of a run, with a key "node".
std::string node_summary(const Node& node, const HardwareRequest& hardware);

}  // namespace blau
