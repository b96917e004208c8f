#pragma once

#include "device/tracking/ut_tracking_tables.hpp"
#include "host/conditions/geometry.hpp"

namespace blau {

std::shared_ptr<UtTrackingTables> make_ut_tracking_tables(const Geometry& geometry);

}  // namespace blau
