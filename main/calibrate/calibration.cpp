#include "main/calibrate/calibration.hpp"

#include <nlohmann/json.hpp>

#include "main/calibrate/peak_sums.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

using Json = nlohmann::ordered_json;

constexpr uint32_t cell_count = EcalGeometry::cell_count, region_count = EcalGeometry::area_count;

/// In standard deviations. A single cell needs more, since there are thousands.
constexpr double significant_region = 3, significant_spread = 4, significant_cell = 6;

std::string peak_text(const std::optional<MassPeak::Fit>& peak) {
  return peak ? fmt::format("{:.1f} +/- {:.1f}, {:4.1f}", peak->mass, peak->mass_uncertainty, peak->width) : "none";
}

Json peak_json(const std::optional<MassPeak::Fit>& peak) {
  if (!peak) return nullptr;
  return {{"mass", peak->mass},
          {"mass_error", peak->mass_uncertainty},
          {"width", peak->width},
          {"width_error", peak->width_uncertainty},
          {"pions", peak->signal}};
}

Json shift_json(const std::optional<GainShift>& shift) {
  if (!shift) return {{"factor", nullptr}, {"error", nullptr}};
  return {{"factor", std::exp(shift->value)}, {"error", std::exp(shift->value) * shift->error}};
}

}  // namespace

Calibration::Calibration(const EcalGeometry& geometry, const PionSample& sample, double max_cell_error,
                         Observer& observer)
    : events_(sample.events),
      candidates_(sample.candidates.size()),
      max_cell_error_(max_cell_error),
      fit_(fit_gains(geometry, sample, observer)),
      before_(find_peaks(geometry, sample)) {
  choose_factors();
  after_ = find_peaks(geometry, sample);
  for (uint32_t region = 0; region < region_count; ++region) {
    if (after_[region]) continue;
    throw Error(
        "the fitted gains give the {} region no clear pi0 peak, so nothing was written. Give more events, and -g a "
        "geometry whose gains are right to 15%.",
        region_names[region]);
  }
}

/// A fit of the peak's shape checks the sums. It knows no weights, so it takes the harder and cleaner pairs.
Calibration::Peaks Calibration::find_peaks(const EcalGeometry& geometry, const PionSample& sample) const {
  constexpr double min_et = 200 * MeV, min_weight = 0.2, half_window = 0.37;
  // Among very many pairs, even the broad hump of the chance ones has a significant trace of a peak.
  constexpr double least_share_in_peak = 0.03;
  Peaks peaks;
  for (uint32_t region = 0; region < region_count; ++region) {
    double mean_factor = 0, cells = 0;
    for (uint32_t cell = 0; cell < cell_count; ++cell) {
      if (region_of(cell) == region) mean_factor += factors_[cell], ++cells;
    }
    const double expected = pi0_mass * mean_factor / cells / std::exp(fit_.regions[region].value);
    MassPeak masses((1 - half_window) * expected, (1 + half_window) * expected);
    double pairs = 0;
    for (const PionCandidate& candidate : sample.candidates) {
      const auto [seed, other] = candidate.seeds;
      if (candidate.softer_et < min_et || candidate.weight < min_weight) continue;
      if (region_of(seed) != region || region_of(other) != region) continue;
      const double mass = TrialPion(geometry, candidate, factors_).mass;
      masses.add(mass);
      if (abs(mass / expected - 1) < half_window) ++pairs;
    }
    if (const auto peak = masses.fit(); peak && peak->signal > least_share_in_peak * pairs) peaks[region] = peak;
  }
  return peaks;
}

uint32_t Calibration::calibrated_cells(uint32_t region) const {
  uint32_t count = 0;
  for (uint32_t cell = 0; cell < cell_count; ++cell) count += region_of(cell) == region && is_calibrated(cell) ? 1 : 0;
  return count;
}

