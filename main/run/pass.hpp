#pragma once

#include "host/run/hardware.hpp"
#include "main/run/observer.hpp"
#include "main/run/run_request.hpp"

namespace blau {

/// One pass over the input, with the memory for it.
class Pass {
public:
  Pass(const RunRequest& request, const Sequence& sequence, const Conditions& conditions, Workload workload,
       RunSettings settings);

  const Engine& engine() const { return *engines_.front(); }
  std::string describe() const;

  RunOutcome run(EventSource& source, Observer& observer);

private:
  RunSettings settings_;
  RunShape shape_{};
  std::vector<std::unique_ptr<Engine>> engines_;
  std::optional<Pipeline> pipeline_;
};

}  // namespace blau
