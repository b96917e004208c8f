#pragma once

// The file that says how a simulated detector differs from its geometry. docs/simulation.md describes it.

#include "host/conditions/changed_geometry.hpp"

namespace blau {

/// Draws what the file leaves to chance, from the file's own seed. Throws Error, which names the file.
GeometryChanges read_misalignment(const std::filesystem::path& path);

/// A file that gives the same changes, and leaves nothing to chance.
std::string misalignment_json(const GeometryChanges& changes);

}  // namespace blau
