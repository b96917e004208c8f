#pragma once

// Arithmetic that gives the same bits on the CPU and the GPU.
//
// IEEE 754 fixes +, -, *, /, sqrt and fma. It does not fix libm, the minimum of a NaN, or a conversion that overflows,
// so kernels, derived constants and the simulation use these functions instead. Neither compiler contracts a * b + c:
// write fma where it is wanted. The bits of a NaN do differ, so never store one or use it as a key.

#include <bit>
#include <cmath>
#include <limits>

#include "stream/portable.hpp"

namespace blau {

inline constexpr float pi = 3.14159265358979F;
inline constexpr float infinity = std::numeric_limits<float>::infinity();

template <class To, class From>
BLAU_DEVICE To bit_cast(const From& value) {
  static_assert(sizeof(To) == sizeof(From));
  return __builtin_bit_cast(To, value);
}

/// The first argument if either is NaN.
template <class T>
BLAU_DEVICE T min(T first, T second) {
  return second < first ? second : first;
}

/// The first argument if either is NaN.
template <class T>
BLAU_DEVICE T max(T first, T second) {
  return second > first ? second : first;
}

/// `low` if the value is NaN.
template <class T>
BLAU_DEVICE T clamp(T value, T low, T high) {
  return min(max(low, value), high);
}

template <class T>
BLAU_DEVICE T square(T value) {
  return value * value;
}

BLAU_DEVICE float abs(float value) { return ::fabsf(value); }
BLAU_DEVICE double abs(double value) { return ::fabs(value); }
BLAU_DEVICE int abs(int value) { return value < 0 ? -value : value; }
BLAU_DEVICE float sqrt(float value) { return ::sqrtf(value); }
BLAU_DEVICE double sqrt(double value) { return ::sqrt(value); }
BLAU_DEVICE float floor(float value) { return ::floorf(value); }
BLAU_DEVICE float copy_sign(float size, float sign) { return ::copysignf(size, sign); }
BLAU_DEVICE bool is_finite(float value) { return abs(value) < infinity; }

/// a * b + c, rounded once.
BLAU_DEVICE float fma(float a, float b, float c) { return ::fmaf(a, b, c); }

/// Rounds towards zero. Saturates, and gives 0 for NaN.
BLAU_DEVICE int32_t to_int(float value) {
#ifdef __CUDA_ARCH__
  return __float2int_rz(value);
#else
  // Without a branch, so that a loop around it can use vector instructions.
  constexpr float limit = 0x1p31F;
  const auto within = static_cast<int32_t>(abs(value) < limit ? value : 0.F);
  const int32_t below = value <= -limit ? std::numeric_limits<int32_t>::min() : within;
  return value >= limit ? std::numeric_limits<int32_t>::max() : below;
#endif
}

/// The bin of a coordinate given in bins. What lies outside 0 to bins - 1 goes to the nearer end, and NaN to 0.
/// There are at most 2^24 bins.
BLAU_DEVICE uint32_t to_bin(float coordinate, uint32_t bins) {
  const auto last = static_cast<int32_t>(bins) - 1;
#ifdef __CUDA_ARCH__
  return clamp(to_int(coordinate), 0, last);
#else
  return static_cast<int32_t>(clamp(coordinate, 0.F, static_cast<float>(last)));
#endif
}

/// An integer that sorts as the float does, for the keys of sort and best_of.
BLAU_DEVICE uint32_t ordered_bits(float value) {
  const auto bits = bit_cast<uint32_t>(value);
  return (bits >> 31) != 0 ? ~bits : bits | 0x80000000U;
}

BLAU_DEVICE uint32_t count_ones(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return std::popcount(bits);
#endif
}

/// The position of the lowest set bit, of which there must be one.
BLAU_DEVICE uint32_t lowest_bit(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return std::countr_zero(bits);
#endif
}

/// The position of the highest set bit, of which there must be one. On a GPU it is cheaper than the lowest.
BLAU_DEVICE uint32_t highest_bit(uint32_t bits) {
#ifdef __CUDA_ARCH__
  uint32_t position = 0;
  asm("bfind.u32 %0, %1;" : "=r"(position) : "r"(bits));
  return position;
#else
  return std::bit_width(bits) - 1;
#endif
}

/// Calls visit(position) for each set bit, from the highest down.
BLAU_DEVICE void for_each_bit(uint32_t bits, auto&& visit) {
  BLAU_NO_UNROLL
  while (bits != 0) {
    const uint32_t position = highest_bit(bits);
    bits ^= 1U << position;
    visit(position);
  }
}

/// `count` bits of a word, starting at bit `first`. The count is below 32.
BLAU_DEVICE uint32_t bit_field(uint32_t word, uint32_t first, uint32_t count) {
  return (word >> first) & ((1U << count) - 1);
}

/// The 32 bits of two words that start at bit `first` % 32 of the lower.
BLAU_DEVICE uint32_t bits_between(uint32_t low, uint32_t high, uint32_t first) {
#ifdef __CUDA_ARCH__
  return __funnelshift_r(low, high, first);
#else
  return low >> first % 32 | high << 1 << (31 - first % 32);
#endif
}

/// The 32 bits of an array that start at bit `first` % 32 of this word, and go on in the next.
BLAU_DEVICE uint32_t bits_from(const uint32_t& word, uint32_t first) {
#ifdef __CUDA_ARCH__
  return bits_between(word, (&word)[1], first);
#else
  uint64_t both = 0;
  __builtin_memcpy(&both, &word, sizeof(both));
  return static_cast<uint32_t>(both >> first % 32);
#endif
}

/// c0 + c1 x + c2 x^2 + ..., by Horner's rule.
template <class... Higher>
BLAU_DEVICE float polynomial(float x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return constant;
  } else {
    return fma(x, polynomial(x, higher...), constant);
  }
}

