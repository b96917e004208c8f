#include <sys/socket.h>

#include <mutex>
#include <thread>

#include "host/transport/inlet.hpp"

namespace blau {
namespace {

using namespace std::chrono_literals;

/// A producer whose machine has died never closes its connection. One that is cut off by mistake only connects again.
constexpr auto silence_before_giving_way = 2s;
/// How often the thread looks whether it should stop.
constexpr auto tick = 50ms;

class TcpInlet : public Inlet {
public:
  TcpInlet(Address& address, uint64_t buffer_bytes)
      : Inlet(Ring::in_private_memory(buffer_bytes)),
        listener_(listen_at(address)),
        thread_([this](const std::stop_token& stop) { serve(stop); }) {}

  void acknowledge(const Delivery& delivery, bool is_refused) override {
    Inlet::acknowledge(delivery, is_refused);
    const std::lock_guard lock(mutex_);
    if (!connection_ || producer_ != delivery.frame.producer) return;
    const Receipt receipt{.is_refused = is_refused ? 1U : 0U, .number = delivery.frame.number};
    // A producer that reads no receipts must not hold the node up.
    if (send_some(connection_, std::as_bytes(std::span(&receipt, 1))) != sizeof receipt)
      shutdown(*connection_, SHUT_RDWR);
  }

private:
  void serve(const std::stop_token& stop) {
    stop_ = stop;
    while (!stop.stop_requested()) {
      if (!wait_to_read(listener_, tick)) continue;
      change_connection(accept_from(listener_));
      while (connection_ && receive_packet()) continue;
      // A producer that has sent its all may still wait for the receipts.
      while (has_ended_cleanly_ && ring().released() < ring().written() && !stop.stop_requested() &&
             !wait_to_read(listener_, tick))
        continue;
      if (!stop.stop_requested()) change_connection(Descriptor());
    }
  }

  void change_connection(Descriptor connection) {
    const std::lock_guard lock(mutex_);
    connection_ = std::move(connection);
    producer_.reset();
  }

  /// False if the connection is of no more use. A packet that did not arrive whole is never published.
  bool receive_packet() {
    Frame frame;
    has_ended_cleanly_ = !receive(std::as_writable_bytes(std::span(&frame, 1)));
    if (has_ended_cleanly_) return false;
    if (frame.is_of_packet()) {
      const std::lock_guard lock(mutex_);
      producer_ = frame.producer;
    } else if (frame.magic == Frame::wrap_magic) {
      frame.magic = 0;
    }

    std::optional<std::span<std::byte>> room;
    while (!(room = ring().reserve(frame))) {
      if (stop_.stop_requested()) return false;
      std::this_thread::sleep_for(1ms);
    }
    if (!receive(*room)) return false;
    ring().publish(frame);
    // Without a frame there is no telling where the next packet starts.
    return frame.is_of_packet() && discard(frame.bytes - room->size());
  }

  bool receive(std::span<std::byte> bytes) {
    for (auto silence = 0ms; !bytes.empty();) {
      if (stop_.stop_requested()) return false;
      if (!wait_to_read(connection_, tick)) {
        silence += tick;
        if (silence >= silence_before_giving_way && wait_to_read(listener_, 0ms)) return false;
        continue;
      }
      const std::optional<size_t> received = receive_some(connection_, bytes);
      if (!received) return false;
      bytes = bytes.subspan(*received);
      silence = 0ms;
    }
    return true;
  }

  bool discard(uint64_t bytes) {
    constexpr uint64_t most = 1 << 20;
    for (std::vector<std::byte> bin; bytes > 0; bytes -= bin.size()) {
      bin.resize(std::min(bytes, most));
      if (!receive(bin)) return false;
    }
    return true;
  }

  Descriptor listener_;
  std::stop_token stop_;
  bool has_ended_cleanly_ = false;

  /// The thread holds it to change these two, and others to use them.
  std::mutex mutex_;
  Descriptor connection_;
  std::optional<uint64_t> producer_;

  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Inlet> make_tcp_inlet(Address& address, uint64_t buffer_bytes) {
  return std::make_unique<TcpInlet>(address, buffer_bytes);
}

}  // namespace blau
