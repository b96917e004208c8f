// The unknowns are the movements in units of their survey errors.

#include "host/alignment/solution.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "host/conditions/transport.hpp"
#include "host/run/sums.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

using Eigen::Index;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

constexpr double microradian = 1e-6, significant_errors = 5;

/// What the fit gets wrong on a correct geometry, however many events it has, since it knows hits and material only
/// roughly. From Blau's simulation; docs/alignment.md has the method. 0 for what is not fitted.
PerFreedom model_errors(uint32_t part) {
  // All trackers turn together, since only the magnet tells how they stand about the beam.
  constexpr double turn = 15 * microradian;
  if (velo_modules.contains(part)) return {0.3 * um, 0.3 * um, 5 * um, turn};
  if (ut_layers.contains(part)) return {2 * um, 0, 0, turn};
  return {13 * um, 0, 0, turn};
}

struct Unknown {
  uint32_t part;
  /// Its place in aligned_freedoms.
  size_t place;
  Triple pivot;

  Freedom freedom() const { return aligned_freedoms[place]; }
  double unit() const { return survey_errors(part)[place]; }
  double model_error() const { return model_errors(part)[place]; }
};

class Problem {
public:
  Problem(const AlignmentSums& sums, const Geometry& given, const Movements& movements) : sums_(sums), given_(given) {
    for (uint32_t part = velo_modules.first; part < part_count; ++part) {
      for (size_t place = 0; place < aligned_freedoms.size(); ++place) {
        if (model_errors(part)[place] > 0) unknowns_.push_back({part, place, pivot_of(given, part)});
      }
    }
    before_ = each([&](const Unknown& one) { return movements[one.part].amounts[one.freedom()] / one.unit(); });
    EventGroup all;
    for (const EventGroup& group : sums.groups) add_to(all, group);
    gradient_ = gradient_of(all);
    curvature_.resize(before_.size(), before_.size());
    for (Index column = 0; const Unknown& other : unknowns_) {
      curvature_.col(column++) =
          each([&](const Unknown& one) { return sums.curvature(one.part, one.place, other.part, other.place); });
    }
    unforeseen_ = unforeseen_scatter(all);
    add_masses();
  }

  Solution solve() {
    const Matrix identity = Matrix::Identity(before_.size(), before_.size());
    covariance_ = solved(curvature_ + survey_weights(), identity);
    hold_velo_in_z();
    values_ = covariance_ * (curvature_ * before_ - gradient_);
    catch_lost_modules();

    observed_covariance_ = covariance_ + covariance_ * unforeseen_ * covariance_;

    Solution solution;
    for (uint32_t half = 0; half < velo_halves.count; ++half) add_half(solution, half);
    for (Index index = 0; const Unknown& one : unknowns_) {
      add_constant(solution, one.part, one.freedom(), one.unit() * identity.col(index++), one.model_error());
      solution.degrees_of_freedom += sums_.hits[one.part] > 0 ? 1 : 0;
    }
    std::ranges::sort(solution.constants, {}, [](const Constant& one) { return std::pair(one.part, one.freedom); });
    // The groups of events are fewer than the constants, and so say too little about all of them at once.
    Matrix whole = covariance_;
    whole.diagonal() += each([](const Unknown& one) { return square(one.model_error() / one.unit()); });
    solution.chi2 = values_.dot(solved(whole, values_).col(0));
    return solution;
  }

private:
  Vector each(const auto& value_of) const {
    Vector values(unknowns_.size());
    for (Index index = 0; const Unknown& one : unknowns_) values(index++) = value_of(one);
    return values;
  }

  Vector gradient_of(const EventGroup& group) const {
    return each([&](const Unknown& one) { return group.gradient[one.part][one.place]; });
  }

  /// The curvature would be the gradient's covariance, were the beam's width, the hits' errors and the scattering just
  /// as the fit takes them. This is what the events themselves show, less that (Huber's sandwich estimator).
  Matrix unforeseen_scatter(const EventGroup& all) const {
    constexpr Index fewest_groups = 100;
    const Index groups = std::ranges::count_if(sums_.groups, [](const EventGroup& group) { return group.events > 0; });
    if (groups < fewest_groups) return Matrix::Zero(before_.size(), before_.size());
    const Vector of_one_event = gradient_of(all) / static_cast<double>(all.events);
    Matrix departures(before_.size(), sums_.groups.size());
    for (Index column = 0; const EventGroup& group : sums_.groups) {
      departures.col(column++) = gradient_of(group) - static_cast<double>(group.events) * of_one_event;
    }
    return departures * departures.transpose() - curvature_;
  }

