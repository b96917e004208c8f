#include "checker/physics_report.hpp"

#include <algorithm>

#include "stream/error.hpp"

namespace blau {

std::string row_label(const std::string& label) { return fmt::format("{:<33}:", label); }

const Figure& PhysicsReport::figure(const std::string& name) const {
  std::vector<std::string> names;
  for (const Figure& known : figures) {
    if (known.name == name) return known;
    names.push_back(known.name);
  }
  throw Error("The checker has no figure '{}'. {}", name, suggest(name, names));
}

void PhysicsReport::add_figure(const std::string& name, Better better, const Ratio& ratio, Figure::Use use) {
  if (ratio.denominator == 0) return;
  figures.push_back(
      {name, better, ratio.value(), ratio.uncertainty(), static_cast<double>(ratio.numerator), ratio.denominator, use});
}

void PhysicsReport::add_binned(const std::string& name, const BinnedRatio& ratio) {
  const auto is_filled = [](const Ratio& bin) { return bin.denominator > 0; };
  if (std::ranges::any_of(ratio.bins(), is_filled)) binned.push_back({name + "/" + ratio.axis().name, ratio});
}

void PhysicsReport::add_binned(const std::string& name, const std::string& unit, const BinnedResiduals& residuals) {
  if (std::ranges::none_of(residuals.bins(), [](const Residuals& bin) { return bin.entries() > 0; })) return;
  binned_resolutions.push_back({name + "/" + residuals.axis().name, unit, residuals});
}

void PhysicsReport::add_histogram(NamedHistogram histogram) {
  if (histogram.histogram.entries() > 0) histograms.push_back(std::move(histogram));
}

void PhysicsReport::add_ratio(const std::string& name, const std::string& label, Better better, const Ratio& ratio) {
  if (ratio.denominator == 0) return;
  add_figure(name, better, ratio);
  text += fmt::format("{} {:7}/{:7} {:6.2f}% +/- {:.2f}\n", row_label(label), ratio.numerator, ratio.denominator,
                      100 * ratio.value(), 100 * ratio.uncertainty());
}

void PhysicsReport::add_resolution(const std::string& name, const std::string& label, const Residuals& residuals,
                                   double scale, const std::string& unit) {
  const uint64_t entries = residuals.entries();
  if (entries < min_resolution_entries) return;
  const double width = residuals.resolution(), uncertainty = residuals.resolution_uncertainty();
  figures.push_back({name, Better::lower, width, uncertainty, width * static_cast<double>(entries), entries});
  text += fmt::format("{} {:7.3f} +/- {:6.3f} {:<2}  median {:+7.3f}, {} entries\n", row_label(label), scale * width,
                      scale * uncertainty, unit, scale * residuals.median(), entries);
}

void PhysicsReport::add_pull(const std::string& name, const std::string& label, const Residuals& pulls) {
  if (pulls.entries() < min_resolution_entries) return;
  add_resolution(name, label, pulls, 1, "");
  figures.back().better = Better::nearer_one;
}

void PhysicsReport::add_estimate(const std::string& name, const std::string& label, Better better,
                                 const Estimate& estimate, double scale, const std::string& unit) {
  const auto [value, uncertainty, entries] = estimate;
  if (entries < min_resolution_entries) return;
  figures.push_back({name, better, value, uncertainty, value * static_cast<double>(entries), entries});
  text += fmt::format("{} {:7.4f} +/- {:6.4f} {:<2}  {} entries\n", row_label(label), scale * value,
                      scale * uncertainty, unit, entries);
}

}  // namespace blau
