#include "input/simulation/scifi_banks.hpp"

#include <algorithm>

#include "input/simulation/sort_by_key.hpp"

namespace blau::simulated {
namespace {

constexpr uint32_t piece_width = SciFiCluster::widest_in_one_word;

/// A wide cluster is cut into pieces from its first cell on. This many cells come before the last piece.
uint32_t before_last_piece(const SciFiCluster& cluster) { return (cluster.width - 1) / piece_width * piece_width; }

/// In half cells from the centre of the cluster's first cell.
uint32_t centre_of_last_piece(const SciFiCluster& cluster) { return before_last_piece(cluster) + cluster.width - 1; }

void append_words(std::vector<uint16_t>& words, uint32_t link, const SciFiCluster& cluster, uint32_t version) {
  const auto append = [&](uint32_t half_cells, uint32_t large) {
    const uint32_t place = 2 * (cluster.first_channel % SciFiGeometry::cells_per_link) + half_cells;
    words.push_back(static_cast<uint16_t>(link << 9 | place << 1 | large));
  };
  if (cluster.width <= piece_width) return append(cluster.centre, 0);
  if (version > 4) {
    append(version == 7 ? piece_width - 2 : piece_width - 1, 1);
    return append(version == 5 ? centre_of_last_piece(cluster) : 2 * (cluster.width - 1), 1);
  }
  // Version 4 has no pairs, so each hit has a word.
  if (cluster.width <= 2 * piece_width) return append(cluster.width - 1, 1);
  for (uint32_t start = 0; start < before_last_piece(cluster); start += piece_width) {
    append(2 * start + piece_width - 1, 1);
  }
  append(centre_of_last_piece(cluster), 1);
}

struct Input {
  uint8_t bank = SciFiGeometry::unknown_bank;
  uint8_t link = 0;
};

uint32_t photodetector_of(uint32_t channel) {
  return (channel - SciFiGeometry::first_channel) / SciFiGeometry::cells_per_link;
}

/// By photodetector. In the older cabling a bank's spare links name those of the next bank, so the lowest link counts.
std::vector<Input> find_inputs(const SciFiGeometry& geometry) {
  std::vector<Input> inputs(SciFiGeometry::channel_count / SciFiGeometry::cells_per_link);
  for (int link = SciFiGeometry::links_per_bank - 1; link >= 0; --link) {
    for (uint8_t bank = 0; bank < SciFiGeometry::max_banks; ++bank) {
      const uint32_t first = geometry.links[bank][link];
      if (first != 0) inputs[photodetector_of(first)] = {bank, static_cast<uint8_t>(link)};
    }
  }
  return inputs;
}

}  // namespace

void decode_channels(const SciFiCluster& cluster, uint32_t bank_version, std::vector<uint32_t>& channels) {
  channels.clear();
  const uint32_t first = cluster.first_channel;
  if (cluster.width <= piece_width) return channels.push_back(first + cluster.centre / 2);
  if (cluster.width <= 2 * piece_width) return channels.push_back(first + (cluster.width - 1) / 2);
  // Version 5 gives no hit for the first piece.
  for (uint32_t start = bank_version == 5 ? piece_width : 0; start < before_last_piece(cluster); start += piece_width) {
    channels.push_back(first + start + 1);
  }
  channels.push_back(first + centre_of_last_piece(cluster) / 2);
}

void add_scifi_banks(EventBuilder& event, const SciFiGeometry& geometry, std::span<const SciFiCluster> clusters,
                     uint8_t version) {
  const std::vector<Input> inputs = find_inputs(geometry);
  const auto input_of = [&](const SciFiCluster& cluster) { return inputs.at(photodetector_of(cluster.first_channel)); };
  std::vector<SciFiCluster> sorted(clusters.begin(), clusters.end());
  sort_by_key(sorted, [&](const SciFiCluster& cluster) {
    const Input input = input_of(cluster);
    return uint32_t{input.bank} << 12 | uint32_t{input.link} << 7 |
           cluster.first_channel % SciFiGeometry::cells_per_link;
  });

  std::vector<uint16_t> words;
  for (uint32_t source = 0; source < geometry.bank_of_source.size(); ++source) {
    if (geometry.bank_of_source[source] == SciFiGeometry::unknown_bank) continue;
    const auto bank = std::ranges::equal_range(sorted, geometry.bank_of_source[source], {},
                                               [&](const SciFiCluster& cluster) { return input_of(cluster).bank; });
    words = {0, 0};  // The header.
    for (const SciFiCluster& cluster : bank) append_words(words, input_of(cluster).link, cluster, version);
    if (words.size() % 2 != 0) words.push_back(0);
    event.add(BankType::scifi, version, source, std::as_bytes(std::span(words)));
  }
}

}  // namespace blau::simulated
