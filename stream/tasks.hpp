#pragma once

// Ways to even out a nested search. A warp takes as long as its slowest thread in each loop, so a loop within a loop
// costs the product of the longest.

#include "stream/group.hpp"

namespace blau {

/// Takes the things to be tried, in no particular order. What does not fit is only counted.
template <class Task>
class TaskQueue {
public:
  BLAU_DEVICE TaskQueue(Span<Task> room, uint32_t& offered) : room_(room), offered_(offered) {}

  BLAU_DEVICE void add(const Task& task) const {
    const uint32_t slot = atomic_add(offered_, 1);
    if (slot < room_.size()) room_[slot] = task;
  }

  /// Adds task_of(bit) for each set bit, which is cheaper than one by one.
  BLAU_DEVICE void add_each(uint32_t bits, auto&& task_of) const {
    uint32_t slot = atomic_add(offered_, count_ones(bits));
    if (slot + count_ones(bits) > room_.size()) return;
    for_each_bit(bits, [&](uint32_t bit) { room_[slot++] = task_of(bit); });
  }

private:
  Span<Task> room_;
  uint32_t& offered_;
};

/// Fills `room` through list(first item, number of items, queue), and then calls drain(the number of tasks). If they do
/// not fit, it takes fewer items at a time, so an item may be listed again. If even one
/// item's do not fit, the event stops as too large.
template <class Task>
BLAU_DEVICE void through_queue(auto& group, Span<Task> room, uint32_t items, auto&& list, auto&& drain) {
  struct Offered {
    uint32_t tasks;
  };
  Offered& offered = group.fixed_scratch(Type<Offered>{});
  BLAU_NO_UNROLL
  for (uint32_t done = 0, step = items; done < items;) {
    group.once([&] { offered.tasks = 0; });
    list(done, step, TaskQueue<Task>(room, offered.tasks));
    const uint32_t tasks = offered.tasks;
    if (tasks > room.size()) {
      if (step == 1) return group.stop(Stop::too_large);
      const uint32_t parts = tasks / room.size() + 1;
      step = (step + parts - 1) / parts;
      continue;
    }
    drain(tasks);
    done += step;
    step = min(step, items - done);
  }
}

/// Makes a `list` for through_queue from list_one(item, queue).
BLAU_DEVICE auto one_to_a_thread(auto& group, const auto& list_one) {
  return [&](uint32_t first, uint32_t items, const auto& queue) {
    group.for_each(items, [&](uint32_t item) { list_one(first + item, queue); });
  };
}

/// Calls list(item, queue), and then work(task), with one to a thread. `work` may not change what `list` reads.
template <class Task>
BLAU_DEVICE void for_each_task(auto& group, Span<Task> room, uint32_t items, auto&& list, auto&& work) {
  through_queue(group, room, items, one_to_a_thread(group, list),
                [&](uint32_t tasks) { group.for_each(tasks, [&](uint32_t slot) { work(room[slot]); }); });
}

/// For one thread: calls visit(item), in order, for the few items that pass a cheap test. It tests 32 at a time, so
/// the threads of a warp test together and then visit together.
BLAU_DEVICE void for_each_passing(uint32_t items, auto&& passes, auto&& visit) {
  BLAU_NO_UNROLL
  for (uint32_t first = 0; first < items; first += 32) {
    const uint32_t count = min(items - first, 32U);
    uint32_t passed = 0;
    for (uint32_t step = 0; step < count; ++step) passed |= (passes(first + step) ? 1U : 0U) << step;
    BLAU_NO_UNROLL
    for (; passed != 0; passed &= passed - 1) visit(first + lowest_bit(passed));
  }
}

}  // namespace blau
