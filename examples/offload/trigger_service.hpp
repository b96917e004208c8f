#pragma once

// Serves LHCb's trigger. Each worker merges a group of requests into one packet.
//
// The trigger could fetch a request straight from its client's memory. But a small packet takes up a whole batch, and
// one that changes while it is in flight stops the trigger. So the service copies, on several threads.

#include <atomic>
#include <blau/online.hpp>

#include "packet_merging.hpp"
#include "request_queue.hpp"

namespace blau::offload {

inline constexpr std::chrono::milliseconds no_limit = std::chrono::milliseconds::max();

/// That is also the trigger's batch on a GPU.
inline constexpr size_t usual_packet_events = 2000;

inline size_t packet_events_for(const online::Hardware& hardware) {
  const size_t chosen = hardware.events_per_slice;
  return chosen != 0 ? std::min(chosen, max_request_events) : usual_packet_events;
}

class TriggerService : public Service {
public:
  TriggerService(const online::Setup& setup, const online::Hardware& hardware, Clock::duration longest_wait);

  std::string description() const override { return description_; }
  void submit(const Request& request) override;
  uint64_t batches() const override { return collected_; }

private:
  using Waiting = RequestQueue<Part>::Waiting;

  void serve(size_t worker, std::span<const Waiting> group);
  online::Outcome decide(Bytes packet);

  /// Each worker has its share.
  Mapping packets_;
  online::Trigger trigger_;
  std::string description_;

  std::mutex submitting_, collecting_;
  std::condition_variable has_collected_;
  uint64_t submitted_ = 0;
  std::atomic<uint64_t> collected_ = 0;
  RequestQueue<Part> queue_;
};

}  // namespace blau::offload
