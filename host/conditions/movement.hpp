#pragma once

// The parts of the trackers that can move, and how far they have.

#include <array>
#include <optional>
#include <string>

#include "host/conditions/geometry.hpp"

namespace blau {

using Triple = std::array<double, 3>;

/// The ways in which a part can move: along an axis, in mm, and right-handedly about one, in radians.
enum Freedom : uint8_t { along_x, along_y, along_z, about_x, about_y, about_z, freedom_count };

/// As files name them. Both of their units are a thousandth of ours.
inline constexpr std::array<const char*, freedom_count> freedom_names{"x_um",    "y_um",    "z_um",
                                                                      "rx_mrad", "ry_mrad", "rz_mrad"};
inline constexpr double movement_file_unit = 1e-3;

/// A turn about the part's pivot, and then a shift.
struct Movement {
  std::array<double, freedom_count> amounts{};

  bool operator==(const Movement&) const = default;
  bool is_none() const { return *this == Movement{}; }

  Triple turned(const Triple& direction) const;
  Triple moved(const Triple& point, const Triple& pivot) const;
};

/// The parts of one kind, among the numbers that all parts have.
struct PartKind {
  const char* name;
  uint32_t first, count;

  constexpr uint32_t end() const { return first + count; }
  constexpr bool contains(uint32_t part) const { return part >= first && part < end(); }
};

/// The first half is C, at x < 0, with the even modules. A SciFi module is the four mats on one side of y = 0.
inline constexpr PartKind velo_halves{"velo_halves", 0, 2},
    velo_modules{"velo_modules", velo_halves.end(), VeloGeometry::module_count},
    ut_layers{"ut_layers", velo_modules.end(), UtGeometry::layer_count},
    scifi_modules{"scifi_modules", ut_layers.end(), 256};
inline constexpr std::array<PartKind, 4> part_kinds{velo_halves, velo_modules, ut_layers, scifi_modules};
inline constexpr uint32_t part_count = scifi_modules.end();

/// A VELO module makes its own movement first, and then that of its half.
using Movements = std::array<Movement, part_count>;

const PartKind& kind_of(uint32_t part);

/// Within its kind: "A" or "C", a number from 0, or LHCb's name for a SciFi module, such as "T1L0Q2M4".
std::string part_name(uint32_t part);

/// Nothing where LHCb has no module. Mats count as in SciFiGeometry.
std::optional<uint32_t> part_of_mat(uint32_t mat);

/// Of a SciFi module: its station, from 0, and its half, which is 0 below y = 0 and 1 above.
uint32_t scifi_station_of(uint32_t part);
uint32_t scifi_half_of(uint32_t part);

/// What a part turns about: the origin for a VELO half, the point of the z axis in a VELO module or UT layer, and the
/// middle of a SciFi module at y = 0.
Triple pivot_of(const Geometry& geometry, uint32_t part);

}  // namespace blau
