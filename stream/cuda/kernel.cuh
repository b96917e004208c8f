#pragma once

// Builds an algorithm for the GPU. CMake writes a source that includes this for each algorithm.

#include <algorithm>

#include "stream/compiled.hpp"
#include "stream/cuda/group.cuh"

namespace blau {

/// As many as the algorithm asks for, or as the kind of GPU that is being compiled for can hold.
template <class A>
constexpr uint32_t resident_groups() {
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000 || __CUDA_ARCH__ == 1030
  constexpr uint32_t most_threads = 2048, most_groups = 32;
#elif __CUDA_ARCH__ == 750
  constexpr uint32_t most_threads = 1024, most_groups = 16;
#else
  constexpr uint32_t most_threads = 1536, most_groups = 16;
#endif
#if __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000 || __CUDA_ARCH__ == 1030
  constexpr uint32_t scratch_bytes = 228 << 10;
#elif __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 870
  constexpr uint32_t scratch_bytes = 164 << 10;
#elif __CUDA_ARCH__ == 750
  constexpr uint32_t scratch_bytes = 64 << 10;
#else
  constexpr uint32_t scratch_bytes = 100 << 10;
#endif
  constexpr uint32_t by_scratch = std::max(1U, scratch_bytes / std::max(1U, A::scratch_bytes));
  return std::min({A::groups_per_multiprocessor, most_groups, most_threads / A::threads, by_scratch});
}

template <class A>
__global__ void __launch_bounds__(A::threads, resident_groups<A>())
    kernel(const __grid_constant__ A algorithm, const __grid_constant__ Launch launch) {
  const uint32_t entry = launch.order[blockIdx.x];
  if (entry == 0) return;
  const EventHandle event(launch, entry - 1);
  if (!event.is_due(A::sees_stopped_events)) return;
  cuda::EventGroup<A::threads> group(event);
  algorithm.run(group);
}

template <class A>
const void* cuda_kernel() {
  return reinterpret_cast<const void*>(&kernel<A>);
}

}  // namespace blau
