#include "checker/binned_ratio.hpp"

#include <algorithm>

namespace blau {
namespace {

constexpr float p_edges[] = {0,     2000,  3000,  4000,  5000,  6500,   8000,  10000,
                             14000, 20000, 30000, 45000, 70000, 100000, 200000};
constexpr float pt_edges[] = {0, 100, 200, 300, 400, 500, 650, 800, 1000, 1400, 2000, 3000, 5000, 10000};
constexpr float eta_edges[] = {2, 2.25, 2.5, 2.75, 3, 3.25, 3.5, 3.75, 4, 4.25, 4.5, 4.75, 5};
constexpr float occupancy_edges[] = {0, 100, 200, 300, 400, 500, 600, 800, 1200, 2000, 4000, 10000};
constexpr float signal_pt_edges[] = {0, 2000, 4000, 6000, 8000, 12000, 20000, 50000, 200000};

}  // namespace

const Axis p_axis{"p", p_edges}, pt_axis{"pt", pt_edges}, eta_axis{"eta", eta_edges};
const Axis occupancy_axis{"occupancy", occupancy_edges};
const Axis signal_pt_axis{"pt", signal_pt_edges};

void BinnedRatio::count(float value, bool passes) {
  const std::span<const float> edges = axis_->edges;
  const auto above = std::upper_bound(edges.begin(), edges.end(), value);
  if (above != edges.begin() && above != edges.end()) bins_[above - edges.begin() - 1].count(passes);
}

void BinnedRatio::merge(const BinnedRatio& other) {
  for (size_t bin = 0; bin < bins_.size(); ++bin) bins_[bin].merge(other.bins_[bin]);
}

}  // namespace blau
