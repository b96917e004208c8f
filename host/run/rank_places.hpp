#pragma once

// How the ranks that are on one machine share it.

#include "host/run/hardware.hpp"

namespace blau {

struct RankPlace {
  /// Such as "run" or "feed".
  std::string command;
  std::string machine;
  /// Those that its launcher has allowed it.
  Cores cores;

  static auto sums(auto& self) { return std::tie(self.command, self.machine, self.cores); }
};

/// The ranks of one command take the GPUs of their machine in turn.
int gpu_in_turn(std::span<const RankPlace> places, uint32_t rank, int gpus);

/// How many ranks may run on any of its cores, itself among them.
uint32_t ranks_on_its_cores(std::span<const RankPlace> places, uint32_t rank);

/// Those that any rank on its machine may use.
Cores cores_of_all_ranks(std::span<const RankPlace> places, uint32_t rank);

}  // namespace blau
