#include "packets.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace blau {
namespace {

constexpr uint32_t rich_source = 0x1C, header_words = 2;

uint32_t words_of_event(uint32_t header) { return bit_field(header, 0, 16) / 4; }

uint32_t hit_word(const SimulatedHit& hit, uint32_t time_stamp) {
  const uint32_t time = time_stamp * rich_counts_per_clock + std::lround(hit.time / rich_ns_per_count);
  // The channel's five bits lie below the TDC's two, as they do in its number.
  return bit_field(time, 0, rich_time_bits) | hit.channel % rich_channels_per_fpga << 19 | rich_leading_edge << 28;
}

}  // namespace

bool RichPacket::read(std::span<const uint32_t> words, size_t bytes) {
  events.clear();
  if (bytes < 4 * header_words || bytes % 4 != 0 || bit_field(words[1], 0, 16) != bytes) return false;
  if (bit_field(words[0], 24, 8) != rich_source) return false;
  first_event = words[0] & event_number_mask;
  for (auto rest = words.first(bytes / 4).subspan(header_words); !rest.empty();) {
    const uint32_t size = words_of_event(rest[0]);
    if (rest[0] % 4 != 0 || size < header_words || size > rest.size()) return false;
    if (bit_field(rest[0], 16, 8) != (first_event + events.size()) % 256) return false;
    events.push_back(rest.subspan(1, size - 1));
    rest = rest.subspan(size);
  }
  return !events.empty() && events.size() == events_in(words);
}

std::vector<uint32_t> encode_fragment(const RichEvent& event, uint32_t time_stamp) {
  std::map<uint32_t, std::map<uint32_t, std::vector<uint32_t>>> boards;
  for (const SimulatedHit& hit : event.hits) {
    const uint32_t fpga = hit.channel % rich_channels_per_board / rich_channels_per_fpga;
    boards[hit.channel / rich_channels_per_board][fpga].push_back(hit_word(hit, time_stamp));
  }
  std::vector<uint32_t> words{time_stamp};
  for (const auto& [board, fpgas] : boards) {
    const size_t header = words.size();
    words.push_back(board << 16);
    for (const auto& [fpga, hits] : fpgas) {
      constexpr uint32_t one_frame = 1 | 1 << 8;
      words[header] |= 1 << fpga;
      words.push_back(one_frame | fpga << 16);
      words.push_back(bit_field(time_stamp, 0, 16) | (hits.size() + 1) << 16);
      words.insert(words.end(), hits.begin(), hits.end());
    }
  }
  return words;
}

std::vector<uint32_t> encode_packet(std::span<const std::vector<uint32_t>>& fragments) {
  std::vector<uint32_t> packet{rich_source << 24, 0};
  uint32_t events = 0;
  for (const std::vector<uint32_t>& fragment :
       fragments.first(std::min<size_t>(fragments.size(), max_events_in_packet))) {
    if (events > 0 && 4 * (packet.size() + 1 + fragment.size()) > usual_packet_bytes) break;
    packet.push_back(4 * (1 + fragment.size()));
    packet.insert(packet.end(), fragment.begin(), fragment.end());
    ++events;
  }
  packet[1] = 4 * packet.size() | events << 16;
  fragments = fragments.subspan(events);
  return packet;
}

void renumber_packet(std::span<uint32_t> packet, uint32_t first_event) {
  packet[0] = (first_event & event_number_mask) | rich_source << 24;
  for (size_t place = header_words; place < packet.size(); place += words_of_event(packet[place])) {
    packet[place] = bit_field(packet[place], 0, 16) | first_event++ % 256 << 16;
  }
}

uint32_t events_in(std::span<const uint32_t> packet) { return bit_field(packet[1], 16, 8); }

}  // namespace blau
