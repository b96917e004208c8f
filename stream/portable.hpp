#pragma once

#include <cstddef>
#include <cstdint>

/// Marks a function that kernels call. The CUDA compiler builds it for the GPU, and the C++ compiler for the CPU.
#ifdef __CUDACC__
#define BLAU_DEVICE __device__ __forceinline__
#else
#define BLAU_DEVICE inline
#endif

/// Unrolls the next loop on the GPU, which keeps the small arrays that it indexes in registers.
#ifdef __CUDACC__
#define BLAU_UNROLL _Pragma("unroll")
#else
#define BLAU_UNROLL
#endif

namespace blau {

using std::int16_t;
using std::int32_t;
using std::int64_t;
using std::int8_t;
using std::size_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

}  // namespace blau
