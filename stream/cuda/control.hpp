#pragma once

// The kernels that start and end every run of a batch.

#include <cuda_runtime_api.h>

#include "stream/launch.hpp"

namespace blau::cuda {

/// The events to run. The host writes this to mapped memory, so that the graph never changes.
struct Request {
  uint32_t first_event;
  uint32_t events;
};

/// Follows the clearing of the control block.
void launch_open_batch(cudaStream_t stream, const Launch& launch, const Request* request, const Range* raw_ranges,
                       uint32_t inputs, uint32_t max_events);

/// A column, or the control block, to be copied to mapped memory.
struct Export {
  const std::byte* from;
  std::byte* to;
  /// The rows in use, or null to copy all.
  const uint32_t* claimed;
  uint32_t capacity;
  uint32_t row_bytes;
};

void launch_export(cudaStream_t stream, const BatchState* batch, const Export* exports, uint32_t count);

/// Kernels share a multiprocessor only if they split its memory alike between scratch and cache.
inline constexpr uint32_t scratch_percent = 75;

/// Gives these two kernels that split.
cudaError_t share_cache_split();

/// Fails if the program holds no code for the current GPU.
cudaError_t probe_kernels();

}  // namespace blau::cuda
