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

  // These throw Error if the files are wrong.

  /// What holds before any change.
  std::shared_ptr<const RunSetup> first() const;
  /// Reads the changes anew, and gives `current` if they are what it was made from.
  std::shared_ptr<const RunSetup> of(uint32_t run, const RunSetup& first,
                                     std::shared_ptr<const RunSetup> current) const;

  /// The last run to which the latest change up to this run does not apply.
  std::optional<uint32_t> before_change(uint32_t run) const;
};

}  // namespace blau
