#pragma once

// The level-0 trigger. Each event that arrives gets exactly one decision: the engine's, or else, at its deadline, an
// acceptance.
//
// To receive a packet takes about as long as to put its events in a batch, and one thread that did both could not keep
// up with one that sends. So two take turns at each, and a third watches the deadlines.

#include <atomic>

#include "link.hpp"
#include "packet_order.hpp"
#include "stream/batcher.hpp"

namespace blau {

struct TriggerTimes {
  /// Before a batch that is not full is launched.
  std::chrono::microseconds longest_wait{100};
  /// From an event's arrival.
  std::chrono::microseconds deadline{1000};
};

struct TriggerCounts {
  uint64_t packets = 0, malformed_packets = 0, repeated_packets = 0, late_packets = 0, lost_packets = 0;
  uint64_t lost_events = 0, unsent_decisions = 0;
  /// By Verdict.
  std::array<uint64_t, 4> events{};
  /// The events that the engine decided, by the whole microseconds from their arrival until that was sent.
  std::vector<uint64_t> latencies;

  uint64_t all_events() const;
  /// Of all events. Those that the engine did not decide count as slower than any, and then it gives nothing.
  std::optional<size_t> latency_quantile(double share) const;
  std::string json() const;
};

class RingTrigger {
public:
  /// The engine and the link must outlive it.
  RingTrigger(const Engine& engine, uint32_t streams, TriggerTimes times, Link& link);

  /// Until it is told to stop, and has answered what it has taken.
  TriggerCounts run(const std::atomic<bool>& stops);

private:
  struct Pending {
    /// Its tag, until one thread takes it on to answer.
    std::atomic<uint64_t> open_tag{answered};
    std::atomic<uint32_t> event;
    std::atomic<ArrivalClock::time_point> arrival;

    bool take(uint64_t tag) { return open_tag.compare_exchange_strong(tag, answered); }
  };
  static constexpr uint64_t answered = ~uint64_t{0};

  Pending& pending(uint64_t tag) { return pending_[tag % pending_.size()]; }
  void take_packets(const std::atomic<bool>& stops);
  void take_packet(const Datagram& datagram);
  size_t submit_events(ArrivalClock::time_point arrival);
  std::chrono::nanoseconds accept_overdue();
  void answer(const Results& results, std::span<const uint64_t> tags);
  void send(std::span<const RingDecision> decisions, std::span<const ArrivalClock::time_point> arrivals);

  TriggerTimes times_;
  Link& link_;
  /// Room for a deadline's worth at any rate that a link delivers.
  std::vector<Pending> pending_ = std::vector<Pending>(1 << 17);

  /// The watcher moves the first on, and whoever submits the second.
  std::atomic<uint64_t> oldest_tag_ = 0, next_tag_ = 0;
  std::mutex receiving_;

  /// Guards these, and the counts of packets.
  std::mutex submitting_;
  RichPacket packet_;
  PacketOrder order_;
  std::array<std::span<const std::byte>, max_events_in_packet> fragments_;
  std::vector<RingDecision> without_room_;

  /// Guards the counts of events, which all threads add to.
  std::mutex mutex_;
  TriggerCounts counts_;
  Batcher batcher_;
};

}  // namespace blau
