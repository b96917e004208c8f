#include "input/simulation/ut_banks.hpp"

#include <algorithm>

#include "host/event/bytes.hpp"
#include "host/event/sources.hpp"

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

/// Rows of 32 bytes, each with two words from every lane. The first row starts with the lanes' counts.
std::vector<std::byte> encode_strips(const std::vector<UtStrip>& strips) {
  constexpr size_t row_bytes = 32;
  std::vector<std::byte> payload(row_bytes);
  std::array<uint8_t, UtGeometry::lanes_per_board> counts{};
  for (const UtStrip& strip : strips) {
    const size_t place = counts.at(strip.lane)++, row = place / 2;
    payload.resize(std::max(payload.size(), (row + 1) * row_bytes));
    const auto word = static_cast<uint16_t>(strip.strip << 5 | strip.charge);
    std::memcpy(&payload[row * row_bytes + 28 - size_t{4} * strip.lane + 2 * (place % 2)], &word, sizeof word);
  }
  for (size_t lane = 0; lane < counts.size(); ++lane) payload[(lane + 4) % 8] = std::byte{counts[lane]};
  return payload;
}

/// Null if the board does not exist.
const UtSector* first_sector_of(const UtGeometry& geometry, uint32_t board) {
  const auto lane = std::ranges::find_if(geometry.lanes[board], &UtLane::connected);
  return lane == geometry.lanes[board].end() ? nullptr : &geometry.sectors[lane->sector];
}

}  // namespace

void add_ut_banks(EventBuilder& event, const UtGeometry& geometry, std::span<const UtCluster> clusters) {
  std::array<std::vector<UtCluster>, UtGeometry::max_boards> boards;
  for (const UtCluster& cluster : clusters) boards.at(cluster.board).push_back(cluster);
  for (uint16_t board = 0; board < UtGeometry::max_boards; ++board) {
    if (first_sector_of(geometry, board) != nullptr) event.add(BankType::ut, 3, board, encode_board(boards[board]));
  }
}

void add_ut_strip_banks(EventBuilder& event, const UtGeometry& geometry, std::span<const UtStrip> strips) {
  std::array<std::vector<UtStrip>, UtGeometry::max_boards> boards;
  for (const UtStrip& strip : strips) boards.at(strip.board).push_back(strip);
  for (uint32_t board = 0; board < UtGeometry::max_boards; ++board) {
    const UtSector* sector = first_sector_of(geometry, board);
    if (sector == nullptr) continue;
    const bool is_on_side_a = sector->segment(UtGeometry::strips_per_sector / 2.F).x0 > 0;
    const uint16_t source = source_id(is_on_side_a ? System::ut_a : System::ut_c, board % 2 << 10 | (board / 2 + 1));
    event.add(BankType::ut, 4, source, encode_strips(boards[board]));
  }
}

}  // namespace blau::simulated
