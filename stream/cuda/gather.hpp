#pragma once

// The kernels that put a staged batch in the order of its events: see stream/fragments.hpp.

#include <cuda_runtime_api.h>

#include "stream/fragments.hpp"

namespace blau::cuda {

void launch_ordering(cudaStream_t stream, const Gathering& gathering);

/// As share_cache_split, for these kernels.
cudaError_t share_ordering_cache_split();

}  // namespace blau::cuda
