// Radiation lengths follow from the scattering of tracks in LHCb's own simulation. Interaction lengths, knock-on
// electrons and the fittings of the beam pipe are set so that secondary particles are born where they are there.

#include "input/simulation/material.hpp"

#include <algorithm>

#include "device/event/units.hpp"

namespace blau::simulated {
namespace {

using Kind = Plane::Kind;

/// With its share of the foil.
constexpr Material velo_sensor{0.0135, 0.0045, 0.02};
constexpr Material ut_layer{0.011, 0.0085, 0.075};
constexpr Material scifi_layer{0.012, 0.0045, 0.034};
/// One per cent of a radiation length of each.
constexpr Material aluminium{0.01, 0.002, 0.02}, beryllium{0.01, 0.01, 0}, air{0.01, 0.005, 0};
constexpr Material fittings{0.01, 0.0013, 0}, rich{0.01, 0.0085, 0.05};

constexpr double foil_radius = 3.5 * mm;
const std::array<PipeSection, 4> pipe{{{800 * mm, foil_radius, 0, 0.55 * aluminium, 1},
                                       {2270 * mm, 0, 0.025, 0.28 * beryllium, 100},
                                       {2500 * mm, 25 * mm, 0, 0.28 * beryllium, 100},
                                       {infinity, 0, 0.01, 0.33 * beryllium, 100}}};

std::vector<Plane> passive_planes() {
  std::vector<Plane> planes{// The VELO's foil and frames where they lie outside the sensors, and its exit window.
                            {350 * mm, Kind::passive, 3.5 * aluminium, 40 * mm, 100 * mm},
                            {550 * mm, Kind::passive, 3 * aluminium, 40 * mm, 100 * mm},
                            {775 * mm, Kind::passive, 3 * aluminium, 4 * mm, 12 * mm},
                            {800 * mm, Kind::passive, 6.5 * aluminium, 12 * mm},
                            // The pipe narrows before the UT.
                            {2270 * mm, Kind::passive, 2 * beryllium, 25 * mm, 57 * mm}};
  for (const PipeSection& section : pipe) {
    if (section.z_end < infinity) planes.push_back({section.z_end, Kind::waypoint, {}, 0, 100 * mm});
  }
  // Flanges and bellows stand at both ends of the magnet, and are thick enough for showers.
  for (const double z : {2750 * mm, 2850 * mm, 3000 * mm, 3100 * mm}) {
    planes.push_back({z, Kind::passive, 55 * fittings, 0.01 * z, 0.0134 * z});
  }
  for (const double z : {6900 * mm, 6950 * mm, 7050 * mm, 7100 * mm}) {
    planes.push_back({z, Kind::passive, 46 * fittings, 0.01 * z, 0.0134 * z});
  }
  // RICH1: its entrance and gas, and then its mirrors and exit.
  planes.push_back({1100 * mm, Kind::passive, 4.5 * rich, 0.025 * 1100 * mm});
  planes.push_back({1900 * mm, Kind::passive, 2.5 * rich, 0.025 * 1900 * mm});
  // The air in the magnet.
  for (const double z : {3480 * mm, 4240 * mm, 5000 * mm, 5760 * mm, 6520 * mm, 7450 * mm}) {
    planes.push_back({z, Kind::passive, 0.46 * air, 0.01 * z});
  }
  for (const double z : {3100 * mm, 3860 * mm, 4620 * mm, 5380 * mm, 6140 * mm, 6950 * mm})
    planes.push_back({z, Kind::waypoint});
  // RICH2.
  planes.push_back({10900 * mm, Kind::passive, {0.15, 0.04, 0}, 0.012 * 10900 * mm});
  return planes;
}

/// Its bounds are those of its sensors' corners, with room for the tracks' slopes.
Plane velo_module(const VeloGeometry& velo, uint32_t module) {
  constexpr double margin = 1.5 * mm;
  Plane plane{velo.module_z[module], Kind::velo, velo_sensor, foil_radius, 0, module, infinity, -infinity};
  for (uint32_t k = 0; k < VeloGeometry::sensors_per_module; ++k) {
    for (const uint32_t column : {0U, VeloGeometry::column_count - 1}) {
      for (const float row : {0.F, VeloGeometry::row_count - 1.F}) {
        const VeloPoint corner = velo.position(module * VeloGeometry::sensors_per_module + k, column, 0, row);
        plane.outer_radius = max(plane.outer_radius, transverse({corner.x, corner.y}) + margin);
        plane.lowest_x = min(plane.lowest_x, corner.x - margin);
        plane.highest_x = max(plane.highest_x, corner.x + margin);
      }
    }
  }
  return plane;
}

}  // namespace

std::vector<Plane> make_planes(const Geometry& geometry) {
  std::vector<Plane> planes = passive_planes();
  for (uint32_t module = 0; module < VeloGeometry::module_count; ++module) {
    if (bit_field(geometry.velo.absent_module_pairs, module / 2, 1) != 0) continue;
    planes.push_back(velo_module(geometry.velo, module));
  }
  for (uint32_t layer = 0; layer < UtGeometry::layer_count; ++layer) {
    planes.push_back({geometry.ut.layer_z[layer], Kind::ut, ut_layer, 27 * mm, 1200 * mm, layer});
  }
  for (uint32_t layer = 0; layer < SciFiGeometry::layer_count; ++layer) {
    planes.push_back({geometry.scifi.layer_z[layer], Kind::scifi, scifi_layer, 100 * mm, 4100 * mm, layer});
  }
  const auto& station_z = geometry.muon.station_z;
  planes.push_back({geometry.ecal.exists() ? geometry.ecal.front.z0 : station_z[0] - 2670 * mm, Kind::ecal});
  planes.push_back({station_z[0] - 1600 * mm, Kind::hcal, {100}});
  for (uint32_t station = 0; station < MuonGeometry::station_count; ++station) {
    if (station > 0) planes.push_back({(station_z[station - 1] + station_z[station]) / 2, Kind::iron, {45}});
    planes.push_back({station_z[station], Kind::muon, {}, 0, infinity, station});
  }
  std::stable_sort(planes.begin(), planes.end(), [](const Plane& a, const Plane& b) { return a.z < b.z; });
  return planes;
}

const PipeSection& pipe_at(double z) {
  for (const PipeSection& section : pipe) {
    if (z < section.z_end) return section;
  }
  return pipe.back();
}

}  // namespace blau::simulated
