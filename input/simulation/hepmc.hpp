#pragma once

#include "input/simulation/collision.hpp"
#include "input/simulation/hepmc_text.hpp"

namespace blau::simulated {

/// Whether Blau was built with the HepMC3 library.
bool can_read_hepmc();

/// The events of a HepMC3 file, one after the other.
class HepMcReader {
public:
  /// Throws Error if the file cannot be opened.
  explicit HepMcReader(const std::filesystem::path& path) : text_(path) {}

  /// Nothing after the last. Throws Error, with the line, if the file is damaged, or if Blau was built without HepMC3.
  std::optional<Collision> next();

private:
  HepMcText text_;
};

}  // namespace blau::simulated
