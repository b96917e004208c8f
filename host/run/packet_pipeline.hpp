#pragma once

// Takes packets from the caller's memory through the streams. A packet is cut into slices of at most a batch, and each
// slice is one job: describe it to the device, run it, and make the records of the events that are kept.

#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

#include "host/run/slice_job.hpp"

namespace blau {

using Seconds = std::chrono::duration<double>;

struct DecidedPacket {
  uint32_t events = 0;
  /// In order.
  std::vector<DecidedSlice> slices;
};

/// Any number of threads may submit, and one may collect.
class PacketPipeline {
public:
  /// The engines, one for each device, have the same sequence and settings, and outlive the pipeline.
  PacketPipeline(std::span<const std::unique_ptr<Engine>> engines, uint32_t streams_per_engine,
                 Seconds longest_batch = Seconds(60));

  /// The packet's bytes, and what the work points to, must stay until it is collected or the pipeline is gone.
  void submit(Packet packet, const SliceWork& work);

  // These throw an Error if the device has finished nothing for as long as the longest batch.

  /// The oldest packet, or nothing if it is not decided in time. Once one has failed, it always throws that failure.
  std::optional<DecidedPacket> collect(Seconds patience);
  /// Until all that was submitted is decided.
  void wait_until_idle();

  /// How many slices can be worked on at once.
  size_t workers() const { return threads_.size(); }

private:
  using Clock = std::chrono::steady_clock;
  using Job = std::packaged_task<DecidedSlice(SliceTools&)>;

  struct Submitted {
    uint32_t events;
    std::vector<std::future<DecidedSlice>> slices;
  };

  void work(const std::stop_token& stop, SliceTools& tools);
  bool wait(std::unique_lock<std::mutex>& lock, Seconds patience, const std::function<bool()>& is_over);

  uint32_t events_per_batch_;
  Seconds longest_batch_;
  /// One core is left to whoever submits and collects, and to workers that a device has woken. They would otherwise
  /// wait behind the others' long stretches of work, while the device runs dry.
  Pool<Turn> turns_;
  std::deque<Pool<Stream>> streams_;
  std::deque<SliceTools> tools_;

  std::mutex mutex_;
  std::condition_variable_any has_jobs_;
  std::condition_variable has_progressed_;
  std::deque<Job> jobs_;
  size_t running_jobs_ = 0;
  Seconds waited_in_vain_{0};
  Clock::time_point last_look_ = Clock::now();
  std::deque<Submitted> submitted_;
  std::exception_ptr failure_;

  std::vector<std::jthread> threads_;
};

}  // namespace blau
