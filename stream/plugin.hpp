#pragma once

// Algorithms that were built outside the program, as a shared library. blau_plugin in cmake/plugin.cmake makes one.

#include "stream/conditions.hpp"
#include "stream/sequence.hpp"

namespace blau {

/// What a library's function `blau_plugin` gives.
struct Plugin {
  /// Of the Blau that it was built against. Only this member is the same in every release.
  const char* version;
  std::span<const AlgorithmInfo> algorithms;
  /// Adds those of its own conditions that the sequence needs.
  void (*add_conditions)(Conditions&, const Sequence&);
};

/// The libraries that the environment's BLAU_PLUGINS lists, with colons between them. They stay loaded. No sequence
/// file can name one, so that to read such a file never runs its author's code. Throws an Error if one is unfit.
std::vector<const Plugin*> plugins();

/// The program's own algorithms, and then the plugins'. Throws an Error if two have one name.
std::vector<const AlgorithmInfo*> with_plugins(std::vector<const AlgorithmInfo*> algorithms);

}  // namespace blau
