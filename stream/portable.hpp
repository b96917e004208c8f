#pragma once

#include <cstddef>
#include <cstdint>

/// Marks a function that kernels call. The CUDA compiler builds it for the GPU, and the C++ compiler for the CPU.
#ifdef __CUDACC__
#define BLAU_DEVICE __device__ __forceinline__
#else
#define BLAU_DEVICE inline
#endif

/// Unrolling the next loop keeps the small arrays that it indexes in a GPU's registers. Forbidding it makes a loop
/// that usually turns once or twice much cheaper.
#ifdef __CUDACC__
#define BLAU_UNROLL _Pragma("unroll")
#define BLAU_NO_UNROLL _Pragma("unroll 1")
#else
#define BLAU_UNROLL
#define BLAU_NO_UNROLL
#endif

#ifndef V_INC
#define V_INC 1
#endif
#ifndef V_PF
#define V_PF 1
#endif
#ifndef V_AHEAD
#define V_AHEAD 1
#endif
#ifndef V_LOADS
#define V_LOADS 4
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
