#pragma once

#include <optional>

#include "protocol.hpp"
#include "system.hpp"

namespace blau::offload {

/// The server would not serve one request. The client can go on.
class Refused : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A connection to a server, for one thread at a time. Every failure is a std::exception.
class Client {
public:
  explicit Client(const std::string& socket_path);

  /// What follows `key` in each line of the service's description that starts with it.
  std::vector<std::string> described(const std::string& key) const;

  /// The requests that were submitted and are not yet collected.
  size_t in_flight() const { return submitted_ - collected_; }
  bool has_room() const { return in_flight() < slots_.count; }

  /// Copies the request to the shared memory, and returns at once.
  void submit(Bytes request);
  /// Waits for the reply to the oldest request, which lasts until the next `submit`. Throws Refused.
  Bytes collect();

private:
  [[noreturn]] void report_loss() const;

  std::string path_, description_;
  Descriptor socket_;
  Slots slots_;
  Mapping memory_;
  /// For each slot, since replies come in any order.
  std::vector<std::optional<ReplyNotice>> notices_;
  size_t submitted_ = 0, collected_ = 0;
};

}  // namespace blau::offload
