#include "host/run/rank_places.hpp"

#include <algorithm>

namespace blau {

int gpu_in_turn(std::span<const RankPlace> places, uint32_t rank, int gpus) {
  const auto is_alike = [&own = places[rank]](const RankPlace& other) {
    return other.machine == own.machine && other.command == own.command;
  };
  return static_cast<int>(std::ranges::count_if(places.first(rank), is_alike)) % std::max(gpus, 1);
}

uint32_t ranks_on_its_cores(std::span<const RankPlace> places, uint32_t rank) {
  return std::ranges::count_if(places, [&own = places[rank]](const RankPlace& other) {
    return &other == &own || (other.machine == own.machine && (other.cores & own.cores).any());
  });
}

Cores cores_of_all_ranks(std::span<const RankPlace> places, uint32_t rank) {
  Cores cores;
  for (const RankPlace& other : places) {
    if (other.machine == places[rank].machine) cores |= other.cores;
  }
  return cores;
}

}  // namespace blau
