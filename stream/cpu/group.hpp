#pragma once

// The CPU's groups: one thread plays all the parts. stream/group.hpp describes the operations.
//
// A build with BLAU_CHECKED takes the items of for_each and scan in a scrambled order, and fills scratch with rubbish.
// Both depend on the event's place in the batch, so a result that relies on either changes with the batch size.

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "stream/group.hpp"

namespace blau::cpu {

/// This thread's max_scratch_bytes of scratch memory.
std::byte* thread_scratch();

template <class Group>
class SerialOperations : public GroupOperations<Group> {
public:
  explicit SerialOperations(const EventHandle& event) : event_(event) {}

  const EventHandle& event() const { return event_; }

  void for_each(uint32_t items, auto&& work) {
#ifdef BLAU_CHECKED
    // Stepping by a prime above the number of items visits each once.
    constexpr uint64_t primes[] = {2147483647, 1000000007, 2654435761, 4294967291};
    const uint64_t step = items == 0 ? 0 : primes[event_.index() % 4] % items;
    uint64_t item = items == 0 ? 0 : event_.index() % items;
    for (uint32_t turn = 0; turn < items; ++turn) {
      item += item + step < items ? step : step - items;
      work(static_cast<uint32_t>(item));
    }
#else
    for (uint32_t item = 0; item < items; ++item) work(item);
#endif
  }

  void once(auto&& work) { work(); }
  auto share(auto&& work) { return work(); }

  uint32_t scan(uint32_t items, auto&& size, auto&& place) {
    uint32_t total = 0;
#ifdef BLAU_CHECKED
    constexpr uint32_t chunk = 32;
    for (uint32_t first = 0; first < items; first += chunk) {
      std::array<uint32_t, chunk> offsets{};
      const uint32_t count = min(chunk, items - first);
      for (uint32_t step = 0; step < count; ++step) offsets[step] = std::exchange(total, total + size(first + step));
      for_each(count, [&](uint32_t step) { place(first + step, offsets[step]); });
    }
#else
    for (uint32_t item = 0; item < items; ++item) {
      const uint32_t own = size(item);
      place(item, total);
      total += own;
    }
#endif
    return total;
  }

  uint32_t append(uint32_t items, auto&& passes, auto&& store) {
    uint32_t total = 0;
    for (uint32_t item = 0; item < items; ++item) {
      if (passes(item)) store(item, total++);
    }
    return total;
  }

  template <class T>
  uint32_t prefix_sums(Span<T> values) {
    return scan(
        values.size(), [&](uint32_t index) { return values[index]; },
        [&](uint32_t index, uint32_t offset) { values[index] = offset; });
  }

private:
  EventHandle event_;
};

template <uint32_t width>
class Tile : public SerialOperations<Tile<width>> {
public:
  static constexpr bool is_tile = true;

  Tile(const EventHandle& event, uint32_t index) : SerialOperations<Tile>(event), index_(index) {}

  uint32_t index() const { return index_; }

  /// Combines in the order that the GPU's threads do.
  template <class Value>
  Value reduce(uint32_t items, Value none, auto&& value, auto&& combine) {
    Value partial[width];
    std::fill_n(partial, width, none);
    uint32_t item = 0;
#ifdef BLAU_LANES
    if constexpr (is_in_lanes<std::remove_cvref_t<decltype(value)>>) {
      item = Lanes<Value>::combine_rounds(partial, items, value, combine);
    }
#endif
    for (; item < items; ++item) partial[item % width] = combine(partial[item % width], value(item));
    for (uint32_t half = width / 2; half > 0; half /= 2) {
      for (uint32_t lane = 0; lane < half; ++lane) partial[lane] = combine(partial[lane], partial[lane + half]);
    }
    return partial[0];
  }

private:
  uint32_t index_;
};

template <uint32_t threads>
class EventGroup : public SerialOperations<EventGroup<threads>> {
public:
  static constexpr bool is_tile = false;

  using SerialOperations<EventGroup>::SerialOperations;
  using SerialOperations<EventGroup>::for_each;

  template <uint32_t width>
  void for_each(Tiles<width> /*tiles*/, uint32_t items, auto&& work) {
    for_each(items, [&](uint32_t item) {
      Tile<width> tile(this->event(), item % (threads / width));
      work(tile, item);
    });
  }

  template <class State>
  void for_each_in_stages([[maybe_unused]] Type<State> type, uint32_t items, const auto&... stages) {
#ifdef BLAU_LANES
    for (uint32_t first = 0; first < items; first += Lanes<State>::size) {
      Lanes<State>::run_all(first, min(items - first, Lanes<State>::size), stages...);
    }
#else
    for_each(items, [&](uint32_t item) { run_stages(type, item, stages...); });
#endif
  }

  void for_each_loaded(uint32_t items, auto&& load, auto&& work) {
    // Whole blocks let the compiler read neighbouring rows with one instruction.
    constexpr uint32_t block = 32;
    size_t done = 0;
    for (; done + block <= items; done += block) {
      decltype(load(0U)) values[block];
      for (size_t step = 0; step < block; ++step) values[step] = load(done + step);
      for_each(block, [&](uint32_t step) { work(done + step, values[step]); });
    }
    for_each(items - done, [&](uint32_t step) { work(done + step, load(done + step)); });
  }

  /// A CPU does this by itself.
  void prefetch(Span<const uint32_t> /*words*/) {}

  template <class Value>
  Value reduce(uint32_t items, Value none, auto&& value, auto&& combine) {
    for_each(items, [&](uint32_t item) { none = combine(none, value(item)); });
    return none;
  }

  void with_scratch(auto&& layout, auto&& body) {
    Scratch scratch(thread_scratch());
    const auto work = layout(scratch);
    if (scratch.used() > max_scratch_bytes) return this->stop(Stop::too_large);
    spoil(thread_scratch(), scratch.used());
    body(work);
  }

  template <class T>
  T& fixed_scratch(Type<T> /*type*/) {
    thread_local T object;
    spoil(&object, sizeof(T));
    return object;
  }

private:
  void spoil([[maybe_unused]] void* memory, [[maybe_unused]] size_t bytes) const {
#ifdef BLAU_CHECKED
    std::memset(memory, static_cast<int>(0x51 + 37 * this->event().index()) & 0xFF, bytes);
#endif
  }
};

}  // namespace blau::cpu
