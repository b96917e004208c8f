#include "host/run/workers.hpp"

#include <pthread.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "host/run/cores.hpp"

namespace blau {
namespace {

class Workers {
public:
  Workers() {
    while (threads_.size() < worker_count()) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }

  void give(std::function<void()> job) {
    {
      const std::lock_guard lock(mutex_);
      jobs_.push_back(std::move(job));
    }
    has_jobs_.notify_one();
  }

private:
  void work(const std::stop_token& stop) {
    while (const std::function<void()> job = wait_for_job(stop)) job();
  }

  /// Empty when the program ends.
  std::function<void()> wait_for_job(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!has_jobs_.wait(lock, stop, [this] { return !jobs_.empty(); })) return {};
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  std::mutex mutex_;
  std::condition_variable_any has_jobs_;
  std::deque<std::function<void()>> jobs_;
  /// Last, so that they have stopped before the rest is gone.
  std::vector<std::jthread> threads_;
};

/// Guards the pointer below.
std::mutex starting;
std::unique_ptr<Workers> started;

/// A forked child has none of the threads, so it can neither use them nor stop them. It abandons them, and starts anew.
void abandon_workers() {
  std::ignore = started.release();
  starting.unlock();
}

[[maybe_unused]] const int fork_handlers =
    pthread_atfork([] { starting.lock(); }, [] { starting.unlock(); }, abandon_workers);

Workers& workers() {
  const std::lock_guard lock(starting);
  if (!started) started = std::make_unique<Workers>();
  return *started;
}

}  // namespace

void give_to_workers(std::function<void()> job) { workers().give(std::move(job)); }

size_t worker_count() {
  // With more, the one thread that hands out the jobs is the limit, and they would only hold memory.
  constexpr size_t most_workers = 32;
  static const size_t count = std::min<size_t>(core_count(), most_workers);
  return count;
}

}  // namespace blau
