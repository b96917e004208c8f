#include "checker/impact_line.hpp"

#include "device/event/units.hpp"
#include "stream/math.hpp"

namespace blau {

void ImpactLine::add(float pt, float residual) {
  const float inverse_pt = GeV / pt, place = inverse_pt * bins_per_inverse_gev;
  if (!(place >= 0 && place < static_cast<float>(bins_.size()))) return;
  Bin& bin = bins_[static_cast<size_t>(place)];
  bin.inverse_pt.add(inverse_pt);
  bin.residuals.add(residual);
}

void ImpactLine::merge(const ImpactLine& other) {
  for (size_t bin = 0; bin < bins_.size(); ++bin) {
    bins_[bin].inverse_pt.merge(other.bins_[bin].inverse_pt);
    bins_[bin].residuals.merge(other.bins_[bin].residuals);
  }
}

void ImpactLine::write(PhysicsReport& report, const std::string& prefix) const {
  constexpr uint64_t least_entries = 20;
  // The weighted sums of a least-squares line, with x for 1 / pT and y for the resolution.
  double one = 0, x = 0, xx = 0, y = 0, xy = 0;
  uint64_t entries = 0, points = 0;
  for (const auto& [inverse_pt, residuals] : bins_) {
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
