#include "input/simulation/velo_banks.hpp"

#include <algorithm>

#include "device/velo/velo_geometry.hpp"

namespace blau::simulated {
namespace {

using SensorWords = std::array<std::vector<uint32_t>, VeloGeometry::sensor_count>;

void add_banks(EventBuilder& event, BankType type, uint8_t version, SensorWords& sensors) {
  for (uint16_t sensor = 0; sensor < VeloGeometry::sensor_count; ++sensor) {
    std::vector<uint32_t>& words = sensors[sensor];
    words.insert(words.begin(), static_cast<uint32_t>(words.size()));
    event.add(type, version, sensor, words);
  }
}

/// Leaves one word for each block of 2 by 4 pixels.
void join_masks(std::vector<uint32_t>& words) {
  std::sort(words.begin(), words.end());
  size_t kept = 0;
  for (const uint32_t word : words) {
    if (kept > 0 && words[kept - 1] >> 8 == word >> 8) {
      words[kept - 1] |= word;
    } else {
      words[kept++] = word;
    }
  }
  words.resize(kept);
}

}  // namespace

uint32_t lhcb_id(const RetinaCluster& cluster) {
  return VeloGeometry::lhcb_id(cluster.sensor, cluster.column_quarters / 4, cluster.row_quarters / 4) |
         (cluster.column_quarters % 4 != 0 ? VeloGeometry::column_fraction_bit : 0) |
         (cluster.row_quarters % 4 != 0 ? VeloGeometry::row_fraction_bit : 0);
}

void add_velo_pixel_banks(EventBuilder& event, std::span<const VeloPixel> pixels) {
  SensorWords sensors;
  for (const VeloPixel& pixel : pixels) {
    const uint32_t mask = 1U << (4 * (pixel.column % 2) + pixel.row % 4);
    sensors.at(pixel.sensor).push_back(pixel.column / 2 << 14 | pixel.row / 4 << 8 | mask);
  }
  for (std::vector<uint32_t>& words : sensors) join_masks(words);
  add_banks(event, BankType::velo_pixels, 2, sensors);
}

void add_velo_cluster_banks(EventBuilder& event, std::span<const RetinaCluster> clusters) {
  // Without these flags a cluster at pixel (0, 0) would be the word 0, which is filler.
  constexpr uint32_t whole_and_isolated = 3U << 29;
  SensorWords sensors;
  for (const RetinaCluster& cluster : clusters) {
    const uint32_t second_of_pair = cluster.sensor % 2;
    sensors.at(cluster.sensor)
        .push_back(whole_and_isolated | second_of_pair << 22 | cluster.column_quarters << 10 | cluster.row_quarters);
  }
  add_banks(event, BankType::velo_clusters, 3, sensors);
}

}  // namespace blau::simulated
