#pragma once

#include "main/node/node.hpp"
#include "program/command_line.hpp"

namespace blau {

/// An empty name means that none was given.
struct NodeOptions : NodeSettings {
  std::string ring, control, summary;
  std::optional<Address> listen, monitor;
  bool uses_mpi = false;
  /// Of each inlet. 0 leaves the choice to us.
  uint64_t buffer_bytes = 0;
};

/// Nothing if the user only asked for the help.
std::optional<NodeOptions> parse_node_options(const Arguments& arguments);

}  // namespace blau
