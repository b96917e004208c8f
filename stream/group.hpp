#pragma once

// A group is the set of threads that serves one event, or, as a tile, one item within it.
//
// All its threads run a kernel's body together and compute the same values. That common code may read anything, but
// must write only its own variables. Work is shared out, and memory written, inside the functions that are passed to
// the operations. Those functions must not change the body's variables or call the same group's operations, and the
// calls of one operation run in no particular order. Every operation waits for all threads before and after.
//
// A back end supplies these, and GroupOperations builds the rest on them:
//
//   for_each(n, work(i))
//   once(work())                        by one thread
//   share(work() -> value)              by one thread, and every thread gets the value (at most 16 bytes)
//   reduce(n, none, value(i), combine)  `combine` must be commutative; see `sum` for the order
//   scan(n, size(i), place(i, offset))  gives each item the sum of the sizes before it, and returns the total;
//                                       `place` must not change what `size` reads for a later item
//   append(n, passes(i), store(i, slot))  the same with sizes of 0 and 1; only the items that pass are stored
//   prefix_sums(span)                   replaces each number by the sum of those before it, and returns the total
//   event()                             its status, for an algorithm that sees stopped events
//
// and, for an event's group but not for a tile:
//
//   for_each(Tiles<width>{}, n, work(tile, i))  splits the group into tiles of 2, 4, 8, 16 or 32 threads, and gives
//                                               each item to one. `tile.index()` is below threads / width, and picks
//                                               scratch memory that no other tile is using.
//   for_each_loaded(n, load(i), work(i, value))  for a short loop over a long table: several loads run at once
//   for_each_in_stages(Type<State>{}, n, stage(i, state)...)  lets a CPU use vector instructions: see stages.hpp
//   prefetch(words)                             starts to bring raw input into the cache, and does not wait
//   with_scratch(layout(Scratch&) -> work, body(const auto& work))   scratch whose size depends on the event
//   fixed_scratch(Type<T>{}) -> T&                                   a few kB of scratch: one object of each type
//
// Scratch starts with arbitrary content. with_scratch does not nest, and stops the event instead of calling the body
// if it asks for more than max_scratch_bytes.

#include "stream/launch.hpp"
#include "stream/stages.hpp"

namespace blau {

template <uint32_t width>
struct Tiles {
  static_assert(width >= 2 && width <= 32 && (width & (width - 1)) == 0);
};

/// Hands out arrays from one piece of scratch memory.
class Scratch {
public:
  BLAU_DEVICE explicit Scratch(std::byte* memory) : memory_(memory) {}

  template <class T>
  BLAU_DEVICE Span<T> take(uint32_t size) {
    // Past the limit the layout is only being measured, so the numbers just have to stay there.
    constexpr uint32_t too_many = max_scratch_bytes / sizeof(T) + 1;
    const uint32_t begin = min((used_ + 15) & ~15U, max_scratch_bytes);
    used_ = max(used_, begin + min(size, too_many) * static_cast<uint32_t>(sizeof(T)));
    return {reinterpret_cast<T*>(memory_ + begin), size};
  }

  BLAU_DEVICE uint32_t used() const { return used_; }

private:
  std::byte* memory_;
  uint32_t used_ = 0;
};

template <class Group>
class GroupOperations {
public:
  /// Adds up numbers, or structs that have a +. A tile of w threads adds item i to partial sum i mod w, in order, and
  /// then the partial sums pairwise, on every back end. An event's group adds integers only. In a tile of eight or
  /// more, a `value` that is marked InLanes lets a CPU use vector instructions.
  BLAU_DEVICE auto sum(uint32_t items, auto&& value) {
    using Value = decltype(value(0U));
    static_assert(Group::is_tile || std::is_integral_v<Value>, "sum floating-point numbers in a tile");
    return self().reduce(items, Value{}, value, [](const Value& left, const Value& right) { return left + right; });
  }

  BLAU_DEVICE uint32_t count(uint32_t items, auto&& passes) {
    return sum(items, [&](uint32_t item) { return passes(item) ? 1U : 0U; });
  }

  /// The smallest unsigned key, or all ones if there are no items. Put the item in the key's low bits, to break ties.
  BLAU_DEVICE auto best_of(uint32_t items, auto&& key) {
    using Key = decltype(key(0U));
    static_assert(std::is_unsigned_v<Key>);
    return self().reduce(items, ~Key{}, key, [](Key left, Key right) { return min(left, right); });
  }

  /// Like append, where deciding makes the value: make(item, value&) says whether to store(slot, value).
  template <class T>
  BLAU_DEVICE uint32_t append_made(Type<T> /*type*/, uint32_t items, auto&& make, auto&& store) {
    T value{};  // Both calls for an item are made by one thread, with no other item's between them.
    return self().append(
        items, [&](uint32_t item) { return make(item, value); },
        [&](uint32_t /*item*/, uint32_t slot) { store(slot, value); });
  }

  /// Moves the values for which keep(value&) holds to the front, in order and as it left them. Returns their number.
  template <class T>
  BLAU_DEVICE uint32_t keep_if(Span<T> values, auto&& keep) {
    return append_made(
        Type<T>{}, values.size(), [&](uint32_t item, T& value) { return keep(value = values[item]); },
        [&](uint32_t slot, const T& value) { values[slot] = value; });
  }

  template <class T>
  BLAU_DEVICE void fill(Span<T> values, std::type_identity_t<T> value) {
    self().for_each(values.size(), [&](uint32_t index) { values[index] = value; });
  }

  /// Sorts unsigned keys, smallest first, with a bitonic network. For many keys that spread evenly, BinSort is faster.
  template <class Key>
  BLAU_DEVICE void sort(Span<Key> keys) {
    for (uint32_t run = 2; run / 2 < keys.size(); run *= 2) {
      order_pairs(keys, run - 1);
      for (uint32_t distance = run / 4; distance > 0; distance /= 2) order_pairs(keys, distance);
    }
  }

  /// Ends the event's reconstruction: later algorithms skip it, unless they see stopped events.
  BLAU_DEVICE void stop(Stop reason) {
    self().once([&] { self().event().stop(reason); });
  }

private:
  BLAU_DEVICE Group& self() { return static_cast<Group&>(*this); }

  template <class Key>
  BLAU_DEVICE void order_pairs(Span<Key> keys, uint32_t partner_mask) {
    self().for_each(keys.size(), [&](uint32_t low) {
      const uint32_t high = low ^ partner_mask;
      if (high <= low || high >= keys.size()) return;
      const Key first = keys[low];
      const Key second = keys[high];
      keys[low] = min(first, second);
      keys[high] = max(first, second);
    });
  }
};

}  // namespace blau
