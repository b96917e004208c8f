#pragma once

#include <cstddef>
#include <cstdint>

/// Marks a function that kernels call. The CUDA compiler builds it for the GPU, and the C++ compiler for the CPU.
#ifdef __CUDACC__
#define BLAU_DEVICE __device__ __forceinline__
#elif defined(BLAU_LANES) && defined(__x86_64__)
// The usual calling convention packs pairs of floats into vectors, and a loop that has those cannot be vectorised.
#define BLAU_DEVICE __attribute__((always_inline, ms_abi)) inline
#else
#define BLAU_DEVICE inline
#endif

/// Unrolling the next loop keeps the small arrays that it indexes in registers. Forbidding it on a GPU makes a loop
/// that usually turns once or twice much cheaper. A long loop within a stage that is InLanes needs the third form.
#ifdef __CUDACC__
#define BLAU_UNROLL _Pragma("unroll")
#define BLAU_NO_UNROLL _Pragma("unroll 1")
#define BLAU_UNROLL_ON_CPU BLAU_NO_UNROLL
#elif defined(BLAU_LANES)
#define BLAU_UNROLL _Pragma("unroll")
#define BLAU_NO_UNROLL
#define BLAU_UNROLL_ON_CPU BLAU_UNROLL
#else
#define BLAU_UNROLL
#define BLAU_NO_UNROLL
#define BLAU_UNROLL_ON_CPU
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
