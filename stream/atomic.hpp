#pragma once

// Updates that the threads of a group may make to the same place at once. Their order differs from run to run, so a
// returned value may choose a place in scratch, but must never reach a result. On the CPU one thread serves a whole
// batch, and they are plain operations.

#include <type_traits>

#include "stream/span.hpp"

namespace blau {

/// The type that the hardware's instructions take for T.
template <class T>
using AtomicWord = std::conditional_t<sizeof(T) == 8, unsigned long long, T>;

#ifdef __CUDA_ARCH__
#define BLAU_ATOMIC_UPDATE(instruction, result) return instruction(reinterpret_cast<AtomicWord<T>*>(&place), value)
#else
#define BLAU_ATOMIC_UPDATE(instruction, result) \
  const T before = place;                       \
  place = (result);                             \
  return before
#endif

// Each takes int32_t, uint32_t or uint64_t, and returns the value from before.

template <class T>
BLAU_DEVICE T atomic_add(T& place, std::type_identity_t<T> value) {
  static_assert(std::is_integral_v<T>, "the order of a floating-point sum must be fixed: use a tile's sum");
  BLAU_ATOMIC_UPDATE(atomicAdd, before + value);
}

template <class T>
BLAU_DEVICE T atomic_min(T& place, std::type_identity_t<T> value) {
  BLAU_ATOMIC_UPDATE(atomicMin, value < before ? value : before);
}

template <class T>
BLAU_DEVICE T atomic_or(T& place, std::type_identity_t<T> value) {
  BLAU_ATOMIC_UPDATE(atomicOr, before | value);
}

#undef BLAU_ATOMIC_UPDATE

/// For counters of 16 bits, which must not overflow. Their array must start at a whole word, as scratch does.
BLAU_DEVICE uint32_t atomic_increment(Span<uint16_t> counters, uint32_t index) {
#ifdef __CUDA_ARCH__
  const uint32_t shift = index % 2 * 16;
  return atomicAdd(reinterpret_cast<uint32_t*>(counters.data()) + index / 2, 1U << shift) >> shift & 0xFFFF;
#else
  return counters[index]++;
#endif
}

}  // namespace blau
