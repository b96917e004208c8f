#pragma once

#include <map>
#include <span>

#include "main/run/run_request.hpp"

namespace blau {

/// How the decisions of a replay differ from those that were taken. Lines are matched by name.
class DecisionChanges {
public:
  /// With the names of the lines that it fired, then and now.
  void add(EventNumber event, std::span<const std::string_view> taken, std::span<const std::string_view> replayed);

  uint64_t events() const { return events_; }
  uint64_t gained() const;
  uint64_t lost() const;

  /// The events that each line gained and lost, and then a table of their counts. Empty if nothing differs.
  std::string text() const;

private:
  struct Changes {
    uint64_t taken = 0, replayed = 0;
    std::vector<EventNumber> gained, lost;

    void add(EventNumber event, bool was_taken, bool is_replayed);
  };

  Changes& changes_of(std::string_view line);

  uint64_t events_ = 0;
  std::map<std::string, Changes, std::less<>> by_line_;
  /// Whether the event is kept at all.
  Changes any_line_;
};

}  // namespace blau
