#include "host/monitoring/beam_meter.hpp"

#include <gtest/gtest.h>

namespace blau {
namespace {

using namespace std::chrono_literals;

constexpr BeamLine given{1, -2};

/// Half of the vertices lie 0.1 mm to either side of the offset, in bins of 0.1 mm. Others lie out of the range.
RunCounts events_at(uint64_t events, size_t offset_in_bins, uint64_t vertices = 100) {
  HistogramCounts offsets{"mm", -0.55, 0.55, std::vector<uint64_t>(13)};
  offsets.cells[5 + offset_in_bins] = offsets.cells[7 + offset_in_bins] = vertices / 2;
  offsets.cells.back() = 7;
  return {.events = events, .histograms = {{"vertex_x", offsets}, {"vertex_y", offsets}}};
}

TEST(BeamMeter, GivesTheMeanItsErrorAndTheSpread) {
  BeamMeter meter;
  meter.add(1, given, events_at(10, 2), {});
  const MeasuredBeam beam = meter.measurement().value();
  EXPECT_EQ(beam.vertices, 100);
  EXPECT_NEAR(beam.x.position, 1.2, 1e-9);
  EXPECT_NEAR(beam.y.position, -1.8, 1e-9);
  EXPECT_NEAR(beam.x.width, 0.1 * std::sqrt(100.0 / 99), 1e-9);
  EXPECT_NEAR(beam.y.error, 0.1 / std::sqrt(99.0), 1e-9);
}

TEST(BeamMeter, ForgetsOnlyWhenBothTimeAndEventsHavePassed) {
  const auto position_after = [](uint64_t events, std::chrono::seconds step) {
    BeamMeter meter;
    for (const int turn : {0, 1, 2}) {
      meter.add(1, given, events_at(events, turn == 0 ? 3 : 0), BeamMeter::Clock::time_point(turn * step));
    }
    return meter.measurement().value().x.position;
  };
  EXPECT_NEAR(position_after(1000, 5s), 1, 1e-9);
  EXPECT_NEAR(position_after(1000, 1s), 1.1, 1e-9);
  EXPECT_NEAR(position_after(10, 5s), 1.1, 1e-9);
}

TEST(BeamMeter, HasNoMeasurementOnceTheVerticesStop) {
  BeamMeter meter;
  for (const int turn : {0, 1, 2}) {
    meter.add(1, given, events_at(1000, 0, turn == 0 ? 100 : 4), BeamMeter::Clock::time_point(turn * 5s));
    EXPECT_EQ(meter.measurement().has_value(), turn < 2);
  }
}

}  // namespace
}  // namespace blau
