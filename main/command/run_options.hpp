#pragma once

#include "host/run/hardware.hpp"
#include "main/command/command_line.hpp"

namespace blau {

struct EventNumber {
  uint32_t run;
  uint64_t event;

  auto operator<=>(const EventNumber&) const = default;
};

/// The options of `run` and `check`. An empty name means that none was given.
struct RunOptions {
  bool checks = false;

  std::vector<std::string> inputs;
  std::string geometry;
  bool any_geometry = false;
  /// 0 means all.
  uint64_t events = 0;
  std::vector<EventNumber> chosen_events;

  std::string sequence = "hlt1_pp_default";
  std::vector<std::string> assignments;

  HardwareRequest hardware;
  std::optional<uint64_t> repetitions;
  bool resident = false;
  bool preloads = false;
  bool profile = false;

  std::string output_file, dump, summary;
  std::string reference, new_reference;
};

/// Nothing if the user only asked for the help.
std::optional<RunOptions> parse_run_options(const Arguments& arguments, bool checks);

}  // namespace blau
