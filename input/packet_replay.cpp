#include "input/packet_replay.hpp"

#include "host/event/odin_bank.hpp"

namespace blau {
namespace {

void add_to_event_numbers(Outgoing& outgoing, uint32_t events, const PacketSource& odin, uint64_t added) {
  outgoing.patch_at = odin.fragments.data() - outgoing.packet->data();
  outgoing.patch.assign(odin.fragments.begin(), odin.fragments.end());
  std::span<std::byte> rest = outgoing.patch;
  for (uint32_t event = 0; event < events; ++event) {
    if (odin.type_of(event) == BankType::odin)
      add_to_event_number(odin.version, rest.first(odin.size_of(event)), added);
    rest = rest.subspan(odin.padded(odin.size_of(event)));
  }
}

}  // namespace

PacketReplay::PacketReplay(const ReplaySettings& settings)
    : settings_(settings), files_(open_events(settings.inputs)), next_event_(files_->next()) {
  for (std::optional<ReplayedPacket> packet; settings.rounds > 1 && (packet = build_next());) {
    // build_packet puts ODIN's source first.
    held_.push_back({*packet, Packet::from_run3(*packet->outgoing.packet).sources().front()});
  }
}

std::optional<ReplayedPacket> PacketReplay::next() {
  std::optional<ReplayedPacket> packet;
  if (held_.empty()) {
    packet = build_next();
  } else if (const uint64_t round = given_ / held_.size(); round < settings_.rounds) {
    const Held& held = held_[given_ % held_.size()];
    packet = held.packet;
    add_to_event_numbers(packet->outgoing, packet->events, held.odin, round * highest_event_);
  }
  if (packet) packet->outgoing.frame.number = ++given_;
  return packet;
}

std::optional<ReplayedPacket> PacketReplay::build_next() {
  std::vector<RawEvent> events;
  std::optional<uint32_t> run;
  for (; next_event_ && events.size() < settings_.packing_factor; next_event_ = files_->next()) {
    if (const std::optional<Odin> odin = find_odin(*next_event_)) {
      if (run.value_or(odin->run) != odin->run) break;
      run = odin->run;
      highest_event_ = std::max(highest_event_, odin->event);
    }
    events.push_back(std::move(*next_event_));
  }
  if (events.empty()) return std::nullopt;
  const auto bytes = std::make_shared<const std::vector<std::byte>>(build_packet(events));
  return ReplayedPacket{{.frame = {.bytes = bytes->size()}, .packet = bytes}, static_cast<uint32_t>(events.size())};
}

}  // namespace blau