/// 1 / x to a relative 2e-5, for 1e-30 < |x| < 1e30, in five instructions and without the branch of a division.
BLAU_DEVICE float fast_reciprocal(float x) {
  // Subtracting the bits negates the exponent, which is a first guess good to 5%. Each Newton step squares the error.
  auto guess = bit_cast<float>(0x7EF30000U - bit_cast<uint32_t>(x));
  guess = fma(guess, fma(-x, guess, 1.F), guess);
  return fma(guess, fma(-x, guess, 1.F), guess);
}

/// The natural logarithm, to a relative 3e-7. Minus infinity at and below zero, and for NaN.
BLAU_DEVICE float log(float x) {
  if (!(x > 0)) return -infinity;
  if (x == infinity) return x;
  const bool subnormal = x < std::numeric_limits<float>::min();
  const auto bits = bit_cast<int32_t>(subnormal ? x * 0x1p24F : x);
  // Split into 2^exponent times a mantissa between 1/sqrt(2) and sqrt(2), then sum the series of 2 artanh.
  const int32_t exponent = (bits - bit_cast<int32_t>(0.70710678F)) >> 23;
  const auto mantissa = bit_cast<float>(bits - exponent * (1 << 23));
  const float ratio = (mantissa - 1) / (mantissa + 1);
  const float series = ratio * polynomial(ratio * ratio, 2.F, 2.F / 3, 2.F / 5, 2.F / 7, 2.F / 9);
  return fma(static_cast<float>(exponent - (subnormal ? 24 : 0)), 0.69314718F, series);
}

/// e^x, to a relative 3e-7. Zero below -87 and for NaN, and infinite above 88.
BLAU_DEVICE float exp(float x) {
  if (!(x > -87.F)) return 0;
  if (x > 88.F) return infinity;
  constexpr double ln2 = 0.6931471805599453;
  constexpr auto ln2_head = static_cast<float>(ln2);
  constexpr auto ln2_tail = static_cast<float>(ln2 - ln2_head);
  const float exponent = floor(fma(x, static_cast<float>(1 / ln2), 0.5F));
  const float rest = fma(-exponent, ln2_tail, fma(-exponent, ln2_head, x));
  const float series = polynomial(rest, 1.F, 1.F, 1.F / 2, 1.F / 6, 1.F / 24, 1.F / 120, 1.F / 720, 1.F / 5040);
  return series * bit_cast<float>((to_int(exponent) + 127) << 23);
}

/// The angle of (x, y), from -pi to pi, to 5e-7. Zero at the origin.
BLAU_DEVICE float atan2(float y, float x) {
  const float small = min(abs(x), abs(y));
  const float large = max(abs(x), abs(y));
  if (!(large > 0)) return 0;
  // Turning by pi/4 brings the tangent within tan(pi/8), where the series converges quickly.
  const bool turned = small > 0.41421356F * large;
  const float tangent = turned ? (small - large) / (small + large) : small / large;
  float angle =
      tangent * polynomial(-tangent * tangent, 1.F, 1.F / 3, 1.F / 5, 1.F / 7, 1.F / 9, 1.F / 11, 1.F / 13, 1.F / 15);
  if (turned) angle += pi / 4;
  if (abs(y) > abs(x)) angle = pi / 2 - angle;
  return copy_sign(x < 0 ? pi - angle : angle, y);
}

struct SineAndCosine {
  float sine;
  float cosine;
};

/// Good to 2e-7 for angles up to 1000.
BLAU_DEVICE SineAndCosine sin_cos(float angle) {
  constexpr double quarter_turn = 1.5707963267948966;
  constexpr auto head = static_cast<float>(quarter_turn);
  constexpr auto tail = static_cast<float>(quarter_turn - head);
  const float quarters = floor(fma(angle, static_cast<float>(1 / quarter_turn), 0.5F));
  const float rest = fma(-quarters, tail, fma(-quarters, head, angle));
  const float sine = rest * polynomial(-rest * rest, 1.F, 1.F / 6, 1.F / 120, 1.F / 5040, 1.F / 362880);
  const float cosine = polynomial(-rest * rest, 1.F, 1.F / 2, 1.F / 24, 1.F / 720, 1.F / 40320);
  const int32_t quadrant = to_int(quarters);
  const SineAndCosine turned = (quadrant & 1) != 0 ? SineAndCosine{cosine, -sine} : SineAndCosine{sine, cosine};
  return (quadrant & 2) != 0 ? SineAndCosine{-turned.sine, -turned.cosine} : turned;
}

}  // namespace blau
