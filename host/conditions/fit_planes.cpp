#include "host/conditions/fit_planes.hpp"

#include "host/conditions/least_squares.hpp"
#include "host/conditions/transport.hpp"

namespace blau {
namespace {

// The geometry files hold no material. These amounts follow Blau's simulation, in effective radiation lengths.

struct PlacedMaterial {
  float z;
  RingOfMaterial material;
};

constexpr std::array<PlacedMaterial, FitModel::first_ut> before_ut{{
    {350 * mm, {0.035F, 40 * mm, 100 * mm}},  // The VELO's foil and frames, outside the sensors.
    {550 * mm, {0.03F, 40 * mm, 100 * mm}},
    {800 * mm, {0.065F, 10 * mm}},           // Its exit window.
    {1100 * mm, {0.045F, 27.5F * mm}},       // RICH1's entrance and gas, around the beam pipe.
    {1900 * mm, {0.025F, 47.5F * mm}},       // Its mirrors and exit.
    {2270 * mm, {0.02F, 25 * mm, 57 * mm}},  // Where the beam pipe narrows.
}};
constexpr RingOfMaterial ut_layer{0.011F}, scifi_layer{0.012F};
constexpr float air_in_magnet = 0.028F;
/// The beam pipe's flanges and bellows, which only the flattest tracks meet. Each goes to the plane nearest to it.
constexpr std::array<PlacedMaterial, 2> flanges{
    {{2925 * mm, {2.2F, 30 * mm, 41 * mm}}, {7000 * mm, {1.84F, 70 * mm, 94 * mm}}}};

/// The grids widen with z from this point, as the acceptance does.
constexpr float grid_apex = -300 * mm;
constexpr float grid_x_slope = 0.45F, grid_y_slope = 0.3F;

void place_planes(const Geometry& geometry, FitModel& model) {
  auto* next = model.planes.begin();
  const auto add = [&](float z, const RingOfMaterial& material, float dxdy = 0, float dzdy = 0) {
    FitPlane& plane = *next++;
    plane.z = z;
    plane.cells_per_x = 0.5F * FitPlane::cells / (grid_x_slope * (z - grid_apex));
    plane.cells_per_y = 0.5F * FitPlane::cells / (grid_y_slope * (z - grid_apex));
    plane.dxdy = dxdy;
    plane.dzdy = dzdy;
    plane.material = material;
  };
  const UtGeometry& ut = geometry.ut;
  const SciFiGeometry& scifi = geometry.scifi;
  for (const auto& [z, material] : before_ut) add(z, material);
  for (uint32_t layer = 0; layer < UtGeometry::layer_count; ++layer) {
    add(ut.layer_z[layer], ut_layer, ut.layer_dxdy[layer]);
  }
  constexpr uint32_t in_magnet = FitModel::first_scifi - FitModel::first_magnet;
  const float spacing = (scifi.layer_z.front() - ut.layer_z.back()) / (in_magnet + 1);
  for (uint32_t place = 1; place <= in_magnet; ++place) {
    const float z = ut.layer_z.back() + static_cast<float>(place) * spacing;
    RingOfMaterial material{air_in_magnet / (in_magnet - flanges.size())};
    for (const PlacedMaterial& flange : flanges) {
      if (abs(flange.z - z) < spacing / 2) material = flange.material;
    }
    add(z, material);
  }
  for (uint32_t layer = 0; layer < SciFiGeometry::layer_count; ++layer) {
    add(scifi.layer_z[layer], scifi_layer, scifi.layer_dxdy[layer], scifi.layer_dzdy[layer]);
  }
}

/// Integrates the field from one plane to the next, along the lines that join their nodes.
void share_field(const FieldMap& field, FitPlane& before, FitPlane& after) {
  constexpr float longest_step = 60 * mm;
  const float gap = after.z - before.z;
  const int32_t steps = 1 + to_int(abs(gap) / longest_step);
  const auto kick_per_tesla = static_cast<float>(curvature_per_tesla * gap / steps);
  const auto from_middle = [](uint32_t node) { return 2.F * static_cast<float>(node) / FitPlane::cells - 1; };
  for (int32_t step = 0; step < steps; ++step) {
    const float part = (static_cast<float>(step) + 0.5F) / static_cast<float>(steps), z = before.z + part * gap;
    for (uint32_t node = 0; node < before.grid.size(); ++node) {
      const FieldVector b = field.at(from_middle(node % FitPlane::nodes) * grid_x_slope * (z - grid_apex),
                                     from_middle(node / FitPlane::nodes) * grid_y_slope * (z - grid_apex), z);
      const Vector3 kick = kick_per_tesla * Vector3{b.x, b.y, b.z};
      before.grid[node].kick = before.grid[node].kick + (1 - part) * kick;
      after.grid[node].kick = after.grid[node].kick + part * kick;
    }
  }
}

/// From a stiff track along the beam, over the length of the VELO.
VeloBend fit_velo_bend(const FieldMap& field) {
  constexpr double first_z = -300 * mm, step = 50 * mm, q_over_p = 1 / (100 * GeV);
  constexpr Eigen::Index points = 22;
  Eigen::MatrixXd powers(points, 5), shifts(points, 1);
  Trajectory track{.z = first_z, .q_over_p = q_over_p};
  for (Eigen::Index point = 0; point < points; ++point) {
    const double z = track.z;
    powers.row(point) << 1, z, z * z, z * z * z, z * z * z * z;
    shifts(point) = track.x / q_over_p;
    track = propagate(field, track, z + step);
  }
  const Eigen::MatrixXd terms = least_squares(powers, shifts);
  return {{static_cast<float>(terms(2)), static_cast<float>(terms(3)), static_cast<float>(terms(4))}};
}

}  // namespace

std::shared_ptr<FitModel> make_fit_model(const Geometry& geometry) {
  auto model = std::make_shared<FitModel>();
  place_planes(geometry, *model);
  for (uint32_t plane = 1; plane < FitModel::plane_count; ++plane) {
    share_field(geometry.field, model->planes[plane - 1], model->planes[plane]);
  }
  model->velo_bend = fit_velo_bend(geometry.field);
  return model;
}

}  // namespace blau
