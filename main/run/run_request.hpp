#pragma once

#include "host/run/hardware.hpp"
#include "main/run/ranks.hpp"

namespace blau {

struct EventNumber {
  uint32_t run;
  uint64_t event;

  static auto sums(auto& self) { return std::tie(self.run, self.event); }
  auto operator<=>(const EventNumber&) const = default;
};

/// Which events to run on, where, and what to write. An empty name means that none was given.
struct RunRequest {
  bool checks = false;

  /// Without any, the events are simulated.
  std::vector<std::string> inputs;
  std::string geometry;
  bool any_geometry = false;
  /// 0 means all.
  uint64_t events = 0;
  std::vector<EventNumber> chosen_events;

  HardwareRequest hardware;
  std::optional<uint64_t> repetitions;
  bool resident = false;
  bool preloads = false;
  bool profile = false;

  std::string output_file, dump;

  /// The processes that share the events.
  std::shared_ptr<Ranks> ranks = std::make_shared<Ranks>();
};

}  // namespace blau
