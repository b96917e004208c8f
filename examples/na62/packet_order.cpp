#include "packet_order.hpp"

#include <algorithm>
#include <utility>

namespace blau {
namespace {

constexpr size_t remembered_gaps = 256;

/// The numbers roll over.
uint32_t steps_between(uint32_t from, uint32_t to) { return (to - from) & event_number_mask; }

}  // namespace

PacketOrder::Arrival PacketOrder::note(const RichPacket& packet) {
  const Seen mark{packet.first_event, packet.events.front().front()};
  if (std::exchange(seen_[packet.first_event % seen_.size()], mark) == mark) return Arrival::repeated;
  const auto events = static_cast<uint32_t>(packet.events.size());
  const bool is_first = packets_++ == 0;
  events_ += events;
  const uint32_t skipped = steps_between(expected_, packet.first_event);
  if (skipped != 0 && fill_gap(packet.first_event, events)) return Arrival::late;

  const bool starts_burst = is_first || skipped > event_number_mask / 2 || (skipped != 0 && packet.first_event == 0);
  if (starts_burst) gaps_.clear();
  if (!starts_burst && skipped != 0) {
    lost_events_ += skipped;
    gaps_.push_back({expected_, skipped});
  }
  while (gaps_.size() > remembered_gaps) gaps_.pop_front();
  expected_ = (packet.first_event + events) & event_number_mask;
  return Arrival::in_order;
}

bool PacketOrder::fill_gap(uint32_t first_event, uint32_t events) {
  const auto found = std::ranges::find_if(
      gaps_, [&](const Gap& gap) { return steps_between(gap.first_event, first_event) + events <= gap.events; });
  if (found == gaps_.end()) return false;
  const uint32_t before = steps_between(found->first_event, first_event), after = found->events - before - events;
  found->events = before;
  if (after > 0) gaps_.insert(found + 1, {(first_event + events) & event_number_mask, after});
  lost_events_ -= events;
  return true;
}

uint64_t PacketOrder::lost_packets() const {
  return lost_events_ == 0 ? 0 : std::max<uint64_t>(1, (lost_events_ * packets_ + events_ / 2) / events_);
}

}  // namespace blau
