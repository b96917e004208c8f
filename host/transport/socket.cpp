#include "host/transport/socket.hpp"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <charconv>
#include <memory>

namespace blau {
namespace {

std::shared_ptr<addrinfo> resolve(const Address& address) {
  const addrinfo wanted{.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error = getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &wanted, &found);
  if (error != 0)
    throw Error("cannot find the host '{}': {}. Give its IPv4 address.", address.host, gai_strerror(error));
  return {found, freeaddrinfo};
}

Descriptor new_socket() { return Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)); }

void enable(const Descriptor& socket, int level, int option) {
  const int yes = 1;
  setsockopt(*socket, level, option, &yes, sizeof yes);
}

bool wait_for(const Descriptor& socket, int16_t events, std::chrono::milliseconds patience) {
  pollfd wanted{*socket, events};
  return poll(&wanted, 1, static_cast<int>(patience.count())) > 0;
}

std::optional<size_t> moved_bytes(ssize_t result) {
  if (result > 0) return result;
  if (result < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
  return std::nullopt;
}

}  // namespace

Address Address::parse(const std::string& text) {
  Address address;
  const size_t colon = text.rfind(':');
  if (colon != std::string::npos) address.host = text.substr(0, colon);
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + colon + 1, end, address.port);
  if (parsed.ec != std::errc() || parsed.ptr != end || address.host.empty() ||
      address.host.find('/') != std::string::npos) {
    throw Error("'{}' is no address. Give PORT or HOST:PORT, such as 7000 or 127.0.0.1:7000.", text);
  }
  return address;
}

Descriptor listen_at(Address& address) {
  const std::shared_ptr<addrinfo> place = resolve(address);
  Descriptor listener = new_socket();
  // Or a node could not be restarted for a minute.
  enable(listener, SOL_SOCKET, SO_REUSEADDR);
  if (bind(*listener, place->ai_addr, place->ai_addrlen) != 0 || listen(*listener, SOMAXCONN) != 0) {
    throw Error("cannot listen at {}: {}. Choose another address.", address.text(), cause_of());
  }
  address.port = local_address_of(listener).port;
  return listener;
}

Address local_address_of(const Descriptor& socket) {
  sockaddr_in place{};
  socklen_t size = sizeof place;
  getsockname(*socket, reinterpret_cast<sockaddr*>(&place), &size);
  return {inet_ntoa(place.sin_addr), ntohs(place.sin_port)};
}

Descriptor accept_from(const Descriptor& listener) {
  Descriptor connection(accept4(*listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (connection) enable(connection, IPPROTO_TCP, TCP_NODELAY);
  return connection;
}

Descriptor connect_to(const Address& address) {
  const std::shared_ptr<addrinfo> place = resolve(address);
  Descriptor connection = new_socket();
  enable(connection, IPPROTO_TCP, TCP_NODELAY);
  int error = connect(*connection, place->ai_addr, place->ai_addrlen) == 0 ? 0 : errno;
  socklen_t size = sizeof error;
  if (error == EINPROGRESS && wait_to_write(connection, std::chrono::seconds(1))) {
    getsockopt(*connection, SOL_SOCKET, SO_ERROR, &error, &size);
  }
  return error == 0 ? std::move(connection) : Descriptor();
}

bool wait_to_read(const Descriptor& socket, std::chrono::milliseconds patience) {
  return wait_for(socket, POLLIN, patience);
}

bool wait_to_write(const Descriptor& socket, std::chrono::milliseconds patience) {
  return wait_for(socket, POLLOUT, patience);
}

std::optional<size_t> receive_some(const Descriptor& socket, std::span<std::byte> bytes) {
  return moved_bytes(recv(*socket, bytes.data(), bytes.size(), 0));
}

std::optional<size_t> send_some(const Descriptor& socket, Bytes bytes) {
  return moved_bytes(send(*socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
}

}  // namespace blau
