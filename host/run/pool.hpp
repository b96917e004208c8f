#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

namespace blau {

/// A few things, for more threads than that to share.
template <class Thing>
class Pool {
public:
  Pool(size_t count, const auto& make) {
    while (free_.size() < count) free_.push_back(make());
  }

  /// Waits until a thing is free, and calls work(thing).
  void lend(auto&& work) {
    Loan loan{*this, take()};
    work(loan.thing);
  }

private:
  struct Loan {
    Pool& pool;
    Thing thing;

    ~Loan() {
      const std::lock_guard lock(pool.mutex_);
      pool.free_.push_back(std::move(thing));
      pool.is_free_.notify_one();
    }
  };

  Thing take() {
    std::unique_lock lock(mutex_);
    is_free_.wait(lock, [this] { return !free_.empty(); });
    Thing thing = std::move(free_.back());
    free_.pop_back();
    return thing;
  }

  std::mutex mutex_;
  std::condition_variable is_free_;
  std::vector<Thing> free_;
};

}  // namespace blau
