#include "input/simulation/velo_banks.hpp"

#include "device/velo/velo_geometry.hpp"
#include "host/event/sources.hpp"
#include "input/simulation/sort_by_key.hpp"

namespace blau::simulated {
namespace {

struct Word {
  uint32_t sensor, value;
};

/// Version 4 has a bank for each pair of sensors, without a count.
void add_banks_of_pairs(EventBuilder& event, BankType type, const std::vector<Word>& words) {
  std::vector<uint32_t> bank;
  auto next = words.begin();
  for (uint32_t pair = 0; pair < VeloGeometry::sensor_count / 2; ++pair) {
    for (bank.clear(); next != words.end() && next->sensor / 2 == pair; ++next) bank.push_back(next->value);
    const uint32_t module = 2 * pair / VeloGeometry::sensors_per_module;
    event.add(type, 4, source_id(module % 2 == 1 ? System::velo_a : System::velo_c, pair), bank);
  }
}

/// The words are in order of sensor.
void add_banks(EventBuilder& event, BankType type, uint8_t version, const std::vector<Word>& words) {
  if (version == 4) return add_banks_of_pairs(event, type, words);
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

uint32_t lhcb_id(const RetinaCluster& cluster, uint8_t version) {
  const uint32_t pixel = VeloGeometry::lhcb_id(cluster.sensor, cluster.column_quarters / 4, cluster.row_quarters / 4);
  if (version == 2) return pixel;
  return pixel | (cluster.column_quarters % 4 != 0 ? VeloGeometry::column_fraction_bit : 0) |
         (cluster.row_quarters % 4 != 0 ? VeloGeometry::row_fraction_bit : 0);
}

void add_velo_pixel_banks(EventBuilder& event, std::span<const VeloPixel> pixels, uint8_t version) {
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
  if (version == 4) {
    for (Word& block : blocks) block.value |= block.sensor % 2 << 23;
  }
  add_banks(event, BankType::velo_pixels, version, blocks);
}

void add_velo_cluster_banks(EventBuilder& event, std::span<const RetinaCluster> clusters, uint8_t version) {
  // Without these flags a cluster at pixel (0, 0) would be the word 0, which is filler.
  constexpr uint32_t whole_and_isolated = 3U << 29;
  std::vector<Word> words;
  words.reserve(clusters.size());
  for (const RetinaCluster& cluster : clusters) {
    const uint32_t second_of_pair = cluster.sensor % 2;
    const uint32_t in_eighths = 2 * cluster.column_quarters << 11 | 2 * cluster.row_quarters;
    const uint32_t in_quarters = second_of_pair << 22 | cluster.column_quarters << 10 | cluster.row_quarters;
    words.push_back({cluster.sensor, whole_and_isolated | (version == 2 ? in_eighths : in_quarters)});
  }
  sort_by_key(words, [](const Word& word) { return word.sensor; });
  add_banks(event, BankType::velo_clusters, version, words);
}

}  // namespace blau::simulated
