#include <gtest/gtest.h>

#include <algorithm>

#include "device/tracking/forward_search.hpp"
#include "host/conditions/forward_tables.hpp"
#include "host/conditions/transport.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"

namespace blau {
namespace {

/// The errors of the model for particles that cross no material. Those of a path are in mm GeV.
struct Errors {
  std::vector<double> x, y, momentum;
};

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<size_t>(share * static_cast<double>(values.size())));
}

Errors compare_with_transport(const Geometry& geometry, double largest_slope) {
  const auto model = make_forward_model(geometry);
  simulated::Random random(1, 0);
  Errors errors;
  while (errors.momentum.size() < 300) {
    const double tx = random.uniform(-largest_slope, largest_slope), ty = random.uniform(-largest_slope, largest_slope);
    const double q_over_p = random.uniform(-1, 1) / (2 * GeV), per_gev = abs(q_over_p) * GeV;
    const double z = 500 * mm;
    const Trajectory start{tx * z, ty * z, z, tx, ty, q_over_p};
    const double x = propagate(geometry.field, start, model->scifi_z).x;
    if (abs(x) > model->half_width) continue;

    ForwardSearch search{.line = {static_cast<float>(tx * model->scifi_z), static_cast<float>(tx),
                                  static_cast<float>(ty * model->scifi_z), static_cast<float>(ty)}};
    search.bend = model->bend_of(search.line, false);
    const auto shift = static_cast<float>(x - search.line.x);
    errors.momentum.push_back(abs(search.q_over_p(shift) / q_over_p - 1));
    const SciFiPath path = search.path(shift, model->dzdy);
    for (const ForwardLayer& layer : {model->layers.front(), model->layers.back()}) {
      const double leaning_z = model->scifi_z + layer.dz + model->dzdy * path.y_at(layer.dz);
      const Trajectory end = propagate(geometry.field, start, leaning_z);
      errors.x.push_back(abs(end.x - path.x_at(layer.dz)) / max(per_gev, 0.02));
      errors.y.push_back(abs(end.y - path.y_at(layer.dz)) / max(per_gev, 0.02));
    }
  }
  return errors;
}

// Scattering moves a track by 7 mm GeV in x and 60 mm GeV in y, and its momentum by 0.4%.
TEST(ForwardModel, FollowsTheFieldOfEitherPolarityBetterThanScatteringAllows) {
  for (const float polarity : {-1.F, 1.F}) {
    const auto geometry = nominal_geometry(polarity);
    const Errors central = compare_with_transport(*geometry, 0.08), wide = compare_with_transport(*geometry, 0.22);
    EXPECT_LT(quantile(central.momentum, 0.95), 0.0015);
    EXPECT_LT(quantile(central.x, 0.95), 1.5);
    EXPECT_LT(quantile(central.y, 0.95), 3);
    EXPECT_LT(quantile(wide.momentum, 0.9), 0.004);
    EXPECT_LT(quantile(wide.x, 0.95), 2);
    EXPECT_LT(quantile(wide.y, 0.95), 10);
  }
}

}  // namespace
}  // namespace blau
