#pragma once

#include <string_view>

#include "host/run/pipeline.hpp"

namespace blau {

/// How long work talks to whoever asked for it: a terminal, or Python. It is called on the thread that does the asking.
class Observer {
public:
  virtual ~Observer() = default;

  virtual void note(std::string_view text) = 0;
  virtual void warn(std::string_view text) = 0;
  /// False asks the work to stop early.
  virtual bool carry_on(const RunProgress& progress) = 0;
  /// What was last reported on has ended.
  virtual void end_progress() = 0;
};

}  // namespace blau
