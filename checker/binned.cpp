#include "checker/binned.hpp"

#include <cmath>
#include <numeric>

namespace blau {
namespace {

constexpr float p_edges[] = {0,     2000,  3000,  4000,  5000,  6500,   8000,  10000,
                             14000, 20000, 30000, 45000, 70000, 100000, 200000};
constexpr float pt_edges[] = {0, 100, 200, 300, 400, 500, 650, 800, 1000, 1400, 2000, 3000, 5000, 10000};
constexpr float inverse_pt_edges[] = {0, 0.5, 1, 1.5, 2, 2.5, 3};
constexpr float eta_edges[] = {2, 2.25, 2.5, 2.75, 3, 3.25, 3.5, 3.75, 4, 4.25, 4.5, 4.75, 5};
/// The ends lie just beyond ±π.
constexpr float phi_edges[] = {-3.1416F, -2.7489F, -2.3562F, -1.9635F, -1.5708F, -1.1781F, -0.7854F, -0.3927F, 0,
                               0.3927F,  0.7854F,  1.1781F,  1.5708F,  1.9635F,  2.3562F,  2.7489F,  3.1416F};
constexpr float vertex_tracks_edges[] = {0, 10, 15, 20, 30, 40, 50, 70, 100, 150, 300};
constexpr float occupancy_edges[] = {0, 100, 200, 300, 400, 500, 600, 800, 1200, 2000, 4000, 10000};
constexpr float signal_pt_edges[] = {0, 2000, 4000, 6000, 8000, 12000, 20000, 50000, 200000};

}  // namespace

const Axis p_axis{"p", "MeV", p_edges}, pt_axis{"pt", "MeV", pt_edges};
const Axis inverse_pt_axis{"inverse_pt", "1/GeV", inverse_pt_edges};
const Axis eta_axis{"eta", "", eta_edges}, phi_axis{"phi", "rad", phi_edges};
const Axis occupancy_axis{"occupancy", "", occupancy_edges}, vertex_tracks_axis{"tracks", "", vertex_tracks_edges};
const Axis signal_pt_axis{"pt", "MeV", signal_pt_edges};

void Distribution::add(double value) {
  const auto bins = static_cast<double>(counts_.size());
  const double place = (value - lowest_) / ((highest_ - lowest_) / bins);
  if (place < 0) {
    ++below_;
  } else if (place < bins) {
    ++counts_[static_cast<size_t>(place)];
  } else {
    ++above_;
  }
}

double Distribution::edge(size_t bin) const {
  return std::lerp(lowest_, highest_, static_cast<double>(bin) / static_cast<double>(counts_.size()));
}

uint64_t Distribution::entries() const { return std::accumulate(counts_.begin(), counts_.end(), below_ + above_); }

}  // namespace blau
