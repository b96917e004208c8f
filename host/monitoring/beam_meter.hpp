#pragma once

#include <chrono>
#include <optional>

#include "device/event/beam_line.hpp"
#include "host/run/run_counts.hpp"

namespace blau {

/// In mm.
struct BeamCoordinate {
  double position = 0;
  /// Statistical.
  double error = 0;
  /// The standard deviation of the vertices, which includes their resolution.
  double width = 0;
};

struct MeasuredBeam {
  uint64_t vertices = 0;
  BeamCoordinate x, y;
};

/// Measures the beam line from the histograms vertex_x and vertex_y, over the present spell and the one before.
class BeamMeter {
public:
  using Clock = std::chrono::steady_clock;

  /// A spell lasts until it has both.
  static constexpr std::chrono::seconds spell_time{5};
  static constexpr uint64_t spell_events = 1000;
  static constexpr uint64_t min_vertices = 10;

  /// The events were reconstructed with the `given` beam line. With another run, it starts anew.
  void add(uint32_t run, const BeamLine& given, const RunCounts& counts, Clock::time_point now);
  /// Nothing while it has too few vertices.
  std::optional<MeasuredBeam> measurement() const;

private:
  struct Moments {
    double count = 0, sum = 0, sum_of_squares = 0;

    void add(const HistogramCounts& offsets, double origin);
    BeamCoordinate with(const Moments& other) const;
  };

  struct Spell {
    Clock::time_point start;
    uint64_t events = 0;
    Moments x, y;
  };

  std::optional<uint32_t> run_;
  Spell earlier_, present_;
};

}  // namespace blau
