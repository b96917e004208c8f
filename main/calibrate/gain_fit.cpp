#include "main/calibrate/gain_fit.hpp"

#include "main/calibrate/peak_sums.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

constexpr uint32_t cell_count = EcalGeometry::cell_count, region_count = EcalGeometry::area_count;

/// What the method gets wrong in simulation, however many photons there are. At an edge, part of each shower is lost.
constexpr double region_method_error = 0.005, cell_method_error = 0.008, edge_method_error = 0.03;
/// The peak then stands out by about eight standard deviations.
constexpr double largest_region_error = 0.01;
/// Beyond it the peak comes too near the end of the candidates' masses.
constexpr double largest_region_shift = 0.3;
/// A cell is held to its region within this, so that one without a peak does not wander off and spoil its neighbours.
constexpr double cell_leash = 0.2;

constexpr uint32_t most_iterations = 60;
constexpr double longest_step = 0.04;
/// Each cell's step is too long when all make the same one, since then its neighbours and partners move the peak too.
constexpr double cell_damping = 0.5;
/// A constant has settled when its step is below this share of its error.
constexpr double settled_step = 0.05;
/// A few cells may be given up, but only when one that was far off has had the steps to come back.
constexpr double most_unsettled_share = 0.01;
constexpr uint32_t iterations_for_far_cells = 24;

/// Newton's step, or the longest one towards the peak from where that would be longer or lead away.
double step_for(double pull, double slope) { return pull == 0 ? 0 : -pull / max(slope, abs(pull) / longest_step); }

class GainFitter {
public:
  GainFitter(const EcalGeometry& geometry, const PionSample& sample, Observer& observer)
      : geometry_(geometry), sample_(sample), observer_(observer) {}

  GainFit fit() {
    fit_regions();
    free_cells();
    fit_cells();
    return fit_;
  }

private:
  double shift_of(uint32_t cell) const { return fit_.cells[cell].value_or(fit_.regions[region_of(cell)]).value; }

  void add_up() {
    if (!observer_.carry_on({})) throw Error("interrupted. Nothing was written.");
    ++fit_.iterations;
    std::vector<double> factors(cell_count);
    for (uint32_t cell = 0; cell < cell_count; ++cell) factors[cell] = std::exp(shift_of(cell));
    region_sums_ = {};
    cell_sums_.assign(cell_count, {});
    for (const PionCandidate& candidate : sample_.candidates) {
      const TrialPion pion(geometry_, candidate, factors);
      const PeakSums term = PeakSums::of(pion.mass, candidate.weight);
      const auto [seed, other] = candidate.seeds;
      // The mass goes with the root of each energy.
      cell_sums_[seed].add(term, pion.seed_shares[0] / 2);
      cell_sums_[other].add(term, pion.seed_shares[1] / 2);
      // A pair across a border would make one region's error another's.
      if (region_of(seed) == region_of(other)) region_sums_[region_of(seed)].add(term, 1);
    }
  }

  void fit_regions() {
    bool has_settled = false;
    for (uint32_t iteration = 0; iteration < most_iterations && !has_settled; ++iteration) {
      add_up();
      has_settled = true;
      for (uint32_t region = 0; region < region_count; ++region) {
        const PeakSums& sums = region_sums_[region];
        const double step = step_for(sums.pull, sums.slope);
        fit_.regions[region] = {fit_.regions[region].value + step, std::hypot(sums.error(), region_method_error)};
        has_settled = has_settled && abs(step) < settled_step * min(sums.error(), largest_region_error);
      }
    }
    for (uint32_t region = 0; region < region_count; ++region) check_region(region);
    if (!has_settled) throw unsettled("the regions'");
  }

  void check_region(uint32_t region) const {
    const double error = region_sums_[region].error();
    if (error > largest_region_error) {
      throw Error(
          "too few events: the {} region shows no clear pi0 peak in {} events, so nothing was written. Give more: the "
          "regions need about 50,000 collisions, best from crossings that have only one, and gains that are right to "
          "15%.",
          region_names[region], sample_.events);
    }
    if (abs(fit_.regions[region].value) > largest_region_shift) {
      throw Error(
          "the {} region has no pi0 peak near {} MeV, so nothing was written. Give -g a geometry whose gains are right "
          "to 15%.",
          region_names[region], pi0_mass);
    }
  }

  /// A cell's own slope means little until it is near its peak. So its error is foreseen from the variance, as if its
  /// peak stood out like its region's.
  void free_cells() {
    std::array<PeakSums, region_count> totals{};
    for (uint32_t cell = 0; cell < cell_count; ++cell) totals[region_of(cell)].add(cell_sums_[cell], 1);
    for (uint32_t cell = 0; cell < cell_count; ++cell) {
      const PeakSums& total = totals[region_of(cell)];
      const double error = total.error() * sqrt(total.variance / cell_sums_[cell].variance);
      if (error < GainFit::largest_cell_error) fit_.cells[cell] = GainShift{shift_of(cell), error};
    }
  }

  /// Returns the step, over the cell's error.
  double move_cell(uint32_t cell) {
    const PeakSums& sums = cell_sums_[cell];
    GainShift& shift = *fit_.cells[cell];
    // In the sums' own units, by the foreseen error.
    const double stiffness = sqrt(sums.variance) * shift.error / square(cell_leash);
    const double from_region = shift.value - fit_.regions[region_of(cell)].value;
    const double step = step_for(sums.pull + stiffness * from_region, (sums.slope + stiffness) / cell_damping);
    shift.value += step;
    return abs(step) / min(sums.error(), GainFit::largest_cell_error);
  }

  void fit_cells() {
    std::vector<uint32_t> moving;
    for (uint32_t cell = 0; cell < cell_count; ++cell) {
      if (fit_.cells[cell]) moving.push_back(cell);
    }
    for (uint32_t iteration = 0; iteration < most_iterations; ++iteration) {
      std::vector<uint32_t> unsettled_cells;
      for (const uint32_t cell : moving) {
        if (move_cell(cell) > settled_step) unsettled_cells.push_back(cell);
      }
      const double allowed = iteration < iterations_for_far_cells ? 0 : most_unsettled_share * moving.size();
      if (unsettled_cells.size() <= allowed) {
        for (const uint32_t cell : moving) set_error(cell);
        for (const uint32_t cell : unsettled_cells) fit_.cells[cell].reset();
        return;
      }
      add_up();
    }
    throw unsettled("the cells'");
  }

  void set_error(uint32_t cell) {
    const double of_method = is_at_edge(geometry_, cell) ? edge_method_error : cell_method_error;
    fit_.cells[cell]->error = std::hypot(cell_sums_[cell].error(), of_method);
    if (fit_.cells[cell]->error > GainFit::largest_cell_error) fit_.cells[cell].reset();
  }

  static Error unsettled(std::string_view whose) {
    return Error(
        "{} gains did not settle in {} iterations, so nothing was written. Give more events, all from a time when the "
        "gains did not change.",
        whose, most_iterations);
  }

  const EcalGeometry& geometry_;
  const PionSample& sample_;
  Observer& observer_;
  GainFit fit_;
  std::array<PeakSums, region_count> region_sums_{};
  std::vector<PeakSums> cell_sums_;
};

}  // namespace

GainFit fit_gains(const EcalGeometry& geometry, const PionSample& sample, Observer& observer) {
  return GainFitter(geometry, sample, observer).fit();
}

}  // namespace blau
