#include "ring_trigger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <numeric>

namespace blau {
namespace {

using namespace std::chrono_literals;

/// Before a thread that receives looks whether it should stop.
constexpr std::chrono::nanoseconds longest_silence = 20ms;
/// Of the watcher. It must also free the places of the events that were answered, before they run out.
constexpr std::chrono::nanoseconds shortest_idle_sleep = 50us, longest_sleep = 1ms;

RingDecision decision_of(const Results& results, uint32_t event, uint32_t number) {
  const EventStatus status = results.status(event);
  if (status.faults != 0 || status.stop != Stop::none) return {number, Verdict::unreadable};
  const auto rings = results.rows<RichRings>(event);
  if (rings.size() == 0) return {number, Verdict::no_ring};
  return {.event = number, .verdict = Verdict::ring, .rings = static_cast<uint8_t>(rings.size()), .ring = rings[0]};
}

}  // namespace

uint64_t TriggerCounts::all_events() const { return std::reduce(events.begin(), events.end()); }

std::optional<size_t> TriggerCounts::latency_quantile(double share) const {
  uint64_t quicker = 0;
  for (size_t microseconds = 0; microseconds < latencies.size(); ++microseconds) {
    quicker += latencies[microseconds];
    if (static_cast<double>(quicker) >= share * static_cast<double>(all_events())) return microseconds + 1;
  }
  return std::nullopt;
}

std::string TriggerCounts::json() const {
  return fmt::format(
      R"({{"version": 1, "packets": {}, "malformed_packets": {}, "repeated_packets": {}, "late_packets": {}, )"
      R"("lost_packets": {}, "lost_events": {}, "unsent_decisions": {}, )"
      R"("events": {{"no_ring": {}, "ring": {}, "missed_deadline": {}, "unreadable": {}}}}})",
      packets, malformed_packets, repeated_packets, late_packets, lost_packets, lost_events, unsent_decisions,
      events[0], events[1], events[2], events[3]);
}

RingTrigger::RingTrigger(const Engine& engine, uint32_t streams, TriggerTimes times, Link& link)
    : times_(times),
      link_(link),
      batcher_(engine, streams, times.longest_wait,
               [this](const Results& results, auto tags) { answer(results, tags); }) {}

TriggerCounts RingTrigger::run(const std::atomic<bool>& stops) {
  std::atomic<bool> is_ending = false;
  std::array<std::future<void>, 2> takers;
  // Also after a failure, or the futures would wait for ever.
  std::unique_ptr<std::atomic<bool>, decltype([](std::atomic<bool>* flag) { *flag = true; })> ending(&is_ending);
  for (std::future<void>& taker : takers) taker = std::async(std::launch::async, [&] { take_packets(is_ending); });
  const auto has_failed = [](const auto& taker) { return taker.wait_for(0s) == std::future_status::ready; };
  while (!stops && std::ranges::none_of(takers, has_failed)) std::this_thread::sleep_for(accept_overdue());
  ending.reset();
  for (std::future<void>& taker : takers) taker.get();
  batcher_.finish();
  accept_overdue();
  counts_.lost_packets = order_.lost_packets();
  counts_.lost_events = order_.lost_events();
  return counts_;
}

void RingTrigger::take_packets(const std::atomic<bool>& stops) {
  for (std::unique_lock receiving(receiving_); !stops; receiving.lock()) {
    const std::span<const Datagram> datagrams = link_.receive(longest_silence);
    // It takes the second turn before it gives up the first, which keeps the packets in order.
    const std::lock_guard submitting(submitting_);
    receiving.unlock();
    for (const Datagram& datagram : datagrams) take_packet(datagram);
    if (!without_room_.empty()) send(std::exchange(without_room_, {}), {});
  }
}

void RingTrigger::take_packet(const Datagram& datagram) {
  ++counts_.packets;
  if (!packet_.read(datagram.words, datagram.bytes)) {
    ++counts_.malformed_packets;
    return;
  }
  const PacketOrder::Arrival arrival = order_.note(packet_);
  if (arrival == PacketOrder::Arrival::late) ++counts_.late_packets;
  if (arrival == PacketOrder::Arrival::repeated) {
    ++counts_.repeated_packets;
    return;
  }
  for (size_t index = submit_events(datagram.arrival); index < packet_.events.size(); ++index) {
    without_room_.push_back({packet_.number_of(index), Verdict::missed_deadline});
  }
}

/// Gives how many of the packet's there was room for.
size_t RingTrigger::submit_events(ArrivalClock::time_point arrival) {
  // Work on what is overdue already would only keep the next packets waiting too.
  if (ArrivalClock::now() - arrival > times_.deadline) return 0;
  const uint64_t first_tag = next_tag_;
  const size_t count = std::min<size_t>(packet_.events.size(), pending_.size() - (first_tag - oldest_tag_));
  for (size_t index = 0; index < count; ++index) {
    Pending& slot = pending(first_tag + index);
    slot.event.store(packet_.number_of(index), std::memory_order_relaxed);
    slot.arrival.store(arrival, std::memory_order_relaxed);
    slot.open_tag.store(first_tag + index, std::memory_order_release);
    fragments_[index] = std::as_bytes(packet_.events[index]);
  }
  const size_t added = batcher_.try_add(first_tag, std::span(fragments_).first(count));
  next_tag_.store(first_tag + added, std::memory_order_release);
  return added;
}

/// Gives the time until it must look again.
std::chrono::nanoseconds RingTrigger::accept_overdue() {
  const ArrivalClock::time_point now = ArrivalClock::now();
  // The next event to be submitted may already have waited in the socket.
  std::chrono::nanoseconds patience = std::max<std::chrono::nanoseconds>(times_.deadline / 10, shortest_idle_sleep);
  std::vector<RingDecision> overdue;
  uint64_t tag = oldest_tag_;
  for (const uint64_t end = next_tag_; tag < end; ++tag) {
    Pending& oldest = pending(tag);
    if (oldest.open_tag == answered) continue;
    if (const auto left = oldest.arrival.load() + times_.deadline - now; left > 0ns) {
      patience = left;
      break;
    }
    if (oldest.take(tag)) overdue.push_back({oldest.event, Verdict::missed_deadline});
  }
  oldest_tag_ = tag;
  if (!overdue.empty()) send(overdue, {});
  return std::min(patience, longest_sleep);
}

void RingTrigger::answer(const Results& results, std::span<const uint64_t> tags) {
  std::vector<RingDecision> decisions;
  std::vector<ArrivalClock::time_point> arrivals;
  const ArrivalClock::time_point overdue = ArrivalClock::now() - times_.deadline;
  for (uint32_t event = results.begin(); event < results.end(); ++event) {
    // Once it is taken, its place may go to a later event. So these are read first.
    Pending& slot = pending(tags[event]);
    const uint32_t number = slot.event;
    const ArrivalClock::time_point arrival = slot.arrival;
    if (!slot.take(tags[event])) continue;
    const bool is_in_time = arrival > overdue;
    decisions.push_back(is_in_time ? decision_of(results, event, number)
                                   : RingDecision{number, Verdict::missed_deadline});
    if (is_in_time) arrivals.push_back(arrival);
  }
  send(decisions, arrivals);
}

void RingTrigger::send(std::span<const RingDecision> decisions, std::span<const ArrivalClock::time_point> arrivals) {
  constexpr size_t most_in_packet = (usual_packet_bytes - sizeof(DecisionHeader)) / sizeof(RingDecision);
  struct {
    DecisionHeader header;
    RingDecision decisions[most_in_packet];
  } packet;
  uint64_t unsent = 0;
  for (size_t first = 0; first < decisions.size(); first += most_in_packet) {
    const auto part = decisions.subspan(first, std::min(most_in_packet, decisions.size() - first));
    std::ranges::copy(part, packet.decisions);
    const auto bytes = std::as_bytes(std::span(&packet, 1)).first(sizeof packet.header + part.size_bytes());
    if (!link_.send(bytes)) unsent += part.size();
  }

  const ArrivalClock::time_point sent = ArrivalClock::now();
  const std::lock_guard lock(mutex_);
  counts_.unsent_decisions += unsent;
  for (const RingDecision& decision : decisions) ++counts_.events[static_cast<size_t>(decision.verdict)];
  for (const ArrivalClock::time_point arrival : arrivals) {
    // The clock may have been set meanwhile.
    const size_t microseconds = std::clamp<ArrivalClock::duration>(sent - arrival, 0s, 1s) / 1us;
    if (counts_.latencies.size() <= microseconds) counts_.latencies.resize(microseconds + 1);
    ++counts_.latencies[microseconds];
  }
}

}  // namespace blau
