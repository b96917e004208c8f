#include "packing.hpp"

#include <algorithm>

#include "algorithms/calorimeter.hpp"
#include "algorithms/space_points.hpp"

namespace blau::inline atlas {

std::vector<uint32_t> pack_hit_stream(std::vector<Channel> channels) {
  std::sort(channels.begin(), channels.end());
  channels.erase(std::unique(channels.begin(), channels.end()), channels.end());
  std::vector<uint32_t> words{StreamWord::header};
  for (size_t index = 0; index < channels.size(); ++index) {
    const Channel channel = channels[index];
    const bool starts_module = index == 0 || module_of(channels[index - 1]) != module_of(channel);
    if (starts_module) words.push_back(StreamWord::module_flag | module_of(channel));
    const bool follows = !starts_module && row_of(channel) != 0 && channels[index - 1] + 1 == channel;
    if (follows && StreamWord{words.back()}.length() < StreamWord::longest_run) {
      words.back() += 1 << 20;
    } else {
      words.push_back(channel_at(0, column_of(channel), row_of(channel)));
    }
  }
  return words;
}

std::vector<uint32_t> pack_cells(const std::vector<float>& energies) {
  std::vector<uint32_t> words{RawCells::header};
  for (const float energy : energies) words.push_back(bit_cast<uint32_t>(energy));
  return words;
}

std::vector<uint32_t> pack_space_points(const std::vector<Position>& points) {
  std::vector<uint32_t> words{RawSpacePoints::header};
  for (const Position& point : points) {
    for (const float value : {point.x, point.y, point.z}) words.push_back(bit_cast<uint32_t>(value));
  }
  return words;
}

}  // namespace blau::inline atlas
