#pragma once

// One thread for each core, which the steps of reading share. They start when the first job does, and sleep when idle.
// A forked child starts its own, and the jobs that its parent had given are never done there.

#include <algorithm>
#include <deque>
#include <functional>
#include <future>

namespace blau {

/// Jobs start in the order in which they are given. One must never wait for another.
void give_to_workers(std::function<void()> job);

size_t worker_count();

/// The result, or what the job throws, comes through the future.
template <class Job>
auto start_job(Job job) {
  using Result = std::invoke_result_t<Job>;
  const auto task = std::make_shared<std::packaged_task<Result()>>(std::move(job));
  std::future<Result> result = task->get_future();
  give_to_workers([task] { (*task)(); });
  return result;
}

/// A job on so many bytes takes about a millisecond, and has enough records to compute their checksums side by side.
inline constexpr size_t job_bytes = size_t{8} << 20;

/// Jobs that run ahead of the thread that takes their results, in order. It reaches further ahead with each result that
/// is taken, so a look at the start of a file costs little. Its jobs must own all that they use.
template <class Result>
class WorkAhead {
public:
  bool empty() const { return jobs_.empty(); }
  bool has_room() const { return jobs_.size() < depth_ && bytes_ < depth_ * job_bytes; }

  /// `bytes` is about the memory that the job will hold.
  template <class Job>
  void add(size_t bytes, Job job) {
    jobs_.push_back({start_job(std::move(job)), bytes});
    bytes_ += bytes;
  }

  Result take() {
    Started first = std::move(jobs_.front());
    jobs_.pop_front();
    bytes_ -= first.bytes;
    depth_ = std::min(depth_ + 1, 2 * worker_count());
    return first.result.get();
  }

private:
  struct Started {
    std::future<Result> result;
    size_t bytes;
  };

  std::deque<Started> jobs_;
  size_t bytes_ = 0, depth_ = 1;
};

}  // namespace blau
