#include "host/event/mdf_checksum.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "stream/cpu/columns.hpp"

namespace blau {
namespace {

using cpu::FourWords;

/// Each step of a hash waits for the one before, so it takes many side by side to keep the processor busy.
constexpr size_t lanes = 16;
using Words = uint32_t __attribute__((vector_size(4 * lanes)));
using SignedWords = int32_t __attribute__((vector_size(4 * lanes)));

/// What every lane takes in one round: a line of the cache.
constexpr size_t round_bytes = 64;
/// The processor cannot follow so many streams by itself.
constexpr size_t prefetch_distance = 6 * round_bytes;

template <class Hash>
[[gnu::always_inline]] inline void mix(Hash& hash, const Hash& byte) {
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
[[gnu::always_inline]] inline std::array<cpu::EightWords, 4> load_columns(const std::byte* const* starts,
                                                                          size_t offset) {
  return cpu::columns_of([&](uint32_t lane) {
    FourWords row;
    std::memcpy(&row, starts[lane] + offset, sizeof row);
    return row;
  });
}

/// Mixes `size` bytes of every lane, a number of whole rounds, into its hash. This is a third of the cost of reading,
/// so it is also built for AVX-512, and the program chooses when it starts.
#ifdef __x86_64__
[[gnu::target_clones("avx512f", "default")]]
#endif
void mix_lanes(std::array<uint32_t, lanes>& hashes, const std::array<const std::byte*, lanes>& starts, size_t size) {
  Words all;
  std::memcpy(&all, hashes.data(), sizeof all);
  for (size_t offset = 0; offset < size; offset += sizeof(FourWords)) {
    // A few lanes in each turn, since to ask for all at once would stop the processor.
    for (size_t lane = 0; lane < 4; ++lane)
      __builtin_prefetch(starts[offset % round_bytes / 4 + lane] + offset + prefetch_distance);
    const auto left = load_columns(&starts[0], offset), right = load_columns(&starts[lanes / 2], offset);
#pragma GCC unroll 16
    for (size_t byte = 0; byte < sizeof(FourWords); ++byte) {
      const Words words = __builtin_shufflevector(left[byte / 4], right[byte / 4], 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11,
                                                  12, 13, 14, 15);
      mix(all, Words(SignedWords(words << (24 - byte % 4 * 8)) >> 24));
    }
  }
  std::memcpy(hashes.data(), &all, sizeof all);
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
