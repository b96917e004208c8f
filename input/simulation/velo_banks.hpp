#pragma once

#include <span>

#include "host/event/event_builder.hpp"

namespace blau::simulated {

struct VeloPixel {
  uint32_t sensor, column, row;
};

/// A cluster as the readout firmware reports it, with its centre in quarters of a pixel.
struct RetinaCluster {
  uint32_t sensor, column_quarters, row_quarters;
};

/// As a decoder makes it from a bank of that version.
uint32_t lhcb_id(const RetinaCluster& cluster, uint8_t version = 3);

/// Adds all the super-pixel banks, of version 2 to 4. Pixels may come in any order, and more than once.
void add_velo_pixel_banks(EventBuilder& event, std::span<const VeloPixel> pixels, uint8_t version = 2);

/// Adds all the Retina banks, of version 2 to 4. Clusters may come in any order.
void add_velo_cluster_banks(EventBuilder& event, std::span<const RetinaCluster> clusters, uint8_t version = 3);

}  // namespace blau::simulated
