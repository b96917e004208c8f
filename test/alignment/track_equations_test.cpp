// The oracle has every kink as a parameter of its own, and solves for them all by plain least squares.

#include "host/alignment/track_equations.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "host/conditions/least_squares.hpp"

namespace blau {
namespace {

using State = TrackEquations::State;
using Eigen::Index;

constexpr Index planes = 9, track_parameters = 5, unknowns = track_parameters + 2 * planes;
constexpr double spacing = 2, hit_error = 0.1, kink_error = 0.05;

struct Plane {
  State sensitivity;
  TrackEquations::Turn turn;
  double miss;
};

std::vector<Plane> random_planes(uint32_t seed) {
  std::mt19937 generator(seed);
  const auto draw = [&](double width) { return std::normal_distribution(0., width)(generator); };
  const auto state = [&](double width) { return State{draw(width), draw(width), draw(width), draw(width)}; };
  std::vector<Plane> all(planes);
  for (Plane& plane : all) plane = {state(1), {state(0.02), state(0.02), draw(1), draw(1)}, draw(0.3)};
  return all;
}

/// x, y, tx, ty and q/p at the start, and then the kinks.
Eigen::MatrixXd design_of(const std::vector<Plane>& all) {
  Eigen::MatrixXd design = Eigen::MatrixXd::Zero(3 * planes, unknowns);
  for (Index unknown = 0; unknown < unknowns; ++unknown) {
    const auto is = [&](Index index) { return unknown == index ? 1. : 0.; };
    State at{is(0), is(1), is(2), is(3)};
    const auto seen_by = [&](const State& a) { return a.x * at.x + a.y * at.y + a.tx * at.tx + a.ty * at.ty; };
    for (Index index = 0; const auto& [sensitivity, turn, miss] : all) {
      at = {at.x + spacing * at.tx, at.y + spacing * at.ty, at.tx, at.ty};
      design(index, unknown) = seen_by(sensitivity) / hit_error;
      const Index kink = track_parameters + 2 * index++;
      at = {at.x, at.y, at.tx + seen_by(turn.into_tx) + is(4) * turn.tx_per_q_over_p + is(kink),
            at.ty + seen_by(turn.into_ty) + is(4) * turn.ty_per_q_over_p + is(kink + 1)};
    }
    if (unknown >= track_parameters) design(planes + unknown - track_parameters, unknown) = 1 / kink_error;
  }
  return design;
}

double best_chi2(const std::vector<Plane>& all) {
  const Eigen::MatrixXd design = design_of(all);
  Eigen::MatrixXd misses = Eigen::MatrixXd::Zero(design.rows(), 1);
  for (Index index = 0; index < planes; ++index) misses(index, 0) = all[index].miss / hit_error;
  const Eigen::MatrixXd best = least_squares(design, misses);
  double chi2 = 0;
  for (Index row = 0; row < design.rows(); ++row) {
    double left = misses(row, 0);
    for (Index unknown = 0; unknown < unknowns; ++unknown) left -= design(row, unknown) * best(unknown, 0);
    chi2 += left * left;
  }
  return chi2;
}

TrackEquations equations_of(const std::vector<Plane>& all, Index probed = -1) {
  TrackEquations equations(0);
  for (Index index = 0; index < planes; ++index) {
    equations.move_to(spacing * static_cast<double>(index + 1));
    const Plane& plane = all[index];
    index == probed ? equations.probe(plane.sensitivity)
                    : equations.measure(plane.sensitivity, plane.miss, hit_error * hit_error);
    equations.turn(plane.turn);
    equations.scatter(kink_error * kink_error, 0, kink_error * kink_error);
  }
  return equations;
}

TEST(TrackEquations, GiveTheFittedChi2ForAnyShiftsOfTheHits) {
  for (uint32_t seed = 0; seed < 5; ++seed) {
    std::vector<Plane> all = random_planes(seed);
    const TrackEquations equations = equations_of(all);
    const TrackEquations::Fit fit = equations.fit(true);
    EXPECT_NEAR(fit.chi2, best_chi2(all), 1e-6);
    EXPECT_EQ(fit.degrees_of_freedom, planes - track_parameters);

    const std::vector<Plane> shifts = random_planes(100 + seed);
    double predicted = fit.chi2;
    for (size_t hit = 0; hit < all.size(); ++hit) {
      const TrackEquations::Row row = equations.weights(fit, TrackEquations::first_measurement + hit);
      predicted += 2 * shifts[hit].miss * row[TrackEquations::residual];
      for (size_t other = 0; other <= hit; ++other) {
        predicted += (other == hit ? 1 : 2) * shifts[hit].miss * shifts[other].miss *
                     row[TrackEquations::first_measurement + other];
      }
      all[hit].miss += shifts[hit].miss;
    }
    EXPECT_NEAR(predicted, best_chi2(all), 1e-6);
  }
}

TEST(TrackEquations, AProbeFindsWhereAHitWouldCostNothing) {
  constexpr Index probed = 4;
  std::vector<Plane> all = random_planes(7);
  const TrackEquations equations = equations_of(all, probed);
  const TrackEquations::Fit fit = equations.fit(true);
  EXPECT_EQ(fit.degrees_of_freedom, planes - track_parameters - 1);
  EXPECT_GT(best_chi2(all), fit.chi2 + 0.01);
  all[probed].miss = -equations.unbiased_residual(fit, TrackEquations::first_measurement + probed);
  EXPECT_NEAR(best_chi2(all), fit.chi2, 1e-4);
}

}  // namespace
}  // namespace blau
