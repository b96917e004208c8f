#pragma once

// The GPU's groups: a thread block for an event, and a part of a warp for a tile. stream/group.hpp describes the
// operations. Each starts with a barrier as well as ending with one, because the common code before it may still be
// reading what it is about to overwrite.

#include "stream/group.hpp"

namespace blau::cuda {

inline constexpr uint32_t warp_size = 32;

BLAU_DEVICE uint32_t votes_before_thread(uint32_t votes) {
  return __popc(votes & ((1U << threadIdx.x % warp_size) - 1));
}

template <uint32_t width>
class Tile : public GroupOperations<Tile<width>> {
public:
  static constexpr bool is_tile = true;

  BLAU_DEVICE explicit Tile(const EventHandle& event) : event_(event) {}

  BLAU_DEVICE const EventHandle& event() const { return event_; }
  BLAU_DEVICE uint32_t index() const { return threadIdx.x / width; }

  BLAU_DEVICE void for_each(uint32_t items, auto&& work) {
    __syncwarp(mask());
    BLAU_NO_UNROLL
    for (uint32_t item = lane(); item < items; item += width) work(item);
    __syncwarp(mask());
  }

  BLAU_DEVICE void once(auto&& work) {
    __syncwarp(mask());
    if (lane() == 0) work();
    __syncwarp(mask());
  }

  BLAU_DEVICE auto share(auto&& work) {
    decltype(work()) value{};
    once([&] { value = work(); });
    return exchange(value, [&](uint32_t word) { return __shfl_sync(mask(), word, 0, width); });
  }

  template <class Value>
  BLAU_DEVICE Value reduce(uint32_t items, Value none, auto&& value, auto&& combine) {
    for_each(items, [&](uint32_t item) { none = combine(none, value(item)); });
    return combine_lanes(none, combine);
  }

  BLAU_DEVICE uint32_t scan(uint32_t items, auto&& size, auto&& place) {
    uint32_t total = 0;
    __syncwarp(mask());
    BLAU_NO_UNROLL
    for (uint32_t item = lane(); item - lane() < items; item += width) {
      const uint32_t own = item < items ? size(item) : 0;
      const uint32_t through = sum_through_lane(own);
      __syncwarp(mask());
      if (item < items) place(item, total + through - own);
      total += __shfl_sync(mask(), through, width - 1, width);
    }
    __syncwarp(mask());
    return total;
  }

  BLAU_DEVICE uint32_t append(uint32_t items, auto&& passes, auto&& store) {
    uint32_t total = 0;
    __syncwarp(mask());
    BLAU_NO_UNROLL
    for (uint32_t item = lane(); item - lane() < items; item += width) {
      const bool passed = item < items && passes(item);
      const uint32_t votes = __ballot_sync(mask(), passed) & mask();
      __syncwarp(mask());
      if (passed) store(item, total + votes_before_thread(votes));
      total += __popc(votes);
    }
    __syncwarp(mask());
    return total;
  }

  template <class T>
  BLAU_DEVICE uint32_t prefix_sums(Span<T> values) {
    return scan(
        values.size(), [&](uint32_t index) { return values[index]; },
        [&](uint32_t index, uint32_t offset) { values[index] = offset; });
  }

  // The rest serves the event's group, and is not for algorithms.

  template <class Value>
  BLAU_DEVICE static Value combine_lanes(Value value, auto&& combine) {
    BLAU_UNROLL
    for (uint32_t half = width / 2; half > 0; half /= 2) {
      value = combine(value, exchange(value, [&](uint32_t word) { return __shfl_xor_sync(mask(), word, half); }));
    }
    return value;
  }

  BLAU_DEVICE static uint32_t sum_through_lane(uint32_t value) {
    BLAU_UNROLL
    for (uint32_t distance = 1; distance < width; distance *= 2) {
      const uint32_t below = __shfl_up_sync(mask(), value, distance, width);
      if (lane() >= distance) value += below;
    }
    return value;
  }

private:
  BLAU_DEVICE static uint32_t lane() { return threadIdx.x % width; }
  BLAU_DEVICE static uint32_t mask() { return (~0U >> (warp_size - width)) << (threadIdx.x & (warp_size - width)); }

  /// Moves a value between threads, one word at a time.
  template <class Value>
  BLAU_DEVICE static Value exchange(const Value& value, auto&& shuffle) {
    static_assert(sizeof(Value) % 4 == 0, "a value that threads exchange must be made of 32-bit words");
    struct Words {
      uint32_t words[sizeof(Value) / 4];
    };
    auto copy = bit_cast<Words>(value);
    BLAU_UNROLL
    for (uint32_t& word : copy.words) word = shuffle(word);
    return bit_cast<Value>(copy);
  }

