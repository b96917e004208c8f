#include "input/simulation/ut_banks.hpp"

#include <algorithm>

#include "host/event/bytes.hpp"

namespace blau::simulated {
namespace {

uint32_t address(const UtCluster& cluster) { return cluster.lane << 11 | cluster.strip_quarters; }

std::vector<std::byte> encode_board(std::vector<UtCluster>& clusters) {
  constexpr uint32_t wide = 1U << 14, above_high_threshold = 1U << 15;
  std::stable_sort(clusters.begin(), clusters.end(),
                   [](const UtCluster& a, const UtCluster& b) { return address(a) < address(b); });
  std::vector<std::byte> payload;
  append_values(payload, static_cast<uint16_t>(clusters.size()), uint16_t{0});
  for (const UtCluster& cluster : clusters) {
    const uint32_t word = above_high_threshold | (cluster.strips >= 3 ? wide : 0) | address(cluster);
    append_values(payload, static_cast<uint16_t>(word));
  }
  payload.resize(round_up(payload.size(), 4));
  // No trigger reads the charges. They are written, all alike, so that the bank has its true length.
  constexpr std::byte neighbours{0}, charge{20}, last_strip{0x80};
  for (const UtCluster& cluster : clusters) {
    payload.push_back(neighbours);
    payload.insert(payload.end(), cluster.strips, charge);
    payload.back() |= last_strip;
  }
  return payload;
}

}  // namespace

void add_ut_banks(EventBuilder& event, const UtGeometry& geometry, std::span<const UtCluster> clusters) {
  std::array<std::vector<UtCluster>, UtGeometry::max_boards> boards;
  for (const UtCluster& cluster : clusters) boards.at(cluster.board).push_back(cluster);
  for (uint16_t board = 0; board < UtGeometry::max_boards; ++board) {
    const auto& lanes = geometry.lanes[board];
    if (std::none_of(lanes.begin(), lanes.end(), [](UtLane lane) { return lane.connected(); })) continue;
    event.add(BankType::ut, 3, board, encode_board(boards[board]));
  }
}

}  // namespace blau::simulated
