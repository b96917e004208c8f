#include "host/run/pipeline.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "host/run/cores.hpp"
#include "host/run/sums.hpp"

namespace blau {
namespace {

using Clock = std::chrono::steady_clock;
using Engines = std::span<const std::unique_ptr<Engine>>;

constexpr auto progress_period = std::chrono::milliseconds(100);

const Engine& in_turn(Engines engines, size_t turn) { return *engines[turn % engines.size()]; }

Batch make_batch_near(const Engine& engine) {
  const NearDevice near(engine.device_folder());
  return engine.make_batch();
}

/// A batch on its way round.
struct Parcel {
  Batch* batch = nullptr;
  /// The one that its memory is near.
  const Engine* engine = nullptr;
  BatchContents contents;
  std::vector<Recorder::Commit> commits;
  /// Counts from 1, in input order.
  uint64_t number = 0;
  /// Of its repetitions.
  uint64_t started = 0, finished = 0;
};

class Run {
public:
  Run(EventSource& source, const RunSettings& settings, Engines engines, std::span<Batch> batches)
      : settings_(settings),
        engines_(engines),
        filler_(source, batches.front().inputs(), std::ranges::any_of(settings.recorders, &Recorder::needs_raw_events)),
        repetitions_(settings.repetitions) {
    for (Batch& batch : batches)
      free_.push_back(&parcels_.emplace_back(Parcel{&batch, &in_turn(engines, parcels_.size())}));
  }

  RunOutcome complete(std::span<Stream> streams) {
    std::vector<std::jthread> threads;
    guard([&] {
      for (Stream& stream : streams) {
        const Engine& engine = in_turn(engines_, threads.size());
        const NearDevice near(engine.device_folder());
        threads.emplace_back([this, &stream, &engine] { guard([&] { serve(stream, engine); }); });
      }
      threads.emplace_back([this] { guard([this] { read(); }); });
      commit_in_order();
    });
    threads.clear();
    for (const Parcel& parcel : parcels_) parcel.contents.wait_until_idle();
    if (failure_) std::rethrow_exception(failure_);
    return outcome_;
  }

private:
  void guard(const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      for (std::condition_variable* waiters : {&room_, &work_, &done_}) waiters->notify_all();
    }
  }

  // The reader's thread.

  void read() {
    settings_.preloads ? read_all_first() : read_as_needed();
    const std::lock_guard lock(mutex_);
    is_reading_ = false;
    work_.notify_all();
    done_.notify_one();
  }

  void read_as_needed() {
    for (bool is_first = true; filler_.has_events(); is_first = false) {
      Parcel* parcel = take_free_parcel();
      if (parcel == nullptr) break;
      filler_.fill(*parcel->batch, parcel->contents);
      // The clock starts when the first batch is ready.
      if (is_first) parcel->contents.wait_until_filled();
      send(*parcel, filler_.progress());
    }
  }

  void read_all_first() {
    std::vector<Parcel*> filled;
    while (filler_.has_events()) {
      if (filled.size() == parcels_.size()) add_parcel();
      Parcel* parcel = take_free_parcel();
      if (parcel == nullptr) break;
      filler_.fill(*parcel->batch, parcel->contents);
      filled.push_back(parcel);
    }
    for (const Parcel* parcel : filled) parcel->contents.wait_until_filled();
    for (Parcel* parcel : filled) send(*parcel, filler_.progress());
  }

  void add_parcel() {
    const Engine& engine = in_turn(engines_, parcels_.size());
    Parcel& parcel = parcels_.emplace_back(Parcel{&more_batches_.emplace_back(make_batch_near(engine)), &engine});
    const std::lock_guard lock(mutex_);
    free_.push_back(&parcel);
  }

  Parcel* take_free_parcel() {
    std::unique_lock lock(mutex_);
    room_.wait(lock, [this] { return failure_ || outcome_.was_cut_short || !free_.empty(); });
    if (failure_ || outcome_.was_cut_short) return nullptr;
    Parcel* parcel = free_.back();
    free_.pop_back();
    return parcel;
  }

  void send(Parcel& parcel, std::optional<double> share_read) {
    const std::lock_guard lock(mutex_);
    if (parcels_sent_ == 0) start_ = Clock::now();
    parcel.number = ++parcels_sent_;
    parcel.started = parcel.finished = 0;
    events_read_ += parcel.batch->size();
    share_read_ = share_read;
    in_flight_.push_back(&parcel);
    repetitions_ > 1 || engines_.size() > 1 ? work_.notify_all() : work_.notify_one();
  }

  // Each stream's thread.

  void serve(Stream& stream, const Engine& engine) {
    RunCounts first_times, repeats;
    uint64_t uploaded = 0;
    std::unique_lock lock(mutex_);
    while (Parcel* parcel = wait_for_work(lock, engine, uploaded)) {
      const bool is_first_time = parcel->started++ == 0;
      lock.unlock();
      parcel->contents.wait_until_filled();
      const Stream::Consumer consume = [&](const Results& results) {
        (is_first_time ? first_times : repeats).add(results, settings_.menu, parcel->contents.detector_bytes);
        if (is_first_time) record(results, *parcel);
      };
      const bool is_on_device = settings_.resident && uploaded == parcel->number;
      if (is_on_device) {
        stream.repeat(consume);
      } else {
        stream.process(*parcel->batch, consume);
      }
      uploaded = parcel->number;
      lock.lock();
      ++parcel->finished;
      if (!is_on_device) outcome_.uploaded_bytes += parcel->batch->bytes().size();
      events_done_ += parcel->batch->size();
      if (is_done(*in_flight_.front())) done_.notify_one();
    }
    outcome_.distinct.add(first_times);
    outcome_.all.add(first_times);
    outcome_.all.add(repeats);
  }