  EventHandle event_;
};

template <uint32_t threads>
class EventGroup : public GroupOperations<EventGroup<threads>> {
public:
  static constexpr bool is_tile = false;
  static_assert(threads % warp_size == 0 && threads <= 1024);

  BLAU_DEVICE explicit EventGroup(const EventHandle& event) : event_(event) {}

  BLAU_DEVICE const EventHandle& event() const { return event_; }

  BLAU_DEVICE void for_each(uint32_t items, auto&& work) {
    __syncthreads();
    BLAU_NO_UNROLL
    for (uint32_t item = threadIdx.x; item < items; item += threads) work(item);
    __syncthreads();
  }

  template <uint32_t width>
  BLAU_DEVICE void for_each(Tiles<width>, uint32_t items, auto&& work) {
    Tile<width> tile(event_);
    __syncthreads();
    BLAU_NO_UNROLL
    for (uint32_t item = tile.index(); item < items; item += threads / width) work(tile, item);
    __syncthreads();
  }

  BLAU_DEVICE void for_each_in_stages(auto type, uint32_t items, const auto&... stages) {
    for_each(items, [&](uint32_t item) { run_stages(type, item, stages...); });
  }

  BLAU_DEVICE void for_each_loaded(uint32_t items, auto&& load, auto&& work) {
    constexpr uint32_t at_once = 4;
    __syncthreads();
    BLAU_NO_UNROLL
    for (uint32_t first = threadIdx.x; first < items; first += at_once * threads) {
      decltype(load(0U)) values[at_once];
      BLAU_UNROLL
      for (uint32_t turn = 0; turn < at_once; ++turn) values[turn] = load(min(first + turn * threads, items - 1));
      BLAU_UNROLL
      for (uint32_t turn = 0; turn < at_once; ++turn) {
        if (first + turn * threads < items) work(first + turn * threads, values[turn]);
      }
    }
    __syncthreads();
  }

  /// Into the second level, which answers in less than half the time that the memory takes.
  BLAU_DEVICE void prefetch(Span<const uint32_t> words) {
    constexpr uint32_t words_per_line = 32;
    BLAU_NO_UNROLL
    for (uint32_t word = threadIdx.x * words_per_line; word < words.size(); word += threads * words_per_line) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(&words[word])));
    }
  }

  BLAU_DEVICE void once(auto&& work) {
    __syncthreads();
    if (threadIdx.x == 0) work();
    __syncthreads();
  }

  BLAU_DEVICE auto share(auto&& work) {
    auto* value = mailboxes<decltype(work())>();
    once([&] { *value = work(); });
    return *value;
  }

  template <class Value>
  BLAU_DEVICE Value reduce(uint32_t items, Value none, auto&& value, auto&& combine) {
    Value own = none;
    __syncthreads();
    BLAU_NO_UNROLL
    for (uint32_t item = threadIdx.x; item < items; item += threads) own = combine(own, value(item));
    own = Warp::combine_lanes(own, combine);
    Value* of_warp = mailboxes<Value>();
    if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = own;
    __syncthreads();
    BLAU_UNROLL
    for (uint32_t warp = 0; warp < warps; ++warp) none = combine(none, of_warp[warp]);
    return none;
  }

  BLAU_DEVICE uint32_t scan(uint32_t items, auto&& size, auto&& place) {
    uint32_t total = 0;
    __syncthreads();
    BLAU_NO_UNROLL
    for (uint32_t item = threadIdx.x; item - threadIdx.x < items; item += threads) {
      const uint32_t offset = sum_before_thread(item < items ? size(item) : 0, total);
      if (item < items) place(item, offset);
      __syncthreads();
    }
    return total;
  }

  BLAU_DEVICE uint32_t append(uint32_t items, auto&& passes, auto&& store) {
    if (warps == 1) return Warp(event_).append(items, passes, store);
    uint32_t total = 0;
    __syncthreads();
    BLAU_NO_UNROLL
    for (uint32_t item = threadIdx.x; item - threadIdx.x < items; item += threads) {
      const bool passed = item < items && passes(item);
      const uint32_t votes = __ballot_sync(~0U, passed);
      const uint32_t slot = sum_before_warp(__popc(votes), total) + votes_before_thread(votes);
      if (passed) store(item, slot);
      __syncthreads();
    }
    return total;
  }

  /// Sixteen bytes at a time, where the array allows it.
  template <class T>
  BLAU_DEVICE void fill(Span<T> values, std::type_identity_t<T> value) {
    uint32_t done = 0;
    __syncthreads();
    if constexpr (sizeof(T) < 16 && 16 % sizeof(T) == 0) {
      struct alignas(16) Wide {
        T values[16 / sizeof(T)];
      } wide;
      BLAU_UNROLL
      for (T& part : wide.values) part = value;
      const uint32_t count = reinterpret_cast<size_t>(values.data()) % 16 == 0 ? values.size() / (16 / sizeof(T)) : 0;
      BLAU_NO_UNROLL
      for (uint32_t item = threadIdx.x; item < count; item += threads) {
        reinterpret_cast<uint4*>(values.data())[item] = bit_cast<uint4>(wide);
      }
      done = count * (16 / sizeof(T));
    }
    BLAU_NO_UNROLL
    for (uint32_t item = done + threadIdx.x; item < values.size(); item += threads) values[item] = value;
    __syncthreads();
  }

  template <class T>
  BLAU_DEVICE uint32_t prefix_sums(Span<T> values) {
    // Each thread takes a run of values, so that one scan does for all. An odd length avoids bank conflicts.
    const uint32_t run = ((values.size() + threads - 1) / threads) | 1;
    const uint32_t begin = threadIdx.x * run;
    const uint32_t end = min(begin + run, values.size());
    uint32_t own = 0;
    uint32_t total = 0;
    __syncthreads();
    for (uint32_t index = begin; index < end; ++index) own += values[index];
    uint32_t offset = sum_before_thread(own, total);
    for (uint32_t index = begin; index < end; ++index) {
      const uint32_t value = values[index];
      values[index] = offset;
      offset += value;
    }
    __syncthreads();
    return total;
  }

  /// The body is compiled twice, so that the usual path uses the instructions for shared memory.
  BLAU_DEVICE void with_scratch(auto&& layout, auto&& body) {
    extern __shared__ __align__(16) std::byte fast_memory[];
    Scratch fast(fast_memory);
    using Work = decltype(layout(fast));
    struct Spilled : Work {};

    const Work work = layout(fast);
    const Launch& launch = event_.launch();
    if (fast.used() <= launch.fast_scratch_bytes) return body(work);

    const uint32_t units = (fast.used() + spill_unit - 1) / spill_unit;
    const uint32_t begin = share([&] { return event_.reserve(launch.spill, units, max_scratch_bytes / spill_unit); });
    if (begin == EventHandle::refused) return;
    Scratch slow(static_cast<std::byte*>(launch.spill.columns) + size_t{begin} * spill_unit);
    body(Spilled{layout(slow)});
  }

  template <class T>
  BLAU_DEVICE T& fixed_scratch(Type<T>) {
    __shared__ alignas(T) std::byte memory[sizeof(T)];
    return *reinterpret_cast<T*>(memory);
  }

