#pragma once

// The kernel that puts a staged batch in the order of its events: see stream/fragments.hpp.

#include <cuda_runtime_api.h>

#include "stream/fragments.hpp"

namespace blau::cuda {

void launch_fetch(cudaStream_t stream, const Gathering& gathering, uint32_t blocks);
void launch_ordering(cudaStream_t stream, const Gathering& gathering);

/// As share_cache_split, for this kernel.
cudaError_t share_ordering_cache_split();

}  // namespace blau::cuda
