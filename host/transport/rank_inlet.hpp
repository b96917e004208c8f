#pragma once

#include <mutex>

#include "host/transport/inlet.hpp"
#include "host/transport/rank_link.hpp"

namespace blau {

/// Takes packets from the feeder's rank. From open() to close(), its thread has the messenger to itself.
class RankInlet : public Inlet {
public:
  RankInlet(Messenger& messenger, uint32_t feeder, uint64_t buffer_bytes);

  void open();
  void acknowledge(const Delivery& delivery, bool is_refused) override;
  /// The feeder then ends the feeding of all nodes.
  void ask_to_end();
  /// Whether the feeder's last packet is in the ring.
  bool has_ended() const { return has_ended_; }
  /// Sends the receipts so far, and drops what else arrives until the feeder has ended. The destructor does too.
  void close() { thread_ = {}; }

private:
  void serve(const std::stop_token& stop);
  void receive_packet(const Messenger::Arrival& first, const std::stop_token& stop);
  void queue(const NodeMessage& message);
  void send_queued();

  Messenger& messenger_;
  uint32_t feeder_;
  bool has_asked_ = false;
  std::atomic<bool> has_ended_ = false;

  std::mutex mutex_;
  std::vector<NodeMessage> queued_;

  std::jthread thread_;
};

}  // namespace blau
