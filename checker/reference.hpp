#pragma once

#include <filesystem>

#include "checker/plots_json.hpp"

namespace blau {

/// The figures as the text of a JSON object, by name: the "physics" of a summary.
std::string physics_json(const PhysicsReport& report, Figure::Use use);

/// The figures of an earlier run, which later ones must not fall behind.
struct Reference {
  struct Entry {
    std::string name;
    double value = 0, uncertainty = 0;
  };

  std::filesystem::path path;
  uint64_t events = 0;
  /// How much worse a figure may get, in units of its uncertainty in the reference.
  double tolerance = 1;
  std::vector<Entry> entries;
};

struct Comparison {
  /// A table of the figures that moved, and the verdict.
  std::string text;
  /// No figure is gone, or worse beyond the tolerance.
  bool passed = true;
};

/// Both throw Error, also for a report or a file with no figures.
std::string reference_json(const PhysicsReport& report);
Reference read_reference(const std::filesystem::path& path);

Comparison compare(const Reference& reference, const PhysicsReport& report);

}  // namespace blau
