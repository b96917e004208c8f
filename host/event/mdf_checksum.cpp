#include "host/event/mdf_checksum.hpp"

#include <algorithm>
#include <array>

namespace blau {
namespace {

constexpr size_t lanes = 8;
using UnsignedLanes = uint32_t __attribute__((vector_size(4 * lanes)));
using SignedLanes = int32_t __attribute__((vector_size(4 * lanes)));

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

/// Mixes the next `size` bytes of every lane, a multiple of 4, into its hash.
void mix_lanes(UnsignedLanes& hashes, std::array<Bytes, lanes>& rests, size_t size) {
  UnsignedLanes state = hashes;
  for (size_t offset = 0; offset < size; offset += 4) {
    const auto word = [&](size_t lane) {
      uint32_t value = 0;
      std::memcpy(&value, rests[lane].data() + offset, sizeof value);
      return value;
    };
    const UnsignedLanes words = {word(0), word(1), word(2), word(3), word(4), word(5), word(6), word(7)};
    for (const int shift : {24, 16, 8, 0}) mix(state, UnsignedLanes(SignedLanes(words << shift) >> 24));
  }
  hashes = state;
  for (Bytes& rest : rests) rest = rest.subspan(size);
}

}  // namespace

uint32_t mdf_checksum(Bytes bytes) { return finish(0, bytes); }

std::vector<uint32_t> mdf_checksums(std::span<const Bytes> inputs) {
  std::vector<uint32_t> checksums(inputs.size());
  std::array<size_t, lanes> input_of_lane{};
  std::array<Bytes, lanes> rests;
  UnsignedLanes hashes{};
  size_t busy = 0;
  for (size_t next = 0; next < inputs.size() || busy > 0;) {
    for (; busy < lanes && next < inputs.size(); ++busy, ++next) {
      input_of_lane[busy] = next;
      rests[busy] = inputs[next];
      hashes[busy] = 0;
    }
    // Idle lanes shadow the first, so that all have bytes to read.
    std::fill(rests.begin() + busy, rests.end(), rests[0]);
    size_t shortest = rests[0].size();
    for (const Bytes rest : rests) shortest = std::min(shortest, rest.size());
    mix_lanes(hashes, rests, shortest / 4 * 4);

    for (size_t lane = busy; lane-- > 0;) {
      if (rests[lane].size() >= 4) continue;
      checksums[input_of_lane[lane]] = finish(hashes[lane], rests[lane]);
      --busy;
      input_of_lane[lane] = input_of_lane[busy];
      rests[lane] = rests[busy];
      hashes[lane] = hashes[busy];
    }
  }
  return checksums;
}

}  // namespace blau
