#include "input/simulation/muon_banks.hpp"

#include <algorithm>
#include <map>

#include "host/event/sources.hpp"

namespace blau::simulated {
namespace {

/// By channel.
using Times = std::map<uint32_t, uint32_t>;

void add_version_2(EventBuilder& event, const Times& times, double trigger_pads_per_channel) {
  constexpr uint32_t groups = 4, addresses = MuonGeometry::addresses_per_board;
  for (uint16_t board = 0; board < MuonGeometry::board_count; ++board) {
    const auto channels =
        std::distance(times.lower_bound(board * addresses), times.lower_bound((board + 1) * addresses));
    const auto pads = static_cast<uint16_t>(trigger_pads_per_channel * static_cast<double>(channels));
    std::vector<uint16_t> words((pads + 3) / 2 * 2);
    words[0] = pads;
    for (uint32_t group = 0; group < groups; ++group) {
      const uint32_t first = board * addresses + group * addresses / groups;
      const auto begin = times.lower_bound(first), end = times.lower_bound(first + addresses / groups);
      words.push_back(static_cast<uint16_t>(std::distance(begin, end)));
      for (auto hit = begin; hit != end; ++hit) words.push_back(hit->second << 12 | hit->first % addresses);
    }
    if (words.size() % 2 != 0) words.push_back(0);
    event.add(BankType::muon, 2, board, std::as_bytes(std::span(words)));
  }
}

/// A block is made of nibbles: its length, a map of the channels that fired, and the times of the first twelve.
void append_link(std::vector<std::byte>& payload, uint32_t first_channel, const Times& times) {
  constexpr size_t map_nibbles = MuonGeometry::channels_per_link / 4, most_times = 12;
  const auto begin = times.lower_bound(first_channel);
  const auto end = times.lower_bound(first_channel + MuonGeometry::channels_per_link);
  std::vector<uint32_t> nibbles(begin == end ? 1 : 1 + map_nibbles);
  for (auto hit = begin; hit != end; ++hit) {
    const uint32_t bit = hit->first - first_channel;
    nibbles[map_nibbles - bit / 4] |= 1U << bit % 4;
    if (nibbles.size() < 1 + map_nibbles + most_times) nibbles.push_back(hit->second);
  }
  if (nibbles.size() % 2 != 0) nibbles.push_back(0);
  nibbles.front() = nibbles.size() / 2 - 1;
  for (size_t k = 0; k < nibbles.size(); k += 2) payload.push_back(std::byte(nibbles[k] << 4 | nibbles[k + 1]));
}

void add_version_3(EventBuilder& event, const MuonGeometry& geometry, const Times& times) {
  for (uint32_t half_board = 0; half_board < MuonGeometry::half_board_count; ++half_board) {
    if (geometry.active_links[half_board] == 0) continue;
    const uint32_t first = half_board * MuonGeometry::links_per_half_board * MuonGeometry::channels_per_link;
    std::vector<std::byte> payload{std::byte{0}};  // No flags: every active link follows.
    for (uint32_t link = 0; link < geometry.active_links[half_board]; ++link) {
      append_link(payload, first + link * MuonGeometry::channels_per_link, times);
    }
    const System side = geometry.cabling[first].quarter() < 2 ? System::muon_a : System::muon_c;
    event.add(BankType::muon, 3, source_id(side, half_board), payload);
  }
}

}  // namespace

void add_muon_banks(EventBuilder& event, const MuonGeometry& geometry, std::span<const MuonSignal> signals,
                    double trigger_pads_per_channel) {
  Times times;
  for (const MuonSignal& signal : signals) {
    uint32_t& time = times.try_emplace(signal.channel, signal.time).first->second;
    time = min(time, signal.time);
  }
  if (geometry.bank_version == 2) {
    add_version_2(event, times, trigger_pads_per_channel);
  } else {
    add_version_3(event, geometry, times);
  }
}

}  // namespace blau::simulated
