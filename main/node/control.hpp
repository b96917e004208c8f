#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "main/node/status.hpp"

namespace blau {

struct Order {
  enum class Kind : uint8_t { start, stop, reset, unknown };

  Kind kind = Kind::unknown;
  /// How long a stop may wait for the input to end.
  std::optional<std::chrono::duration<double>> timeout;
};

/// The node's end of Allen's control channel: a ZeroMQ PAIR socket, which connects to the one that steers it.
class Control {
public:
  /// Throws Error for a bad address.
  explicit Control(const std::string& address);
  Control(const Control&) = delete;
  Control& operator=(const Control&) = delete;
  /// Gives the last message a second to leave.
  ~Control();

  std::optional<Order> receive(std::chrono::milliseconds patience);
  /// It never waits for a peer that is slow or gone.
  void report(NodeState state);

private:
  struct Socket;
  std::unique_ptr<Socket> socket_;
};

}  // namespace blau
