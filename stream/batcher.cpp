#include "stream/batcher.hpp"

#include <sys/prctl.h>

namespace blau {

Batcher::Batcher(const Engine& engine, uint32_t streams, Clock::duration longest_wait, Consumer consume)
    : longest_wait_(longest_wait), consume_(std::move(consume)) {
  // One runs on each stream while its next is filled.
  for (uint32_t load = 0; load < 2 * streams; ++load) empty_.push_back(&loads_.emplace_back(Load{engine.make_batch()}));
  for (uint32_t index = 0; index < streams; ++index) {
    Stream& stream = streams_.emplace_back(engine.make_stream());
    threads_.emplace_back([this, &stream](const std::stop_token& stop) { work(stop, stream); });
  }
}

bool Batcher::add_if_room(uint64_t tag, const auto& event) {
  if (failure_) std::rethrow_exception(failure_);
  if (waiting_.empty() || !waiting_.back()->batch.copy_event(event)) {
    launch_newest_now();
    if (empty_.empty()) return false;
    Load& load = *empty_.back();
    load.batch.copy_event(event);
    load.deadline = Clock::now() + longest_wait_;
    waiting_.push_back(&load);
    empty_.pop_back();
    has_work_.notify_one();
  }
  Load& newest = *waiting_.back();
  newest.tags.push_back(tag);
  if (newest.batch.size() == newest.batch.max_events()) launch_newest_now();
  return true;
}

size_t Batcher::try_add(uint64_t first_tag, EventBytes tables) {
  const std::lock_guard lock(mutex_);
  const size_t each = loads_.front().batch.inputs().size();
  size_t added = 0;
  while ((added + 1) * each <= tables.size() && add_if_room(first_tag + added, tables.subspan(added * each, each)))
    ++added;
  return added;
}

void Batcher::add(uint64_t tag, const EventWords& event) {
  std::unique_lock lock(mutex_);
  has_room_.wait(lock, [&] { return add_if_room(tag, event); });
}

void Batcher::finish() {
  std::unique_lock lock(mutex_);
  launch_newest_now();
  has_room_.wait(lock, [this] { return failure_ || empty_.size() == loads_.size(); });
  if (failure_) std::rethrow_exception(failure_);
}

void Batcher::launch_newest_now() {
  if (waiting_.empty() || waiting_.back()->deadline == Clock::time_point()) return;
  waiting_.back()->deadline = {};
  has_work_.notify_one();
}

void Batcher::work(const std::stop_token& stop, Stream& stream) {
  // Linux would otherwise wake it up to 50 microseconds after a deadline.
  constexpr unsigned long slack_nanoseconds = 1000;
  prctl(PR_SET_TIMERSLACK, slack_nanoseconds);
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, stop, [this] { return !waiting_.empty() && !failure_; }) && !stop.stop_requested()) {
    if (const Clock::time_point deadline = waiting_.front()->deadline; Clock::now() < deadline) {
      has_work_.wait_until(lock, stop, deadline,
                           [&] { return waiting_.empty() || waiting_.front()->deadline != deadline; });
      continue;
    }
    Load& load = *waiting_.front();
    waiting_.pop_front();
    // This thread may have been the one to watch the next deadline.
    if (!waiting_.empty()) has_work_.notify_one();
    lock.unlock();
    std::exception_ptr failure;
    try {
      stream.process(load.batch, [&](const Results& results) { consume_(results, load.tags); });
    } catch (...) {
      failure = std::current_exception();
    }
    load.batch.clear();
    load.tags.clear();
    lock.lock();
    if (!failure_) failure_ = failure;
    empty_.push_back(&load);
    has_room_.notify_all();
  }
}

}  // namespace blau
