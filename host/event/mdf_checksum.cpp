#include "host/event/mdf_checksum.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace blau {
namespace {

using FourWords = uint32_t __attribute__((vector_size(16)));
using Words = uint32_t __attribute__((vector_size(32)));
using SignedWords = int32_t __attribute__((vector_size(32)));

/// Each step of a hash waits for the one before, so it takes two vectors to keep the processor busy.
constexpr size_t vector_lanes = 8, lanes = 2 * vector_lanes;
/// What every lane takes in one round: a line of the cache.
constexpr size_t round_bytes = 64;
/// The processor cannot follow so many streams by itself.
constexpr size_t prefetch_distance = 6 * round_bytes;

template <class Hash>
void mix(Hash& hash, const Hash& byte) {
  hash += byte;
  hash += hash << 10;
  hash ^= hash >> 6;
}

uint32_t finish(uint32_t hash, Bytes rest) {
  for (const std::byte byte : rest) mix(hash, static_cast<uint32_t>(static_cast<int8_t>(byte)));
  hash *= 9;
  hash ^= hash >> 11;
  return hash * 32769;
}

/// Vector n has word n of each of eight lanes, counted from `offset`.
[[gnu::always_inline]] inline std::array<Words, 4> load_columns(const std::byte* const* starts, size_t offset) {
  const auto row = [&](size_t lane) {
    FourWords low, high;
    std::memcpy(&low, starts[lane] + offset, sizeof low);
    std::memcpy(&high, starts[lane + 4] + offset, sizeof high);
    return Words(__builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7));
  };
  const auto weave_words = [](Words left, Words right) {
    return std::array<Words, 2>{__builtin_shufflevector(left, right, 0, 8, 1, 9, 4, 12, 5, 13),
                                __builtin_shufflevector(left, right, 2, 10, 3, 11, 6, 14, 7, 15)};
  };
  const auto [early_left, late_left] = weave_words(row(0), row(2));
  const auto [early_right, late_right] = weave_words(row(1), row(3));
  const auto [first, second] = weave_words(early_left, early_right);
  const auto [third, fourth] = weave_words(late_left, late_right);
  return {first, second, third, fourth};
}

/// Mixes `size` bytes of every lane, a number of whole rounds, into its hash.
void mix_lanes(std::array<uint32_t, lanes>& hashes, const std::array<const std::byte*, lanes>& starts, size_t size) {
  auto [left, right] = bit_cast<std::array<Words, 2>>(hashes);
  for (size_t round = 0; round < size; round += round_bytes) {
    for (const std::byte* start : starts) __builtin_prefetch(start + round + prefetch_distance);
    for (size_t offset = round; offset < round + round_bytes; offset += sizeof(FourWords)) {
      const std::array<Words, 4> left_words = load_columns(&starts[0], offset);
      const std::array<Words, 4> right_words = load_columns(&starts[vector_lanes], offset);
#pragma GCC unroll 16
      for (size_t byte = 0; byte < sizeof(FourWords); ++byte) {
        const size_t shift = 24 - byte % 4 * 8;
        mix(left, Words(SignedWords(left_words[byte / 4] << shift) >> 24));
        mix(right, Words(SignedWords(right_words[byte / 4] << shift) >> 24));
      }
    }
  }
  hashes = bit_cast<std::array<uint32_t, lanes>>(std::array{left, right});
}

/// The inputs that are being hashed.
class Lanes {
public:
  bool is_empty() const { return busy_ == 0; }
  bool is_full() const { return busy_ == lanes; }

  void add(size_t input, Bytes bytes) {
    inputs_[busy_] = input;
    rests_[busy_] = bytes;
    hashes_[busy_++] = 0;
  }

  /// Goes on until the shortest is done.
  void advance(const ChecksumTaker& take) {
    std::array<const std::byte*, lanes> starts{};
    size_t shortest = rests_[0].size();
    for (size_t lane = 0; lane < lanes; ++lane) {
      // Idle lanes shadow the first, so that all have bytes to read.
      const Bytes rest = rests_[lane < busy_ ? lane : 0];
      starts[lane] = rest.data();
      shortest = std::min(shortest, rest.size());
    }
    const size_t size = shortest / round_bytes * round_bytes;
    mix_lanes(hashes_, starts, size);

    for (size_t lane = busy_; lane-- > 0;) {
      rests_[lane] = rests_[lane].subspan(size);
      if (rests_[lane].size() >= round_bytes) continue;
      take(inputs_[lane], finish(hashes_[lane], rests_[lane]));
      --busy_;
      inputs_[lane] = inputs_[busy_];
      rests_[lane] = rests_[busy_];
      hashes_[lane] = hashes_[busy_];
    }
  }

private:
  std::array<size_t, lanes> inputs_{};
  std::array<Bytes, lanes> rests_;
  std::array<uint32_t, lanes> hashes_{};
  size_t busy_ = 0;
};

}  // namespace

uint32_t mdf_checksum(Bytes bytes) { return finish(0, bytes); }

void for_each_mdf_checksum(std::span<const Bytes> inputs, const ChecksumTaker& take) {
  // With the longest first, the lanes run out of work at about the same time.
  std::vector<size_t> order(inputs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater{}, [&](size_t input) { return inputs[input].size(); });
  Lanes working;
  for (const size_t input : order) {
    if (working.is_full()) working.advance(take);
    working.add(input, inputs[input]);
  }
  while (!working.is_empty()) working.advance(take);
}

}  // namespace blau
