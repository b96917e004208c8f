#pragma once

#include "device/scifi/scifi_hits.hpp"
#include "host/conditions/geometry.hpp"

namespace blau {

/// Puts the SciFi's dies in order of x.
std::shared_ptr<SciFiBins> make_scifi_bins(const Geometry& geometry);

}  // namespace blau
