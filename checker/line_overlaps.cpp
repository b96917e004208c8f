#include "checker/line_overlaps.hpp"

#include <algorithm>

namespace blau {
namespace {

bool holds(std::span<const uint64_t> set, size_t line) {
  return line / 64 < set.size() && (set[line / 64] >> line % 64 & 1) != 0;
}

}  // namespace

void LineOverlaps::add(std::span<const uint32_t> fired) {
  if (fired.empty()) return;
  LineSet set(std::ranges::max(fired) / 64 + 1);
  for (const uint32_t line : fired) set[line / 64] |= uint64_t{1} << line % 64;
  ++events_[set];
}

std::vector<uint32_t> LineOverlaps::busiest_lines(size_t line_count) const {
  std::vector<uint64_t> fired(line_count);
  for (const auto& [set, events] : events_) {
    for (size_t line = 0; line < line_count; ++line) fired[line] += holds(set, line) ? events : 0;
  }
  std::vector<uint32_t> lines;
  for (uint32_t line = 0; line < line_count; ++line) {
    if (fired[line] > 0) lines.push_back(line);
  }
  std::ranges::stable_sort(lines, [&](uint32_t a, uint32_t b) { return fired[a] > fired[b]; });
  lines.resize(std::min(lines.size(), most_lines));
  std::ranges::sort(lines);
  return lines;
}

void LineOverlaps::write(PhysicsReport& report, std::span<const std::string> line_names) const {
  const std::vector<uint32_t> lines = busiest_lines(line_names.size());
  std::vector together(lines.size(), std::vector<uint64_t>(lines.size()));
  for (const auto& [set, events] : events_) {
    std::vector<size_t> fired;
    for (size_t place = 0; place < lines.size(); ++place) {
      if (holds(set, lines[place])) fired.push_back(place);
    }
    for (const size_t row : fired) {
      for (const size_t column : fired) together[row][column] += events;
    }
  }
  for (size_t row = 0; row < lines.size(); ++row) {
    NamedCounts overlaps{line_names[lines[row]]};
    for (size_t column = 0; column < lines.size(); ++column) {
      if (together[row][column] > 0) overlaps.counts.emplace_back(line_names[lines[column]], together[row][column]);
    }
    report.line_overlaps.push_back(std::move(overlaps));
  }
}

}  // namespace blau
