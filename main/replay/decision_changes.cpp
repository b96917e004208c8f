#include "main/replay/decision_changes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace blau {
namespace {

/// No line's name has a space.
constexpr std::string_view any_line = "Any line";

/// In the form that --event takes.
std::string event_list(std::string_view line, std::string_view change, std::vector<EventNumber> events) {
  if (events.empty()) return "";
  std::ranges::sort(events);
  std::string text = fmt::format("{} {} ", line, change);
  for (const EventNumber& number : events) text += fmt::format("{}:{},", number.run, number.event);
  text.back() = '\n';
  return text;
}

}  // namespace

void DecisionChanges::Changes::add(EventNumber event, bool was_taken, bool is_replayed) {
  if (was_taken) ++taken;
  if (is_replayed) ++replayed;
  if (was_taken != is_replayed) (was_taken ? lost : gained).push_back(event);
}

DecisionChanges::Changes& DecisionChanges::changes_of(std::string_view line) {
  const auto found = by_line_.find(line);
  return found == by_line_.end() ? by_line_[std::string(line)] : found->second;
}

void DecisionChanges::add(EventNumber event, std::span<const std::string_view> taken,
                          std::span<const std::string_view> replayed) {
  ++events_;
  for (const std::string_view line : taken) changes_of(line).add(event, true, std::ranges::count(replayed, line) > 0);
  for (const std::string_view line : replayed) {
    if (std::ranges::count(taken, line) == 0) changes_of(line).add(event, false, true);
  }
  any_line_.add(event, !taken.empty(), !replayed.empty());
}

uint64_t DecisionChanges::gained() const {
  uint64_t sum = 0;
  for (const auto& [line, changes] : by_line_) sum += changes.gained.size();
  return sum;
}

uint64_t DecisionChanges::lost() const {
  uint64_t sum = 0;
  for (const auto& [line, changes] : by_line_) sum += changes.lost.size();
  return sum;
}

std::string DecisionChanges::text() const {
  std::vector<std::pair<std::string_view, const Changes*>> rows;
  size_t width = any_line.size();
  for (const auto& [line, changes] : by_line_) {
    if (changes.gained.empty() && changes.lost.empty()) continue;
    rows.emplace_back(line, &changes);
    width = std::max(width, line.size());
  }
  if (rows.empty()) return "";
  rows.emplace_back(any_line, &any_line_);

  const auto row = [width](std::string_view line, auto... counts) {
    return fmt::format("{:<{}}{:>10}{:>10}{:>10}{:>10}\n", line, width, counts...);
  };
  std::string lists, table = row("Line", "Taken", "Replayed", "Gained", "Lost");
  for (const auto& [line, changes] : rows) {
    lists += event_list(line, "gained", changes->gained) + event_list(line, "lost", changes->lost);
    table += row(line, changes->taken, changes->replayed, changes->gained.size(), changes->lost.size());
  }
  return lists + '\n' + table + '\n';
}

}  // namespace blau
