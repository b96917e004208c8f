#pragma once

// Builds an algorithm for the CPU. CMake writes a source that includes this for each algorithm.

#include "stream/compiled.hpp"
#include "stream/cpu/group.hpp"

namespace blau {

template <class A>
void run_on_cpu(const void* algorithm, const Launch& launch) {
  const BatchState& batch = *launch.batch;
  for (uint32_t index = batch.first_event; index < batch.first_event + batch.events; ++index) {
    const EventHandle event(launch, index);
    if (!event.is_due(A::sees_stopped_events)) continue;
    cpu::EventGroup<A::threads> group(event);
    static_cast<const A*>(algorithm)->run(group);
  }
}

}  // namespace blau
