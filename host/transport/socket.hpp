#pragma once

// TCP sockets that never block.

#include <chrono>
#include <optional>

#include "host/event/bytes.hpp"
#include "host/transport/descriptor.hpp"

namespace blau {

struct Address {
  std::string host = "127.0.0.1";
  uint16_t port = 0;

  /// From PORT or HOST:PORT. Throws Error.
  static Address parse(const std::string& text);
  std::string text() const { return fmt::format("{}:{}", host, port); }
};

/// Throws Error. Port 0 becomes the one that the system chose.
Descriptor listen_at(Address& address);
/// With the host in numbers.
Address local_address_of(const Descriptor& socket);
/// These give no descriptor if there is nobody.
Descriptor accept_from(const Descriptor& listener);
Descriptor connect_to(const Address& address);

/// Whether there is something to read, a connection to accept or an end to notice, by then.
bool wait_to_read(const Descriptor& socket, std::chrono::milliseconds patience);
bool wait_to_write(const Descriptor& socket, std::chrono::milliseconds patience);

/// How many bytes were moved, which may be none, or nothing once the connection has ended.
std::optional<size_t> receive_some(const Descriptor& socket, std::span<std::byte> bytes);
std::optional<size_t> send_some(const Descriptor& socket, Bytes bytes);

}  // namespace blau
