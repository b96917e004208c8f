#pragma once

#include "main/online/packet_trigger.hpp"

namespace blau {

struct ChosenSetup {
  std::shared_ptr<const RunSetup> setup;
  /// For each change that was passed over, why.
  std::vector<std::string> refusals;
};

/// Where a node finds the menu and the conditions of each run.
struct RunSetups {
  std::string sequence = "hlt1_pp_default";
  std::vector<std::string> assignments;
  std::string geometry;
  /// If it is given, its RUN/menu.json and RUN/geometry take the place of those from that run on.
  std::filesystem::path runs;
  bool monitors = false;

  /// What holds before any change. Throws Error if the files are wrong.
  std::shared_ptr<const RunSetup> first() const;

  /// Reads the changes anew, for the run that starts with this packet. To stop would lose every event, so a menu or a
  /// geometry that is wrong gives way to the one before it. If nothing changes, it gives the trigger's own setup.
  ChosenSetup of(uint32_t run, const Packet& packet, const RunSetup& first, const PacketTrigger& trigger) const;
};

}  // namespace blau