  static Matrix solved(const Matrix& symmetric, const Matrix& right_sides) {
    const Eigen::LLT<Matrix> factors(symmetric);
    Matrix result = factors.solve(right_sides);
    if (factors.info() == Eigen::Success && result.allFinite()) return result;
    throw Error("the alignment's equations have no solution. Check that -g names the events' own geometry.");
  }

  /// The inverse of the survey's covariance. Were the modules independent, it would all but forbid them to move
  /// together.
  Matrix survey_weights() const {
    constexpr double station_error = 0.5 * mm;
    constexpr uint32_t stations = 3;
    const double variance = square(station_error / survey_errors(scifi_modules.first)[along_x]);
    Matrix weights = Matrix::Identity(before_.size(), before_.size());
    for (uint32_t station = 0; station < stations; ++station) {
      const Vector together = each([&](const Unknown& one) {
        return scifi_modules.contains(one.part) && one.freedom() == along_x && scifi_station_of(one.part) == station
                   ? 1.
                   : 0.;
      });
      weights -= together * (variance / (1 + variance * together.sum()) * together.transpose());
    }
    return weights;
  }

  /// What the movements add to the q/p of a typical track in the SciFi's lower (0) or upper (1) half.
  Vector curvature_added_in(uint32_t half) const {
    constexpr double stiff = 1 / (100. * GeV);
    const Vector pattern = each([&](const Unknown& one) {
      if (!scifi_modules.contains(one.part) || one.freedom() != along_x || scifi_half_of(one.part) != half) return 0.;
      return propagate(given_.field, {.q_over_p = stiff}, one.pivot[2]).x * curvature_unit / stiff / one.unit();
    });
    const Vector weighted = pattern.cwiseProduct(each([&](const Unknown& one) { return sums_.hits[one.part]; }));
    const double norm = weighted.dot(pattern);
    return norm > 0 ? relative_to_velo(weighted / norm) : weighted;
  }

  /// Makes a weighted sum of shifts in x count from the straight line through the VELO's, so that it stays the same
  /// when all trackers are shifted or tilted together.
  Vector relative_to_velo(const Vector& weights) const {
    const Vector z = each([](const Unknown& one) { return one.pivot[2]; });
    const Vector units = each([](const Unknown& one) { return one.unit(); });
    Vector shares = each([&](const Unknown& one) {
      return velo_modules.contains(one.part) && one.freedom() == along_x ? sums_.hits[one.part] : 0;
    });
    shares /= shares.sum();
    const Vector lever = z.array() - shares.dot(z), per_mm = weights.cwiseQuotient(units);
    const Vector line = per_mm.sum() + per_mm.dot(lever) / shares.dot(lever.cwiseAbs2()) * lever.array();
    return weights - shares.cwiseProduct(line).cwiseProduct(units);
  }

  /// Each peak's own place is left free, so that the field's strength and the loss of energy do not count.
  void add_masses() {
    constexpr uint64_t fewest_candidates = 50;
    Matrix curvatures(before_.size(), 2);
    curvatures << curvature_added_in(0), curvature_added_in(1);
    for (const MassSums& peak : sums_.peaks) {
      if (peak.candidates < fewest_candidates) continue;
      const auto matrix_of = [](const std::array<double, 9>& terms) {
        return Eigen::Map<const Matrix>(terms.data(), 3, 3);
      };
      // The small addition is for a half that has no candidates.
      const Matrix weights = solved(matrix_of(peak.variance) + 1e-3 * Matrix::Identity(3, 3), matrix_of(peak.slope));
      const Matrix information = matrix_of(peak.slope) * weights;
      const Vector pull = weights.transpose() * Eigen::Map<const Vector>(peak.gradient.data(), 3);
      if (!(information(2, 2) > 0)) continue;
      Matrix peak_freed = Matrix::Identity(3, 2);
      peak_freed.row(2) = -information.row(2).head(2) / information(2, 2);
      const Matrix change = peak_freed * curvatures.transpose();
      curvature_ += change.transpose() * (information * change);
      gradient_ += change.transpose() * pull;
    }
  }

  /// With Lagrange's multipliers: its modules neither move together nor spread.
  void hold_velo_in_z() {
    const Vector together = each([](const Unknown& one) { return one.freedom() == along_z ? 1. : 0.; });
    Matrix held(before_.size(), 2);
    held << together, together.cwiseProduct(each([](const Unknown& one) { return one.pivot[2]; }));
    const Matrix responses = covariance_ * held;
    covariance_ -= responses * solved(held.transpose() * responses, responses.transpose());
  }

