#pragma once

#include <algorithm>

#include "host/event/bytes.hpp"
#include "stream/past_cache.hpp"

namespace blau {

/// Brings bytes that will be needed next near the processor, a few at a time during other work. A packet's lists are
/// too short for the processor to learn to fetch them, and to ask for a whole one at once would stop it until most had
/// come.
class ReadAhead {
public:
  /// Work on the entries of so many events hides the fetching of as many.
  static constexpr size_t stretch = 128;

  explicit ReadAhead(Bytes bytes) : bytes_(bytes) {}

  /// Does not wait for them.
  void fetch_up_to(size_t place) {
    // The bytes need not start with a line, so they may end in one more.
    for (const size_t end = std::min(place, bytes_.size()) + cache_line; fetched_ < end; fetched_ += cache_line) {
      __builtin_prefetch(bytes_.data() + fetched_, 0, 2);
    }
  }

private:
  Bytes bytes_;
  size_t fetched_ = 0;
};

}  // namespace blau
