#pragma once

// The latency mode. Events are added as they come, and a batch is launched when it is full or its deadline comes.

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "stream/engine.hpp"

namespace blau {

/// Any thread may add events. Batches on different streams can finish in any order.
class Batcher {
public:
  using Clock = std::chrono::steady_clock;
  /// Called on a stream's thread, as Stream::process does. `tags[event]` is what that event was added with.
  using Consumer = std::function<void(const Results& results, std::span<const uint64_t> tags)>;

  /// A batch that is not full is launched `longest_wait` after its first event came. If every stream is busy then, it
  /// goes on filling until one is free.
  Batcher(const Engine& engine, uint32_t streams, Clock::duration longest_wait, Consumer consume);
  Batcher(const Batcher&) = delete;
  Batcher& operator=(const Batcher&) = delete;

  // These three throw what a stream or the consumer has thrown. No batch is launched after that.

  /// Adds events, with consecutive tags, until all the batches are full or running. `tables` has the raw tables of one
  /// event after another. Gives how many events it added.
  size_t try_add(uint64_t first_tag, EventBytes tables);
  /// Waits for room.
  void add(uint64_t tag, const EventWords& event);
  /// Launches what has been added, and waits until it is consumed. The destructor drops it instead.
  void finish();

private:
  struct Load {
    Batch batch;
    std::vector<uint64_t> tags;
    Clock::time_point deadline;
  };

  bool add_if_room(uint64_t tag, const auto& event);
  void launch_newest_now();
  void work(const std::stop_token& stop, Stream& stream);

  Clock::duration longest_wait_;
  Consumer consume_;
  std::deque<Stream> streams_;
  std::deque<Load> loads_;

  /// Guards all below.
  std::mutex mutex_;
  std::condition_variable_any has_work_, has_room_;
  /// The oldest first. Events are added to the last.
  std::deque<Load*> waiting_;
  std::vector<Load*> empty_;
  std::exception_ptr failure_;

  std::vector<std::jthread> threads_;
};

}  // namespace blau
