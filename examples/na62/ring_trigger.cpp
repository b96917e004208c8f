#include "ring_trigger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace blau {
namespace {

using namespace std::chrono_literals;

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
  while (!stops) {
    for (const Datagram& datagram : link_.receive(accept_overdue())) take_packet(datagram);
  }
  batcher_.finish();
  accept_overdue();
  counts_.lost_packets = order_.lost_packets();
  counts_.lost_events = order_.lost_events();
  return counts_;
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
    undecided_.push_back({packet_.number_of(index), Verdict::missed_deadline});
  }
}

/// Gives how many of the packet's there was room for.
size_t RingTrigger::submit_events(ArrivalClock::time_point arrival) {
  // Work on what is overdue already would only keep the next packets waiting too.
  if (ArrivalClock::now() - arrival > times_.deadline) return 0;
  const size_t count = std::min<size_t>(packet_.events.size(), pending_.size() - (next_tag_ - oldest_tag_));
  for (size_t index = 0; index < count; ++index) {
    Pending& slot = pending(next_tag_ + index);
    slot.event.store(packet_.number_of(index), std::memory_order_relaxed);
    slot.arrival.store(arrival, std::memory_order_relaxed);
    slot.open_tag.store(next_tag_ + index, std::memory_order_release);
    events_[index][0].assign(packet_.events[index].begin(), packet_.events[index].end());
  }
  const size_t added = batcher_.try_add(next_tag_, std::span(events_).first(count));
  next_tag_ += added;
  return added;
}

/// Also those for which there was no room. Gives the time until it must look again.
std::chrono::nanoseconds RingTrigger::accept_overdue() {
  const ArrivalClock::time_point now = ArrivalClock::now();
  std::chrono::nanoseconds patience = 20ms;
  for (; oldest_tag_ < next_tag_; ++oldest_tag_) {
    Pending& oldest = pending(oldest_tag_);
    if (oldest.open_tag == answered) continue;
    if (const auto left = oldest.arrival.load() + times_.deadline - now; left > 0ns) {
      patience = std::min(patience, left);
      break;
    }
    if (oldest.take(oldest_tag_)) undecided_.push_back({oldest.event, Verdict::missed_deadline});
  }
  if (!undecided_.empty()) send(undecided_, {});
  undecided_.clear();
  return patience;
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
