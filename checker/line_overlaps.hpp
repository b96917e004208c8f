#pragma once

#include <map>

#include "checker/physics_report.hpp"

namespace blau {

/// How often lines fire together. It counts each distinct set of fired lines, so an event costs no more than its
/// decisions, however many pairs they make.
class LineOverlaps {
public:
  /// Only the lines that fired most often are written: 4,000 lines can make eight million pairs.
  static constexpr size_t most_lines = 256;

  /// The numbers of the lines that an event fired.
  void add(std::span<const uint32_t> fired);
  static auto sums(auto& self) { return std::tie(self.events_); }
  void write(PhysicsReport& report, std::span<const std::string> line_names) const;

private:
  /// A bit for each line, up to the last that is set.
  using LineSet = std::vector<uint64_t>;

  /// Their numbers, rising.
  std::vector<uint32_t> busiest_lines(size_t line_count) const;

  std::map<LineSet, uint64_t> events_;
};

}  // namespace blau
