#include "input/simulation/velo_banks.hpp"

#include "device/velo/velo_geometry.hpp"
#include "input/simulation/sort_by_key.hpp"

namespace blau::simulated {
namespace {

struct Word {
  uint32_t sensor, value;
};

/// The words are in order of sensor.
void add_banks(EventBuilder& event, BankType type, uint8_t version, const std::vector<Word>& words) {
  std::vector<uint32_t> bank;
  auto next = words.begin();
  for (uint16_t sensor = 0; sensor < VeloGeometry::sensor_count; ++sensor) {
    bank = {0};
    for (; next != words.end() && next->sensor == sensor; ++next) bank.push_back(next->value);
    bank.front() = bank.size() - 1;
    event.add(type, version, sensor, bank);
  }
}

}  // namespace

uint32_t lhcb_id(const RetinaCluster& cluster) {
  return VeloGeometry::lhcb_id(cluster.sensor, cluster.column_quarters / 4, cluster.row_quarters / 4) |
         (cluster.column_quarters % 4 != 0 ? VeloGeometry::column_fraction_bit : 0) |
         (cluster.row_quarters % 4 != 0 ? VeloGeometry::row_fraction_bit : 0);
}

void add_velo_pixel_banks(EventBuilder& event, std::span<const VeloPixel> pixels) {
  std::vector<Word> words;
  words.reserve(pixels.size());
  for (const VeloPixel& pixel : pixels) {
    const uint32_t mask = 1U << (4 * (pixel.column % 2) + pixel.row % 4);
    words.push_back({pixel.sensor, pixel.column / 2 << 14 | pixel.row / 4 << 8 | mask});
  }
  // One word is left for each block of 2 by 4 pixels.
  const auto block_of = [](const Word& word) { return word.sensor << 15 | word.value >> 8; };
  sort_by_key(words, block_of);
  std::vector<Word> blocks;
  for (const Word& word : words) {
    if (blocks.empty() || block_of(blocks.back()) != block_of(word)) blocks.push_back(word);
    blocks.back().value |= word.value;
  }
  add_banks(event, BankType::velo_pixels, 2, blocks);
}

void add_velo_cluster_banks(EventBuilder& event, std::span<const RetinaCluster> clusters) {
  // Without these flags a cluster at pixel (0, 0) would be the word 0, which is filler.
  constexpr uint32_t whole_and_isolated = 3U << 29;
  std::vector<Word> words;
  words.reserve(clusters.size());
  for (const RetinaCluster& cluster : clusters) {
    const uint32_t second_of_pair = cluster.sensor % 2;
    words.push_back({cluster.sensor,
                     whole_and_isolated | second_of_pair << 22 | cluster.column_quarters << 10 | cluster.row_quarters});
  }
  sort_by_key(words, [](const Word& word) { return word.sensor; });
  add_banks(event, BankType::velo_clusters, 3, words);
}

}  // namespace blau::simulated
