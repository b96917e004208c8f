#pragma once

#include "device/event/odin.hpp"
#include "stream/table.hpp"

namespace blau {

struct EventHeader {
  /// All zeros unless `has_odin`.
  Odin odin;
  bool has_odin;
};

/// One row for every event, stopped ones included.
struct EventHeaders : Table<EventHeader> {
  static constexpr TableInfo info{.name = "event_headers"};
};

}  // namespace blau
