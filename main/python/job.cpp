#include "main/python/job.hpp"

#include <utility>

#include "main/python/vanishing_input.hpp"
#include "stream/error.hpp"

namespace blau {

Job::Job(Work work, uint64_t chunk_events)
    : chunk_events_(chunk_events), thread_([this, work = std::move(work)] { do_work(work); }) {}

void Job::do_work(const Work& work) {
  try {
    const VanishingInputGuard guard;
    const auto deliver_sound = [&](const Columns& events) {
      guard.check();
      deliver(events);
    };
    Texts texts;
    try {
      texts = work(*this, deliver_sound);
    } catch (const Error&) {
      // A lost page reads as zeros, and what fails on those cannot name the file.
      guard.check();
      throw;
    }
    guard.check();
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_stopping_ || !news_.events; });
    if (!filling_.all().empty()) news_.events = std::move(filling_);
    news_.texts = std::move(texts);
  } catch (...) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
  }
  changed_.notify_all();
}

void Job::deliver(const Columns& events) {
  filling_.append(events);
  if (chunk_events_ == 0 || filling_.events < chunk_events_) return;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return is_stopping_ || !news_.events; });
  news_.events = std::exchange(filling_, {});
  changed_.notify_all();
}

Job::News Job::wait(double seconds) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::duration<double>(seconds),
                    [this] { return news_.events || news_.texts || failure_; });
  if (failure_ && !news_.events && news_.notes.empty() && news_.warnings.empty()) std::rethrow_exception(failure_);
  changed_.notify_all();
  return std::exchange(news_, {.progress = news_.progress});
}

void Job::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  std::call_once(joined_, [this] { thread_.join(); });
}

void Job::note(std::string_view text) {
  const std::lock_guard lock(mutex_);
  news_.notes.emplace_back(text);
}

void Job::warn(std::string_view text) {
  const std::lock_guard lock(mutex_);
  news_.warnings.emplace_back(text);
}

bool Job::carry_on(const RunProgress& progress) {
  const std::lock_guard lock(mutex_);
  news_.progress = progress;
  return !is_stopping_;
}

}  // namespace blau
