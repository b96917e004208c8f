#pragma once

#include "stream/group.hpp"

namespace blau {

/// Evens out a nested search. A warp takes as long as its slowest thread in each loop, so a loop within a loop costs
/// the product of the longest. Here list(item, add) only calls add(task) for each thing to be tried, and work(task)
/// then runs with one task to a thread.
///
/// Tasks run in no particular order, and may not change what `list` reads. If `room` is too small, `list` is called
/// again and does the work on the spot, which is slower but gives the same result.
template <class Task>
BLAU_DEVICE void for_each_task(auto& group, Span<Task> room, uint32_t items, auto&& list, auto&& work) {
  struct Listed {
    uint32_t tasks;
  };
  Listed& listed = group.fixed_scratch(Type<Listed>{});
  group.once([&] { listed.tasks = 0; });
  group.for_each(items, [&](uint32_t item) {
    list(item, [&](const Task& task) {
      const uint32_t slot = atomic_add(listed.tasks, 1);
      if (slot < room.size()) room[slot] = task;
    });
  });
  if (listed.tasks <= room.size()) {
    group.for_each(listed.tasks, [&](uint32_t slot) { work(room[slot]); });
  } else {
    group.for_each(items, [&](uint32_t item) { list(item, work); });
  }
}

}  // namespace blau
