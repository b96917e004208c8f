#pragma once

// For the host: copies of bytes that only a device, or another core much later, will read. Going round the cache saves
// fetching each line just to overwrite it, which makes a copy from memory half as fast again.

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstddef>
#include <span>

namespace blau {

inline constexpr size_t cache_line = 64;

/// Nobody else may be told of the copies until it is gone.
class PastCache {
public:
  PastCache() = default;
  PastCache(const PastCache&) = delete;
  PastCache& operator=(const PastCache&) = delete;

#ifdef __SSE2__
  ~PastCache() { _mm_sfence(); }

  void copy(std::span<const std::byte> from, std::byte* to) const {
    constexpr size_t least_bytes = 8 * cache_line, read_ahead = 32 * cache_line;
    size_t done = 0;
    if (from.size() >= least_bytes) {
      // The lines at the two ends are shared, so they go through the cache, and all later stores would wait for them.
      __builtin_prefetch(to + from.size() - 1, 1);
      done = -reinterpret_cast<size_t>(to) % cache_line;
      std::copy_n(from.data(), done, to);
      for (; done + cache_line <= from.size(); done += cache_line) {
        __builtin_prefetch(&from[done] + read_ahead, 0, 2);
        for (size_t place = done; place < done + cache_line; place += sizeof(__m128i)) {
          _mm_stream_si128(reinterpret_cast<__m128i*>(to + place),
                           _mm_loadu_si128(reinterpret_cast<const __m128i*>(&from[place])));
        }
      }
    }
    std::ranges::copy(from.subspan(done), to + done);
  }
#else
  void copy(std::span<const std::byte> from, std::byte* to) const { std::ranges::copy(from, to); }
#endif
};

}  // namespace blau