double Calibration::deviation_of(uint32_t cell) const {
  const GainShift own = *fit_.cells[cell], region = fit_.regions[region_of(cell)];
  return abs(own.value - region.value) / std::hypot(own.error, region.error);
}

/// Whether the calibrated cells differ more than their errors explain: their chi-square, as a normal deviate by Wilson
/// and Hilferty's cube root. A few cells that are far off do not speak for the rest.
double Calibration::spread_significance() const {
  double chi2 = 0, cells = 0;
  for (uint32_t cell = 0; cell < cell_count; ++cell) {
    if (!is_calibrated(cell)) continue;
    chi2 += square(min(deviation_of(cell), significant_cell));
    ++cells;
  }
  if (cells == 0) return 0;
  const double variance = 2 / (9 * cells);
  return max((std::cbrt(chi2 / cells) - 1 + variance) / sqrt(variance), 0.);
}

/// To take a change that is not significant would only add the fit's noise to the gains.
void Calibration::choose_factors() {
  const bool cells_differ = spread_significance() > significant_spread;
  for (uint32_t cell = 0; cell < cell_count; ++cell) {
    const GainShift region = fit_.regions[region_of(cell)];
    if (is_calibrated(cell) && (cells_differ || deviation_of(cell) > significant_cell)) {
      factors_[cell] = std::exp(fit_.cells[cell]->value);
    } else if (abs(region.value) > significant_region * region.error) {
      factors_[cell] = std::exp(region.value);
    }
  }
}

size_t Calibration::changed_cells() const { return cell_count - std::ranges::count(factors_, 1); }

std::string Calibration::text() const {
  std::string text = fmt::format("Fitted {} pairs of photons from {} events, in {} iterations.\n\n", candidates_,
                                 events_, fit_.iterations);
  constexpr const char* row = "{:<8}{:>17}{:>18}{:>27}{:>22}\n";
  text += fmt::format(row, "Region", "Factor on gains", "Calibrated cells", "pi0, width (MeV): before", "after");
  uint32_t calibrated = 0;
  for (uint32_t region = 0; region < region_count; ++region) {
    const double factor = std::exp(fit_.regions[region].value);
    text += fmt::format(row, region_names[region],
                        fmt::format("{:.3f} +/- {:.3f}", factor, factor * fit_.regions[region].error),
                        calibrated_cells(region), peak_text(before_[region]), peak_text(after_[region]));
    calibrated += calibrated_cells(region);
  }
  text += fmt::format("\n{} of {} cells are known to {:g}%", calibrated, cell_count, 100 * max_cell_error_);
  text += calibrated == 0 ? ", so only the regions were tested.\n"
                          : fmt::format(". Their spread about their regions has a significance of {:.1f} sigma.\n",
                                        spread_significance());
  return text + (changed_cells() == 0 ? "The change is not significant, so the geometry is left as it was.\n"
                                      : fmt::format("The change is significant: {} gains are new.\n", changed_cells()));
}

std::string Calibration::json() const {
  Json report{{"format", "blau-calibration"},
              {"version", 1},
              {"events", events_},
              {"iterations", fit_.iterations},
              {"is_significant", changed_cells() > 0},
              {"spread_significance", spread_significance()},
              {"max_cell_error", max_cell_error_}};
  for (uint32_t region = 0; region < region_count; ++region) {
    Json& entry = report["regions"][region_names[region]] = shift_json(fit_.regions[region]);
    entry["peak_before"] = peak_json(before_[region]);
    entry["peak_after"] = peak_json(after_[region]);
  }
  report["cells"] = Json::array();
  for (uint32_t cell = 0; cell < cell_count; ++cell) {
    Json entry = shift_json(fit_.cells[cell]);
    entry["calibrated"] = is_calibrated(cell);
    entry["applied"] = factors_[cell];
    report["cells"].push_back(std::move(entry));
  }
  return report.dump(1) + "\n";
}

}  // namespace blau
