// The forward tracking's model gives a track in the SciFi from its direction at the origin and its momentum. The
// seeding needs the same relation the other way round, so its series are fitted to paths of that model.

#include "host/conditions/seeding_tables.hpp"

#include <vector>

#include "device/tracking/forward_search.hpp"
#include "host/conditions/forward_tables.hpp"
#include "host/conditions/least_squares.hpp"

namespace blau {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// The share of the curvature that the series miss, without y and with it. It covers the field's own uncertainty.
constexpr float typical_curvature_error = 0.12F, curvature_error = 0.08F;
/// How far from the origin, across the beam, a track may point back to: decays in flight are wanted too.
constexpr float origin_spread_at_one_gev = 100 * mm, origin_spread = 10 * mm;

struct Sample {
  SciFiPath path;
  float q_over_p;
  /// Most tracks are stiff and near the beam.
  double weight;
};

std::vector<Sample> scan(const ForwardModel& forward) {
  constexpr int steps = 8;
  const auto share = [](int step) { return (static_cast<float>(step) + 0.5F) / steps; };
  std::vector<Sample> samples;
  for (int column = -steps; column < steps; ++column) {
    for (int row = 0; row < steps; ++row) {
      const float tx = 0.25F * share(column), ty = 0.2F * share(row);
      ForwardSearch search{.line = straight_line(forward, {.tx = tx, .ty = ty})};
      search.bend = forward.bend_of(search.line, false);
      for (int step = -steps; step < steps; ++step) {
        const float shift = forward.half_width * share(step);
        const Sample sample{search.path(shift, forward.dzdy), search.q_over_p(shift),
                            1 / (1 + square(tx / 0.1) + square(ty / 0.08) + square(shift / (1500 * mm)))};
        if (abs(sample.path.x) < forward.half_width && abs(sample.q_over_p) < 1 / ForwardModel::min_p)
          samples.push_back(sample);
      }
    }
  }
  return samples;
}

HeightSeries fit_series(const SeedingModel& model, const std::vector<Sample>& samples, auto&& value) {
  const auto rows = static_cast<Index>(samples.size());
  MatrixXd terms(rows, Index{HeightSeries::powers} * SeedCourse::terms), values(rows, 1);
  for (Index row = 0; row < rows; ++row) {
    const Sample& sample = samples[row];
    const SeedCourse course = model.course_of(sample.path);
    Index column = 0;
    double factor = sample.weight;
    for (uint32_t power = 0; power < HeightSeries::powers; ++power, factor *= square(sample.path.y * model.per_z)) {
      for (const float term : course.even_powers()) terms(row, column++) = factor * term;
    }
    values(row, 0) = sample.weight * value(sample, course);
  }
  const MatrixXd solution = least_squares(terms, values);
  HeightSeries fitted{};
  Index row = 0;
  for (CourseSeries& series : fitted.series) {
    for (float& coefficient : series.coefficients) coefficient = static_cast<float>(solution(row++, 0));
  }
  return fitted;
}

CourseSeries at_typical_height(const HeightSeries& full) {
  CourseSeries typical{};
  for (uint32_t term = 0; term < SeedCourse::terms; ++term) {
    const auto of_power = [&](uint32_t power) { return full.series[power].coefficients[term]; };
    typical.coefficients[term] =
        polynomial(square(SeedingModel::typical_y_per_z), of_power(0), of_power(1), of_power(2));
  }
  return typical;
}

SeedPairing make_pairing(const ForwardModel& forward, float cube_per_square, bool is_first_inner, bool is_last_inner) {
  const uint32_t first = SeedingModel::first_layer(is_first_inner), last = SeedingModel::last_layer(is_last_inner);
  const std::array<uint32_t, 4> others{SeedingModel::first_layer(!is_first_inner), 4, 7,
                                       SeedingModel::last_layer(!is_last_inner)};
  const auto dz = [&](uint32_t layer) { return forward.layers[layer].dz; };
  const auto curve = [&](uint32_t layer) { return square(dz(layer)) * (1 + cube_per_square * dz(layer)); };
  SeedPairing pairing{1 / (dz(last) - dz(first)), forward.scifi_z + dz(first)};
  for (size_t other = 0; other < others.size(); ++other) {
    const uint32_t layer = others[other];
    const float share = (dz(layer) - dz(first)) * pairing.per_distance;
    pairing.others[other] = {layer, share, curve(layer) - curve(first) - share * (curve(last) - curve(first))};
  }
  return pairing;
}

void add_spreads(const ForwardModel& forward, SeedingModel& model) {
  const Spread scattering = forward.crossings[0].x_square;
  const float curvature = model.typical_x_square.coefficients[0] / model.typical_q_over_p;
  model.typical_x_square_spread = {scattering.at_unit_momentum + square(typical_curvature_error * curvature),
                                   scattering.constant};
  model.x_square_spread = {scattering.at_unit_momentum + square(curvature_error * curvature), scattering.constant};
  model.ty_spread = {square(origin_spread_at_one_gev * GeV * model.per_z), square(origin_spread * model.per_z)};
}

}  // namespace

std::shared_ptr<SeedingModel> make_seeding_model(const Geometry& geometry) {
  auto model = std::make_shared<SeedingModel>();
  const auto forward = make_forward_model(geometry);
  if (forward->has_field == 0) return model;
  model->per_z = 1 / forward->scifi_z;

  const std::vector<Sample> samples = scan(*forward);
  const auto fit = [&](auto&& value) { return fit_series(*model, samples, value); };
  model->q_over_p = fit([](const Sample& sample, SeedCourse course) { return sample.q_over_p / course.kick; });
  model->x_square = fit([](const Sample& sample, SeedCourse course) { return sample.path.x_square / course.kick; });
  model->ty = fit([](const Sample& sample, SeedCourse) { return sample.path.ty / sample.path.y; });
  model->y_square = fit([](const Sample& sample, SeedCourse) { return sample.path.y_square / sample.path.y; });
  const HeightSeries x_cube =
      fit([](const Sample& sample, SeedCourse course) { return sample.path.x_cube / course.kick; });

  model->typical_x_square = at_typical_height(model->x_square);
  model->typical_q_over_p = at_typical_height(model->q_over_p).coefficients[0];
  model->cube_per_square = at_typical_height(x_cube).coefficients[0] / model->typical_x_square.coefficients[0];
  for (const uint32_t first : {0, 1}) {
    for (const uint32_t last : {0, 1})
      model->pairings[first][last] = make_pairing(*forward, model->cube_per_square, first == 1, last == 1);
  }
  add_spreads(*forward, *model);
  return model;
}

}  // namespace blau
