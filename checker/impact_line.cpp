#include "checker/impact_line.hpp"

#include "device/event/units.hpp"
#include "stream/math.hpp"

namespace blau {

void ImpactLine::add(float pt, float residual) {
  const float inverse_pt = GeV / pt;
  inverse_pts_.add(inverse_pt, inverse_pt);
  residuals_.add(inverse_pt, residual);
}

void ImpactLine::write(PhysicsReport& report, const std::string& prefix) const {
  report.add_binned(prefix + "ip_resolution", "mm", residuals_);
  constexpr uint64_t least_entries = 20;
  // The weighted sums of a least-squares line, with x for 1 / pT and y for the resolution.
  double one = 0, x = 0, xx = 0, y = 0, xy = 0;
  uint64_t entries = 0, points = 0;
  for (size_t bin = 0; bin < residuals_.bins().size(); ++bin) {
    const Residuals &inverse_pt = inverse_pts_.bins()[bin], &residuals = residuals_.bins()[bin];
    if (residuals.entries() < least_entries || residuals.resolution() == 0) continue;
    const double weight = 1 / square(residuals.resolution_uncertainty());
    one += weight;
    x += weight * inverse_pt.mean();
    xx += weight * square(inverse_pt.mean());
    y += weight * residuals.resolution();
    xy += weight * inverse_pt.mean() * residuals.resolution();
    entries += residuals.entries();
    ++points;
  }
  if (points < 2) return;
  const double determinant = one * xx - x * x;
  report.add_estimate(prefix + "ip_intercept", "Both, as a + b GeV / pT: a", Better::lower,
                      {(xx * y - x * xy) / determinant, sqrt(xx / determinant), entries}, 1 / um, "um");
  report.add_estimate(prefix + "ip_slope", "  b", Better::lower,
                      {(one * xy - x * y) / determinant, sqrt(one / determinant), entries}, 1 / um, "um");
}

}  // namespace blau
