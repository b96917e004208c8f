#pragma once

#include "main/online/packet_trigger.hpp"

namespace blau {

/// Where a node finds the menu and the conditions of each run.
struct RunSetups {
  std::string sequence = "hlt1_pp_default";
  std::vector<std::string> assignments;
  std::string geometry;
  /// If it is given, its RUN/menu.json and RUN/geometry take the place of those from that run on.
  std::filesystem::path runs;
  bool monitors = false;

  /// Reads the files anew, and gives `current` if they are what it was made from. Throws Error if they are wrong.
  std::shared_ptr<const RunSetup> of(std::optional<uint32_t> run, std::shared_ptr<const RunSetup> current = {}) const;
};

}  // namespace blau
