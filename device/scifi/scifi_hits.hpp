#pragma once

#include "stream/table.hpp"

namespace blau {

struct SciFiHit {
  uint32_t id;
};

struct SciFiHits : Table<SciFiHit> {
  static constexpr TableInfo info{.name = "scifi_hits", .typical_rows = 7000, .max_rows = 60000};
};

}  // namespace blau
