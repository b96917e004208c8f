#include "host/transport/rank_inlet.hpp"

#include <utility>

namespace blau {

RankInlet::RankInlet(Messenger& messenger, uint32_t feeder, uint64_t buffer_bytes)
    : Inlet(Ring::in_private_memory(buffer_bytes)), messenger_(messenger), feeder_(feeder) {}

void RankInlet::open() {
  queue({.kind = NodeMessage::Kind::open, .room = ring().max_packet_bytes()});
  thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

void RankInlet::acknowledge(const Delivery& delivery, bool is_refused) {
  Inlet::acknowledge(delivery, is_refused);
  queue({.kind = NodeMessage::Kind::receipt,
         .receipt = {.is_refused = is_refused ? 1U : 0U, .number = delivery.frame.number}});
}

void RankInlet::ask_to_end() {
  if (!std::exchange(has_asked_, true)) queue({NodeMessage::Kind::asks_to_end});
}

void RankInlet::queue(const NodeMessage& message) {
  const std::lock_guard lock(mutex_);
  queued_.push_back(message);
}

void RankInlet::send_queued() {
  const std::lock_guard lock(mutex_);
  for (const NodeMessage& message : std::exchange(queued_, {}))
    messenger_.send_value(feeder_, Channel::receipts, message);
}

void RankInlet::serve(const std::stop_token& stop) {
  const auto take_turn = [&] {
    const std::optional<Messenger::Arrival> arrival = messenger_.peek(Channel::packets);
    arrival ? receive_packet(*arrival, stop) : messenger_.pause();
  };
  for (; !stop.stop_requested(); take_turn()) send_queued();
  send_queued();
  messenger_.send_value(feeder_, Channel::receipts, NodeMessage{NodeMessage::Kind::closed});
  while (!has_ended_) take_turn();
}

void RankInlet::receive_packet(const Messenger::Arrival& first, const std::stop_token& stop) {
  Frame frame;
  messenger_.receive(first, reinterpret_cast<std::byte*>(&frame));
  has_ended_ = first.bytes == 0;
  if (has_ended_) return;

  std::optional<std::span<std::byte>> room;
  while (!stop.stop_requested() && !(room = ring().reserve(frame))) {
    send_queued();
    messenger_.pause();
  }
  // One that is too large gets no room, and MPI has no way to pass over a message.
  const bool is_kept = room && !room->empty();
  std::vector<std::byte> bin;
  for (uint64_t received = 0; received < frame.bytes;) {
    const std::optional<Messenger::Arrival> piece = messenger_.peek(Channel::packets);
    if (!piece) {
      std::this_thread::yield();
      continue;
    }
    if (!is_kept) bin.resize(piece->bytes);
    messenger_.receive(*piece, is_kept ? room->data() + received : bin.data());
    received += piece->bytes;
  }
  if (room) ring().publish(frame);
}

}  // namespace blau
