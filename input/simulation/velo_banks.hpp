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

uint32_t lhcb_id(const RetinaCluster& cluster);

/// Adds the 208 super-pixel banks of version 2. Pixels may come in any order, and more than once.
void add_velo_pixel_banks(EventBuilder& event, std::span<const VeloPixel> pixels);

/// Adds the 208 Retina banks of version 3. Clusters may come in any order.
void add_velo_cluster_banks(EventBuilder& event, std::span<const RetinaCluster> clusters);

}  // namespace blau::simulated
