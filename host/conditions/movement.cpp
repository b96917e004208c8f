#include "host/conditions/movement.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace blau {
namespace {

constexpr uint32_t mats_per_module = 4, quarters_per_layer = 4, quarters_per_station = 16;
constexpr uint32_t mats_per_quarter = SciFiGeometry::mat_count / (quarters_per_layer * SciFiGeometry::layer_count);

/// The quarters of the first two stations have five modules, and those of the last have six.
constexpr uint32_t narrow_quarters = 2 * quarters_per_station, in_narrow_quarter = 5, in_wide_quarter = 6;
constexpr uint32_t in_narrow_quarters = narrow_quarters * in_narrow_quarter;

/// Quarters are numbered through the whole detector, and a quarter's modules outwards.
struct ModulePlace {
  uint32_t quarter, module;
};

ModulePlace place_of(uint32_t part) {
  const uint32_t number = part - scifi_modules.first;
  if (number < in_narrow_quarters) return {number / in_narrow_quarter, number % in_narrow_quarter};
  const uint32_t beyond = number - in_narrow_quarters;
  return {narrow_quarters + beyond / in_wide_quarter, beyond % in_wide_quarter};
}

Triple cross(const Triple& a, const Triple& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

}  // namespace

/// Cayley's formula is an exact rotation without a sine, so every machine writes the same files.
Triple Movement::turned(const Triple& direction) const {
  const Triple axis{amounts[about_x], amounts[about_y], amounts[about_z]};
  const Triple once = cross(axis, direction), twice = cross(axis, once);
  const double scale = 1 / (1 + (square(axis[0]) + square(axis[1]) + square(axis[2])) / 4);
  Triple result = direction;
  for (size_t k = 0; k < result.size(); ++k) result[k] += scale * (once[k] + twice[k] / 2);
  return result;
}

Triple Movement::moved(const Triple& point, const Triple& pivot) const {
  Triple result = turned({point[0] - pivot[0], point[1] - pivot[1], point[2] - pivot[2]});
  for (size_t k = 0; k < result.size(); ++k) result[k] += pivot[k] + amounts[k];
  return result;
}

const PartKind& kind_of(uint32_t part) {
  return *std::ranges::find_if(part_kinds, [&](const PartKind& kind) { return kind.contains(part); });
}

std::string part_name(uint32_t part) {
  if (velo_halves.contains(part)) return part == velo_halves.first ? "C" : "A";
  if (!scifi_modules.contains(part)) return std::to_string(part - kind_of(part).first);
  const auto [quarter, module] = place_of(part);
  return fmt::format("T{}L{}Q{}M{}", quarter / quarters_per_station + 1,
                     quarter % quarters_per_station / quarters_per_layer, quarter % quarters_per_layer, module);
}

std::optional<uint32_t> part_of_mat(uint32_t mat) {
  const uint32_t quarter = mat / mats_per_quarter, module = mat % mats_per_quarter / mats_per_module;
  const uint32_t narrow_before = min(quarter, narrow_quarters);
  if (module >= (quarter < narrow_quarters ? in_narrow_quarter : in_wide_quarter)) return std::nullopt;
  return scifi_modules.first + narrow_before * in_narrow_quarter + (quarter - narrow_before) * in_wide_quarter + module;
}

uint32_t scifi_station_of(uint32_t part) { return place_of(part).quarter / quarters_per_station; }
uint32_t scifi_half_of(uint32_t part) { return place_of(part).quarter % quarters_per_layer / 2; }

Triple pivot_of(const Geometry& geometry, uint32_t part) {
  if (velo_halves.contains(part)) return {};
  if (velo_modules.contains(part)) return {0, 0, geometry.velo.module_z[part - velo_modules.first]};
  if (ut_layers.contains(part)) return {0, 0, geometry.ut.layer_z[part - ut_layers.first]};
  const auto [quarter, module] = place_of(part);
  const uint32_t middle_mat = quarter * mats_per_quarter + module * mats_per_module + mats_per_module / 2;
  const SciFiDie die = geometry.scifi.dies[middle_mat * SciFiGeometry::cells_per_mat / SciFiGeometry::cells_per_die];
  return {die.x0, 0, die.z0};
}

}  // namespace blau
