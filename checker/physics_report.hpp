#pragma once

#include <string>
#include <vector>

#include "checker/binned.hpp"

namespace blau {

/// Which way a figure should move.
enum class Better { higher, lower, nearer_one };

struct Figure {
  /// A summary has all figures, and a reference only those that are worth guarding.
  enum class Use { reference, summary };

  /// Such as "velo/01_velo/efficiency".
  std::string name;
  Better better = Better::higher;
  double value = 0, uncertainty = 0;
  /// A resolution is written as the sum of its width over its entries, divided by their number.
  double numerator = 0;
  uint64_t denominator = 0;
  Use use = Use::reference;
};

struct BinnedFigure {
  /// Such as "velo/01_velo/efficiency/pt".
  std::string name;
  BinnedRatio ratio;
};

struct BinnedResolution {
  /// Such as "long/momentum_resolution/p".
  std::string name;
  /// Of the residuals.
  std::string unit;
  BinnedResiduals residuals;
};

struct NamedHistogram {
  /// Such as "pv/z_residual".
  std::string name;
  /// What is counted, as the label of a plot, and its unit.
  std::string axis, unit;
  Distribution histogram;
};

/// A row of a sparse table.
struct NamedCounts {
  std::string name;
  std::vector<std::pair<std::string, uint64_t>> counts;
};

/// Fewer give no meaningful width.
inline constexpr uint64_t min_resolution_entries = 10;

/// A figure that is neither a ratio of counts nor a width.
struct Estimate {
  double value = 0, uncertainty = 0;
  uint64_t entries = 0;
};

struct PhysicsReport {
  /// Those that had truth to compare with.
  uint64_t events = 0;
  /// Those that had truth, but were rejected by a filter.
  uint64_t filtered_events = 0;
  std::string text;
  /// In the order of the text. A figure with nothing to count is left out.
  std::vector<Figure> figures;
  std::vector<BinnedFigure> binned;
  std::vector<BinnedResolution> binned_resolutions;
  std::vector<NamedHistogram> histograms;
  /// For each line, the events that it shares with others.
  std::vector<NamedCounts> line_overlaps;
  /// For some categories, the particles that each stage lost.
  std::vector<NamedCounts> losses;
  /// About the events that could not be checked.
  std::vector<std::string> warnings;

  /// Throws Error if there is no such figure.
  const Figure& figure(const std::string& name) const;

  /// Adds the figure alone.
  void add_figure(const std::string& name, Better better, const Ratio& ratio, Figure::Use use = Figure::Use::reference);
  /// The name of its axis is added to `name`. Nothing is added if all bins are empty.
  void add_binned(const std::string& name, const BinnedRatio& ratio);
  void add_binned(const std::string& name, const std::string& unit, const BinnedResiduals& residuals);
  /// Nothing is added if it is empty.
  void add_histogram(NamedHistogram histogram);
  /// These add the figure and a row of text.
  void add_ratio(const std::string& name, const std::string& label, Better better, const Ratio& ratio);
  /// The figure is in the residuals' own unit. The text is in `unit`, of which that has `scale`.
  void add_resolution(const std::string& name, const std::string& label, const Residuals& residuals, double scale,
                      const std::string& unit);
  void add_pull(const std::string& name, const std::string& label, const Residuals& pulls);
  void add_estimate(const std::string& name, const std::string& label, Better better, const Estimate& estimate,
                    double scale = 1, const std::string& unit = "");
};

/// The start of a row of text.
std::string row_label(const std::string& label);

}  // namespace blau
