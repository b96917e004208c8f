#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

namespace blau {

/// Lets only so many threads do their work at once. The semaphore of libstdc++ 12 would do, but it can miss a wake-up.
class Turns {
public:
  explicit Turns(uint32_t at_once) : free_(at_once) {}

  void take(auto&& work) {
    {
      std::unique_lock lock(mutex_);
      is_free_.wait(lock, [this] { return free_ > 0; });
      --free_;
    }
    const std::unique_ptr<Turns, decltype([](Turns* turns) { turns->give_back(); })> turn(this);
    work();
  }

private:
  void give_back() {
    const std::lock_guard lock(mutex_);
    ++free_;
    is_free_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable is_free_;
  uint32_t free_;
};

}  // namespace blau
