#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "host/transport/outlet.hpp"
#include "host/transport/rank_link.hpp"

namespace blau {
namespace {

/// Enough to keep a node with two GPUs busy. With more, a slow node would only have more left to do at the end.
constexpr size_t max_unacknowledged_packets = 64;

class RankOutlet : public Outlet {
public:
  explicit RankOutlet(Messenger& messenger) : messenger_(messenger) {
    for (uint32_t rank = 0; rank < messenger.rank_count(); ++rank) {
      if (rank != messenger.own_rank()) nodes_[rank] = {};
    }
  }
  RankOutlet(const RankOutlet&) = delete;
  RankOutlet& operator=(const RankOutlet&) = delete;

  ~RankOutlet() override {
    end_feeding();
    while (!RankOutlet::advance().is_closed) continue;
  }

  bool offer(const Outgoing& packet) override {
    listen();
    // Or the first node to open would get all of a short input.
    if (is_ending_ || opened_ < nodes_.size()) return false;
    // Nodes that are equally idle take turns.
    const auto load = [&](const auto& entry) {
      return std::tuple(!entry.second.takes(packet), entry.second.packets, entry.second.last_number);
    };
    auto& [rank, node] = *std::ranges::min_element(nodes_, {}, load);
    if (!node.takes(packet)) return false;
    send(rank, packet);
    node.last_number = packet.frame.number;
    ++node.packets;
    node.bytes += packet.frame.bytes;
    unacknowledged_[last_number_ = packet.frame.number] = packet.frame.bytes;
    return true;
  }

  Progress advance() override {
    messenger_.pause();
    listen();
    return {.acknowledged = unacknowledged_.empty() ? last_number_ : unacknowledged_.begin()->first - 1,
            .refused = refused_,
            .is_closed = closed_ == nodes_.size()};
  }

private:
  struct Node {
    uint64_t room = 0, last_number = 0;
    /// What it has not acknowledged.
    uint64_t packets = 0, bytes = 0;

    bool takes(const Outgoing& packet) const {
      return packets == 0 || (packets < max_unacknowledged_packets && bytes + packet.frame.bytes <= room);
    }
  };

  void send(uint32_t rank, const Outgoing& given) {
    const auto outgoing = std::make_shared<const Outgoing>(given);
    for (Bytes piece : outgoing->pieces()) {
      while (!piece.empty()) {
        const Bytes message = piece.first(std::min(piece.size(), Messenger::max_message_bytes));
        messenger_.send(rank, Channel::packets, message, outgoing);
        piece = piece.subspan(message.size());
      }
    }
  }

  void listen() {
    messenger_.is_sending();
    while (const std::optional<Messenger::Arrival> arrival = messenger_.peek(Channel::receipts)) {
      NodeMessage message;
      messenger_.receive(*arrival, reinterpret_cast<std::byte*>(&message));
      hear(nodes_.at(arrival->sender), message);
    }
  }

  void hear(Node& node, const NodeMessage& message) {
    if (message.kind == NodeMessage::Kind::open) {
      ++opened_;
      node.room = message.room;
    } else if (message.kind == NodeMessage::Kind::receipt) {
      --node.packets;
      node.bytes -= unacknowledged_.extract(message.receipt.number).mapped();
      refused_ += message.receipt.is_refused;
    } else {
      if (message.kind == NodeMessage::Kind::closed) ++closed_;
      end_feeding();
    }
  }

  /// Each node then finishes what it was sent, and closes.
  void end_feeding() {
    if (std::exchange(is_ending_, true)) return;
    for (const auto& entry : nodes_) messenger_.send(entry.first, Channel::packets, {}, nullptr);
  }

  Messenger& messenger_;
  /// By rank.
  std::map<uint32_t, Node> nodes_;
  /// Their sizes, by number.
  std::map<uint64_t, uint64_t> unacknowledged_;
  uint64_t last_number_ = 0, refused_ = 0;
  size_t opened_ = 0, closed_ = 0;
  bool is_ending_ = false;
};

}  // namespace

std::unique_ptr<Outlet> make_rank_outlet(Messenger& messenger) { return std::make_unique<RankOutlet>(messenger); }

}  // namespace blau