private:
  using Warp = Tile<warp_size>;
  static constexpr uint32_t warps = threads / warp_size;

  /// Room for one value from each warp. An operation may fill it after its first barrier.
  template <class Value>
  BLAU_DEVICE Value* mailboxes() {
    static_assert(sizeof(Value) <= 16);
    struct alignas(16) Mailboxes {
      std::byte bytes[16 * warps];
    };
    return reinterpret_cast<Value*>(&fixed_scratch(Type<Mailboxes>{}));
  }

  BLAU_DEVICE static uint32_t sum_across_warp(uint32_t value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(~0U, value);
#else
    return Warp::combine_lanes(value, [](uint32_t left, uint32_t right) { return left + right; });
#endif
  }

  /// `total` plus the values of the threads before this one. Then adds all the values to `total`.
  BLAU_DEVICE uint32_t sum_before_thread(uint32_t own, uint32_t& total) {
    const uint32_t through = Warp::sum_through_lane(own);
    return sum_before_warp(through, total) + through - own;
  }

  /// The same for one value from each warp, which its last thread gives.
  BLAU_DEVICE uint32_t sum_before_warp(uint32_t own, uint32_t& total) {
    uint32_t* of_warp = mailboxes<uint32_t>();
    if (threadIdx.x % warp_size == warp_size - 1) of_warp[threadIdx.x / warp_size] = own;
    __syncthreads();
    uint32_t before = total;
    if constexpr (warps > 4) {
      const uint32_t lane = threadIdx.x % warp_size;
      const uint32_t value = lane < warps ? of_warp[lane] : 0;
      before += sum_across_warp(lane < threadIdx.x / warp_size ? value : 0);
      total += sum_across_warp(value);
    } else {
      BLAU_UNROLL
      for (uint32_t warp = 0; warp < warps; ++warp) {
        if (warp < threadIdx.x / warp_size) before += of_warp[warp];
        total += of_warp[warp];
      }
    }
    return before;
  }

  EventHandle event_;
};

}  // namespace blau::cuda