  /// A module whose hits peak far from the tracks, even after the fit's step, goes to that peak instead.
  void catch_lost_modules() {
    constexpr double far = 0.5 * mm;
    for (Index index = 0; index < values_.size(); ++index) {
      const Unknown& one = unknowns_[index];
      if (one.freedom() != along_x) continue;
      const double peak = sums_.near_tracks[one.part].peak().value_or(0);
      const double step = (values_(index) - before_(index)) * one.unit();
      if (abs(peak) > far && abs(peak + step) > far) values_(index) = before_(index) - peak / one.unit();
    }
  }

  /// `weights` make the constant from the unknowns.
  void add_constant(Solution& solution, uint32_t part, Freedom freedom, const Vector& weights,
                    double model_error) const {
    // A part follows its hits too closely for a few of them to show their scatter.
    constexpr uint64_t fewest_hits = 100;
    const bool is_observed = velo_halves.contains(part) || sums_.hits[part] >= fewest_hits;
    const Matrix& covariance = is_observed ? observed_covariance_ : covariance_;
    double variance = square(model_error);
    for (Index index = 0; index < weights.size(); ++index) {
      if (weights(index) != 0) variance += weights(index) * covariance.col(index).dot(weights);
    }
    const Constant constant{part, freedom, weights.dot(values_), sqrt(variance)};
    solution.constants.push_back(constant);
    solution.largest_constant = max(solution.largest_constant, abs(constant.value) / constant.error);
    if (const double step = abs(constant.value - weights.dot(before_)) / constant.error; step > solution.largest_step) {
      solution.largest_step = step;
      solution.most_moved = constant;
    }
  }

  /// The rigid movement that is nearest to those of the half's modules: their means, and their slopes along z.
  void add_half(Solution& solution, uint32_t half) const {
    constexpr uint32_t modules = velo_modules.count / velo_halves.count;
    const Vector z = each([](const Unknown& one) { return one.pivot[2]; });
    for (size_t place = 0; place < aligned_freedoms.size(); ++place) {
      const Vector shares = each([&](const Unknown& one) {
        const bool is_in_half = velo_modules.contains(one.part) && (one.part - velo_modules.first) % 2 == half;
        return is_in_half && one.place == place ? 1. / modules : 0;
      });
      const Freedom freedom = aligned_freedoms[place];
      const double error = model_errors(velo_modules.first)[place];
      Vector weights = shares * survey_errors(velo_modules.first)[place];
      if (freedom == along_x || freedom == along_y) {
        const Vector lever = z.array() - shares.dot(z);
        const double spread = shares.dot(lever.cwiseAbs2());
        const Vector slope = weights.cwiseProduct(lever) / spread;
        add_constant(solution, half, freedom == along_x ? about_y : about_x,
                     freedom == along_x ? slope : Vector(-slope), error / sqrt(spread));
        weights -= shares.dot(z) * slope;
      }
      add_constant(solution, half, freedom, weights, error);
    }
  }

  const AlignmentSums& sums_;
  const Geometry& given_;
  std::vector<Unknown> unknowns_;
  Vector before_, gradient_, values_;
  Matrix curvature_, unforeseen_, covariance_, observed_covariance_;
};

}  // namespace

std::string Constant::name() const {
  return fmt::format("{}.{}.{}", kind_of(part).name, part_name(part), freedom_names[freedom]);
}

bool Solution::is_significant() const {
  return largest_constant > significant_errors ||
         chi2 > degrees_of_freedom + significant_errors * sqrt(2. * degrees_of_freedom);
}

Movements Solution::movements() const {
  Movements movements{};
  for (const Constant& constant : constants) {
    if (!velo_halves.contains(constant.part)) movements[constant.part].amounts[constant.freedom] = constant.value;
  }
  return movements;
}

Solution solve_alignment(const AlignmentSums& sums, const Geometry& given, const Movements& movements) {
  return Problem(sums, given, movements).solve();
}

std::vector<std::string> constrained_movements() {
  return {"All trackers shifted or tilted across the beam: fixed by the geometry's beam line",
          "All trackers turned about the beam: fixed by the direction in which the magnet bends",
          "The VELO shifted along the beam, or stretched along it: held as given",
          "A half of the SciFi turned about the magnet's middle: fixed by the masses of decays, and weakly by tracks",
          "UT layers and SciFi modules along their strips and in z, and tilts of single parts: held as given"};
}

}  // namespace blau
