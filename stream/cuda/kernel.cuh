#pragma once

// Builds an algorithm for the GPU. CMake writes a source that includes this for each algorithm.

#include "stream/compiled.hpp"
#include "stream/cuda/group.cuh"

namespace blau {

template <class A>
__global__ void __launch_bounds__(A::threads, A::groups_per_multiprocessor)
    kernel(const __grid_constant__ A algorithm, const __grid_constant__ Launch launch) {
  if (blockIdx.x >= launch.batch->events) return;
  const EventHandle event(launch, launch.batch->first_event + blockIdx.x);
  if (!event.is_due(A::sees_stopped_events)) return;
  cuda::EventGroup<A::threads> group(event);
  algorithm.run(group);
}

template <class A>
const void* cuda_kernel() {
  return reinterpret_cast<const void*>(&kernel<A>);
}

}  // namespace blau
