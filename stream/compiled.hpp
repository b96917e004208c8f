#pragma once

#include "stream/launch.hpp"

namespace blau {

// Each algorithm's kernels are built in sources of their own, so that changing one rebuilds little.

template <class A>
void run_on_cpu(const void* algorithm, const Launch& launch);

template <class A>
const void* cuda_kernel();

}  // namespace blau
