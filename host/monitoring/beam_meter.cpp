#include "host/monitoring/beam_meter.hpp"

#include <algorithm>

namespace blau {

void BeamMeter::Moments::add(const HistogramCounts& offsets, double origin) {
  for (size_t cell = 1; cell <= offsets.bins(); ++cell) {
    if (offsets.cells[cell] == 0) continue;
    const auto entries = static_cast<double>(offsets.cells[cell]);
    const double position = origin + offsets.centre(cell);
    count += entries;
    sum += entries * position;
    sum_of_squares += entries * square(position);
  }
}

BeamCoordinate BeamMeter::Moments::with(const Moments& other) const {
  const double entries = count + other.count, mean = (sum + other.sum) / entries;
  const double variance = std::max(sum_of_squares + other.sum_of_squares - entries * square(mean), 0.0) / (entries - 1);
  return {.position = mean, .error = sqrt(variance / entries), .width = sqrt(variance)};
}

void BeamMeter::add(uint32_t run, const BeamLine& given, const RunCounts& counts, Clock::time_point now) {
  const auto x = counts.histograms.find("vertex_x"), y = counts.histograms.find("vertex_y");
  if (x == counts.histograms.end() || y == counts.histograms.end()) return;
  if (std::exchange(run_, run) != run) earlier_ = present_ = {now};
  if (present_.events >= spell_events && now - present_.start >= spell_time) earlier_ = std::exchange(present_, {now});
  present_.events += counts.events;
  present_.x.add(x->second, given.x);
  present_.y.add(y->second, given.y);
}

std::optional<MeasuredBeam> BeamMeter::measurement() const {
  const auto vertices =
      static_cast<uint64_t>(std::min(earlier_.x.count + present_.x.count, earlier_.y.count + present_.y.count));
  if (vertices < min_vertices) return std::nullopt;
  return MeasuredBeam{vertices, earlier_.x.with(present_.x), earlier_.y.with(present_.y)};
}

}  // namespace blau