  void record(const Results& results, Parcel& parcel) const {
    for (const Recorder& recorder : settings_.recorders) {
      parcel.commits.push_back(recorder.prepare(results, parcel.contents));
    }
  }

  /// Null when there will be no more.
  Parcel* wait_for_work(std::unique_lock<std::mutex>& lock, const Engine& engine, uint64_t uploaded) {
    work_.wait(lock, [&] { return failure_ || !is_reading_ || choose_parcel(engine, uploaded) != nullptr; });
    return failure_ ? nullptr : choose_parcel(engine, uploaded);
  }

  /// The one that the stream holds, or else the one with most repetitions left. It takes another device's only to
  /// share the repetitions, and only if its own device has none.
  Parcel* choose_parcel(const Engine& engine, uint64_t uploaded) const {
    const auto order = [&](const Parcel* parcel) { return std::pair(parcel->engine != &engine, parcel->started); };
    const bool takes_turns = settings_.preloads && !settings_.resident;
    Parcel* best = nullptr;
    for (Parcel* parcel : in_flight_) {
      if (parcel->started >= repetitions_ || (repetitions_ == 1 && parcel->engine != &engine)) continue;
      if (parcel->number == uploaded && !takes_turns) return parcel;
      if (best == nullptr || order(parcel) < order(best)) best = parcel;
    }
    return best;
  }

  bool is_done(const Parcel& parcel) const {
    return parcel.finished == parcel.started && parcel.finished >= repetitions_;
  }

  // The caller's thread.

  void commit_in_order() {
    auto next_report = Clock::now() + progress_period;
    std::unique_lock lock(mutex_);
    while (!failure_ && (is_reading_ || !in_flight_.empty())) {
      if (Clock::now() >= next_report) {
        report_progress(lock);
        next_report = Clock::now() + progress_period;
      } else if (!in_flight_.empty() && is_done(*in_flight_.front())) {
        commit_oldest(lock);
      } else {
        done_.wait_until(lock, next_report);
      }
    }
    outcome_.seconds = seconds();
  }

  void commit_oldest(std::unique_lock<std::mutex>& lock) {
    Parcel* parcel = in_flight_.front();
    in_flight_.pop_front();
    lock.unlock();
    for (const Recorder::Commit& commit : parcel->commits) commit();
    parcel->commits.clear();
    // Giving back their memory would take this thread as long as writing does.
    if (!parcel->contents.raw_events.empty()) {
      start_job([events = std::move(parcel->contents.raw_events)]() mutable { events = {}; });
    }
    lock.lock();
    free_.push_back(parcel);
    room_.notify_one();
  }

  void report_progress(std::unique_lock<std::mutex>& lock) {
    RunProgress progress{.events = events_done_, .seconds = seconds()};
    if (share_read_) {
      const double work_read = static_cast<double>(events_read_) * static_cast<double>(settings_.repetitions);
      progress.share = *share_read_ * static_cast<double>(events_done_) / work_read;
    }
    lock.unlock();
    const bool carries_on = settings_.carry_on(progress);
    lock.lock();
    if (carries_on) return;
    outcome_.was_cut_short = true;
    repetitions_ = 1;
    room_.notify_one();
  }

  double seconds() const {
    return parcels_sent_ == 0 ? 0 : std::chrono::duration<double>(Clock::now() - start_).count();
  }

  const RunSettings& settings_;
  Engines engines_;
  BatchFiller filler_;
  /// Those that a preloaded input needs beyond the pipeline's.
  std::deque<Batch> more_batches_;
  std::deque<Parcel> parcels_;

  /// Guards all below, and the parcels' numbers and counts.
  std::mutex mutex_;
  /// The reader, the streams and the caller wait on these.
  std::condition_variable room_, work_, done_;
  std::vector<Parcel*> free_;
  std::deque<Parcel*> in_flight_;
  uint64_t repetitions_;
  bool is_reading_ = true;
  uint64_t parcels_sent_ = 0, events_read_ = 0, events_done_ = 0;
  std::optional<double> share_read_;
  Clock::time_point start_;
  std::exception_ptr failure_;
  RunOutcome outcome_;
};

}  // namespace

void RunOutcome::merge(const RunOutcome& other) {
  const double longest = std::max(seconds, other.seconds);
  add_sums(*this, other);
  seconds = longest;
}

Pipeline::Pipeline(std::span<const std::unique_ptr<Engine>> engines, uint32_t streams_per_engine, uint32_t batches)
    : engines_(engines) {
  for (size_t stream = 0; stream < streams_per_engine * engines.size(); ++stream) {
    const Engine& engine = in_turn(engines, stream);
    const NearDevice near(engine.device_folder());
    streams_.push_back(engine.make_stream());
  }
  for (uint32_t batch = 0; batch < batches; ++batch) batches_.push_back(make_batch_near(in_turn(engines, batch)));
}

RunOutcome Pipeline::run(EventSource& source, const RunSettings& settings) {
  RunOutcome outcome = Run(source, settings, engines_, batches_).complete(streams_);
  outcome.step_seconds.resize(streams_.front().step_seconds().size());
  for (const Stream& stream : streams_) {
    outcome.retries += stream.retries();
    for (size_t step = 0; step < outcome.step_seconds.size(); ++step) {
      outcome.step_seconds[step] += stream.step_seconds()[step];
    }
  }
  return outcome;
}

}  // namespace blau
