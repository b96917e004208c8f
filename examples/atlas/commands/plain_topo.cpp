#include "commands/plain_topo.hpp"

#include <algorithm>
#include <numeric>

namespace blau::inline atlas {

void PlainTopo::offer(uint32_t terminal, uint32_t growing) {
  const uint32_t rival = owners_[terminal];
  if (rival == none) terminal_.push_back(terminal);
  if (rival == none || std::pair(significance(growing), rival) > std::pair(significance(rival), growing)) {
    owners_[terminal] = growing;
  }
}

void PlainTopo::flood(uint32_t seed) {
  const auto join = [this](uint32_t cell) {
    owners_[cell] = firsts_.size() - 1;
    firsts_.back() = min(firsts_.back(), cell);
    growing_.push_back(cell);
  };
  size_t next = growing_.size();
  firsts_.push_back(seed);
  join(seed);
  for (; next < growing_.size(); ++next) {
    const uint32_t cell = growing_[next];
    const auto neighbours = calorimeter_.neighbours_of(cell);
    for (uint32_t link = 0; link < neighbours.size(); ++link) {
      const uint32_t other = neighbours[link];
      if (significance(other) > thresholds_.growing) {
        if (owners_[other] == none) join(other);
      } else if (significance(other) > thresholds_.terminal) {
        offer(other, cell);
      }
    }
  }
}

const std::vector<TopoCluster>& PlainTopo::clusters(const std::vector<uint32_t>& words) {
  energies_ = words.data() + 1;
  for (auto* list : {&growing_, &terminal_, &firsts_}) list->clear();
  // Testing a block of cells together lets the compiler use vector instructions.
  constexpr uint32_t block = 32;
  for (uint32_t begin = 0; begin < calorimeter_.cells; begin += block) {
    const uint32_t size = min(block, calorimeter_.cells - begin);
    const float *noise = &calorimeter_.noise[begin], threshold = thresholds_.seed;
    const uint32_t* energies = energies_ + begin;
    uint32_t seeds = 0;
    for (uint32_t step = 0; step < size; ++step) {
      seeds |= (abs(bit_cast<float>(energies[step])) / noise[step] > threshold ? 1U : 0U) << step;
    }
    for_each_bit(seeds, [&](uint32_t step) {
      if (owners_[begin + step] == none) flood(begin + step);
    });
  }

  std::vector<ClusterSums> sums(firsts_.size());
  const auto add = [&](uint32_t cell, uint32_t cluster) {
    sums[cluster].add(ClusterSums::of(calorimeter_, cell, energy(cell), firsts_[cluster]));
  };
  for (const uint32_t cell : terminal_) add(cell, owners_[std::exchange(owners_[cell], none)]);
  for (const uint32_t cell : growing_) add(cell, std::exchange(owners_[cell], none));

  std::vector<uint32_t> order(firsts_.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [this](uint32_t one, uint32_t other) { return firsts_[one] < firsts_[other]; });
  clusters_.clear();
  for (const uint32_t cluster : order) clusters_.push_back(sums[cluster].cluster(calorimeter_.phi[firsts_[cluster]]));
  return clusters_;
}

}  // namespace blau::inline atlas
