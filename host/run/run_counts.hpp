#pragma once

#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "stream/results.hpp"

namespace blau {

struct CompiledMenu;

/// The events that a line keeps, or several lines together.
struct KeptEvents {
  uint64_t events = 0;
  /// Those that no other line keeps.
  uint64_t exclusive = 0;
  /// The sizes of their records, in 32-bit words, whose squares do not overflow as soon as those of bytes.
  uint64_t words = 0, squared_words = 0;

  static auto sums(auto& self) { return std::tie(self.events, self.exclusive, self.words, self.squared_words); }
};

/// What was put in a Histogram port.
struct HistogramCounts {
  std::string unit;
  double lowest = 0, highest = 0;
  /// What lies below, then the bins, then what lies above.
  std::vector<uint64_t> cells;

  size_t bins() const { return cells.size() - 2; }
  /// With the division last, round numbers stay round.
  double upper_edge(size_t cell) const {
    const auto below = static_cast<double>(cell), all = static_cast<double>(bins());
    return (lowest * (all - below) + highest * below) / all;
  }
  double centre(size_t cell) const { return upper_edge(cell) - (upper_edge(1) - lowest) / 2; }

  static auto sums(auto& self) { return std::tie(self.unit, self.lowest, self.highest, self.cells); }
  /// One without cells becomes the other.
  void merge(const HistogramCounts& other);
};

/// With nothing in it.
HistogramCounts empty_histogram(const Port& port);

/// What happened to some events.
struct RunCounts {
  uint64_t events = 0;
  /// A batch that had to run in parts counts once for each.
  uint64_t batches = 0;
  /// By any line, and by the physics lines.
  KeptEvents selected, physics;
  /// By each line's number. Lines that never fired may be missing at the end.
  std::vector<KeptEvents> lines;
  /// How often each fault and each counter was raised.
  std::map<std::string, uint64_t, std::less<>> errors, counters;
  std::map<std::string, HistogramCounts, std::less<>> histograms;
  /// How often simulated events repeat a collision. It is set for a whole run, and is not added up.
  double collision_reuse = 1;

  KeptEvents kept_by(size_t line) const { return line < lines.size() ? lines[line] : KeptEvents{}; }

  /// Lines are counted if there is a menu, and the engine keeps the Decisions. `detector_bytes` is indexed like the
  /// results.
  void add(const Results& results, const CompiledMenu* menu, std::span<const uint32_t> detector_bytes);
  void add(const RunCounts& other);
  static auto sums(auto& self) {
    return std::tie(self.events, self.batches, self.selected, self.physics, self.lines, self.errors, self.counters,
                    self.histograms);
  }
};

}  // namespace blau
