#pragma once

#include "stream/table.hpp"

namespace blau {

struct UtHit {
  uint32_t id;
};

struct UtHits : Table<UtHit> {
  static constexpr TableInfo info{.name = "ut_hits", .typical_rows = 2500, .max_rows = 60000};
};

}  // namespace blau
