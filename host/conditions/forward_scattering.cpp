// Whatever we measure of a track changes in proportion to each small kink on its way. So two measurements have a
// covariance that is a sum over the material, and that says both how wide a search must be and how to use the UT.

#include "host/conditions/forward_scattering.hpp"

#include <functional>
#include <vector>

#include "device/event/units.hpp"

namespace blau {
namespace {

constexpr double velo_slope_error = 0.15e-3;
constexpr double velo_centre = 300 * mm;
constexpr float ut_x_error = 50 * um;
constexpr float ut_y_error = 0.4F * mm;
constexpr float scifi_hit_error = 110 * um;
constexpr double scifi_layer_thickness = 0.012;

/// How much a measurement changes with a kink of 1 rad at a given z.
using Response = std::function<double(double)>;

Response position_at(double z) {
  return [z](double kink) { return max(z - kink, 0.); };
}

/// first + factor * second.
Response plus(const Response& first, double factor, const Response& second) {
  return [=](double kink) { return first(kink) + factor * second(kink); };
}

class Scattering {
public:
  explicit Scattering(const ForwardModel& model) : material_(material_of(model)) {}

  Spread covariance(const Response& first, const Response& second) const {
    double sum = 0;
    for (const Scatterer& scatterer : material_) sum += scatterer.thickness * first(scatterer.z) * second(scatterer.z);
    return {static_cast<float>(square(scattering_constant) * sum),
            static_cast<float>(square(velo_slope_error) * first(velo_centre) * second(velo_centre))};
  }

  /// The best guess of `wanted` is this times `known`.
  float regression(const Response& wanted, const Response& known) const {
    return covariance(wanted, known).at_unit_momentum / covariance(known, known).at_unit_momentum;
  }

private:
  std::vector<Scatterer> material_;
};

Spread widened(Spread spread, double constant) {
  return {spread.at_unit_momentum, spread.constant + static_cast<float>(constant)};
}

void add_crossing(const ForwardModel& model, bool has_ut, MagnetCrossing& crossing) {
  const Scattering scattering(model);
  // The fit in the SciFi is close to a parabola through the three stations.
  const double gap = (model.layers[9].dz + model.layers[10].dz) / 2;
  const Response before = position_at(model.scifi_z - gap), after = position_at(model.scifi_z + gap);
  const Response middle = position_at(model.scifi_z), in_ut = position_at(model.ut_z);
  const Response chord = [&](double kink) { return (after(kink) - before(kink)) / (2 * gap); };
  const Response bow = [&](double kink) { return (after(kink) + before(kink) - 2 * middle(kink)) / (2 * gap * gap); };

  const double per_position = crossing.position_per_ut_offset = has_ut ? scattering.regression(middle, in_ut) : 0;
  const double per_slope = crossing.slope_per_ut_offset = has_ut ? scattering.regression(chord, in_ut) : 0;
  const Response position = plus(middle, -per_position, in_ut), slope = plus(chord, -per_slope, in_ut);
  crossing.y = widened(scattering.covariance(position, position), square(per_position * ut_y_error));
  crossing.y_ty = widened(scattering.covariance(position, slope), per_position * per_slope * square(ut_y_error));
  // A hit's error stands in for the flaws of the model, here and below, which keeps stiff tracks' errors above zero.
  const double least_slope_variance = square(scifi_hit_error / gap);
  crossing.ty = widened(scattering.covariance(slope, slope), square(per_slope * ut_y_error) + least_slope_variance);

  // In x, a change of position passes for a change of momentum, which brings a slope with it.
  const double slope_per_shift = 1 / (model.scifi_z - model.magnet_z);
  const Response mismatch = plus(slope, -slope_per_shift, position);
  const double from_ut = (per_slope - slope_per_shift * per_position) * ut_x_error;
  crossing.tx = widened(scattering.covariance(mismatch, mismatch), square(from_ut) + least_slope_variance / 4);
  crossing.x_square = widened(scattering.covariance(bow, bow), least_slope_variance / square(gap) / 4);
  crossing.shift_per_slope = -scattering.regression(position, mismatch);
}

}  // namespace

std::vector<Scatterer> material_of(const ForwardModel& model) {
  std::vector<Scatterer> material{{500 * mm, 0.04},     // The last VELO modules.
                                  {800 * mm, 0.065},    // The VELO's exit window.
                                  {1100 * mm, 0.045},   // RICH1's entrance and gas.
                                  {1900 * mm, 0.025},   // Its mirrors and exit.
                                  {model.ut_z, 0.044},  // The UT.
                                  {3700 * mm, 0.02},    // Air and beam pipe.
                                  {6700 * mm, 0.02}};
  for (const ForwardLayer& layer : model.layers) material.push_back({model.scifi_z + layer.dz, scifi_layer_thickness});
  return material;
}

void add_scattering(ForwardModel& model) {
  add_crossing(model, false, model.crossings[0]);
  add_crossing(model, true, model.crossings[1]);
  model.ut_offset = Scattering(model).covariance(position_at(model.ut_z), position_at(model.ut_z));
  model.ut_y_variance = square(ut_y_error);
  // A parabola cannot follow the kinks within a station.
  const double station_depth = model.layers[3].dz - model.layers[0].dz;
  model.hit = {static_cast<float>(square(scattering_constant * station_depth) * scifi_layer_thickness),
               square(scifi_hit_error)};
  const float bow = square(model.layers[0].dz);
  model.hit_about_line = {model.crossings[0].x_square.at_unit_momentum * square(bow), 2 * square(scifi_hit_error)};
  model.energy_loss = 16 * MeV;
}

}  // namespace blau
