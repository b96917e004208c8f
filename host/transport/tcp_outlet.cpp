#include <deque>
#include <thread>

#include "host/transport/outlet.hpp"

namespace blau {
namespace {

using namespace std::chrono_literals;

/// Of the packets that are kept in case they must be sent again. A GPU works on less than this at once.
constexpr uint64_t max_unacknowledged_bytes = 2'000'000'000;

class TcpOutlet : public Outlet {
public:
  explicit TcpOutlet(Address address) : address_(std::move(address)) {}

  bool offer(const Outgoing& packet) override {
    if (!connection_ || next_ < unacknowledged_.size() || held_bytes_ > max_unacknowledged_bytes) return false;
    held_bytes_ += packet.frame.bytes;
    unacknowledged_.push_back(packet);
    return true;
  }

  Progress advance() override {
    if (!connection_) {
      connect();
    } else if (const bool has_sent = send(); !hear_receipts() || !has_sent) {
      connection_ = Descriptor();
    }
    return progress_;
  }

private:
  void connect() {
    connection_ = connect_to(address_);
    if (!connection_) std::this_thread::sleep_for(50ms);
    next_ = sent_bytes_ = heard_bytes_ = 0;
  }

  /// What follows the first bytes, as far as it lies in one piece.
  static Bytes rest_of(const Outgoing& outgoing, size_t skipped) {
    for (const Bytes piece : outgoing.pieces()) {
      if (skipped < piece.size()) return piece.subspan(skipped);
      skipped -= piece.size();
    }
    return {};
  }

  bool send() {
    if (next_ == unacknowledged_.size()) {
      wait_to_read(connection_, 1ms);
      return true;
    }
    if (!wait_to_write(connection_, 1ms)) return true;
    const std::optional<size_t> sent = send_some(connection_, rest_of(unacknowledged_[next_], sent_bytes_));
    sent_bytes_ += sent.value_or(0);
    if (rest_of(unacknowledged_[next_], sent_bytes_).empty()) {
      ++next_;
      sent_bytes_ = 0;
    }
    return sent.has_value();
  }

  bool hear_receipts() {
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(&receipt_, 1));
    std::optional<size_t> heard;
    while ((heard = receive_some(connection_, bytes.subspan(heard_bytes_))).value_or(0) > 0) {
      heard_bytes_ = (heard_bytes_ + *heard) % bytes.size();
      if (heard_bytes_ > 0) continue;
      if (receipt_.magic != Receipt::receipt_magic) {
        throw Error("what answers at {} is not a node. Give the address of its --listen.", address_.text());
      }
      if (receipt_.number <= progress_.acknowledged) continue;
      progress_ = {receipt_.number, progress_.refused + receipt_.is_refused};
    }
    // One that is half sent must be finished all the same.
    for (; next_ > 0 && unacknowledged_.front().frame.number <= progress_.acknowledged; --next_) {
      held_bytes_ -= unacknowledged_.front().frame.bytes;
      unacknowledged_.pop_front();
    }
    return heard.has_value();
  }

  Address address_;
  Descriptor connection_;
  std::deque<Outgoing> unacknowledged_;
  uint64_t held_bytes_ = 0;
  /// The one of those that is being sent, and how far.
  size_t next_ = 0, sent_bytes_ = 0;
  Receipt receipt_;
  size_t heard_bytes_ = 0;
  Progress progress_;
};

}  // namespace

std::unique_ptr<Outlet> make_tcp_outlet(const Address& address) { return std::make_unique<TcpOutlet>(address); }

}  // namespace blau
