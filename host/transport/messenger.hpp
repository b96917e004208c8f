#pragma once

// What Blau needs of MPI. The module in main/mpi/ implements it, so that nothing else needs MPI to build or to start.

#include <memory>
#include <optional>
#include <span>
#include <thread>

namespace blau {

/// Messages from one rank to another on one channel arrive in the order of sending.
enum class Channel : uint8_t { ranks, packets, receipts };

/// One thread at a time may use it. Its end waits for that of every rank's.
class Messenger {
public:
  struct Arrival {
    Channel channel;
    uint32_t sender;
    size_t bytes;
  };

  static constexpr size_t max_message_bytes = INT32_MAX;

  virtual ~Messenger() = default;

  virtual uint32_t own_rank() const = 0;
  virtual uint32_t rank_count() const = 0;

  /// Does not wait. It holds on to the bytes' owner until they have left.
  virtual void send(uint32_t rank, Channel channel, std::span<const std::byte> bytes,
                    std::shared_ptr<const void> owner) = 0;
  /// Gets on with sending. False once all has left.
  virtual bool is_sending() = 0;

  /// The next message on that channel, which stays there until it is received.
  virtual std::optional<Arrival> peek(Channel channel) = 0;
  virtual void receive(const Arrival& arrival, std::byte* room) = 0;

  /// Ends every rank at once.
  [[noreturn]] virtual void abort(int exit_status) = 0;

  template <class Value>
  void send_value(uint32_t rank, Channel channel, const Value& value) {
    const auto copy = std::make_shared<const Value>(value);
    send(rank, channel, std::as_bytes(std::span(copy.get(), 1)), copy);
  }

  /// Between two looks for a message. MPI's own waits spin, and would take cores from the ranks that have work.
  void pause() {
    is_sending() ? std::this_thread::yield() : std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
};

}  // namespace blau

/// The module's one symbol. A process may call it once, and owns the result.
extern "C" [[gnu::visibility("default")]] blau::Messenger* blau_make_messenger();
