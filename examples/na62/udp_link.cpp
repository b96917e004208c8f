#include "udp_link.hpp"

#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include <cstring>

#include "program/command_line.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

sockaddr_in parse_address(const std::string& text) {
  const size_t colon = text.find(':');
  const std::string host = colon == std::string::npos ? "127.0.0.1" : text.substr(0, colon);
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(parse_count(text.substr(colon + 1), 0, UINT16_MAX))};
  if (inet_pton(AF_INET, host.c_str(), &address.sin_addr) == 1) return address;
  throw Error("'{}' is no address. Give a port, or one such as 127.0.0.1:7000.", text);
}

ArrivalClock::time_point arrival_of(const msghdr& message) {
  timespec time{};
  std::memcpy(&time, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof time);
  return ArrivalClock::time_point(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec));
}

}  // namespace

UdpLink::Tray::Tray() {
  for (size_t index = 0; index < packets_at_once; ++index) {
    Slot& slot = slots[index];
    slot.room = {slot.words.data(), sizeof slot.words};
    messages[index].msg_hdr = {
        .msg_iov = &slot.room, .msg_iovlen = 1, .msg_control = slot.stamp.data(), .msg_controllen = slot.stamp.size()};
  }
}

UdpLink::UdpLink(const std::string& address)
    : own_(parse_address(address)), socket_(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
  // Linux grants no more than net.core.rmem_max.
  const int buffer_bytes = 16 << 20, on = 1;
  setsockopt(socket_, SOL_SOCKET, SO_RCVBUF, &buffer_bytes, sizeof buffer_bytes);
  socklen_t size = sizeof own_;
  auto* const own = reinterpret_cast<sockaddr*>(&own_);
  if (setsockopt(socket_, SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on) == 0 && bind(socket_, own, size) == 0 &&
      getsockname(socket_, own, &size) == 0) {
    return;
  }
  const std::string cause = std::strerror(errno);
  close(socket_);
  throw Error("cannot listen on {}: {}. Choose another address.", address, cause);
}

UdpLink::~UdpLink() { close(socket_); }

void UdpLink::aim_at(const std::string& address) {
  target_ = parse_address(address);
  if (target_.sin_port == 0) throw Error("nothing can be sent to '{}'. Give the port that listens.", address);
}

std::string UdpLink::address() const {
  std::array<char, INET_ADDRSTRLEN> host{};
  return fmt::format("{}:{}", inet_ntop(AF_INET, &own_.sin_addr, host.data(), host.size()), ntohs(own_.sin_port));
}

std::span<const Datagram> UdpLink::receive(std::chrono::nanoseconds patience) {
  auto& [slots, messages, received] = trays_[calls_++ % trays_.size()];
  received.clear();
  const auto [seconds, nanoseconds] = std::lldiv(std::max<long long>(0, patience.count()), 1'000'000'000);
  const timespec wait{seconds, nanoseconds};
  pollfd watched{socket_, POLLIN, 0};
  if (ppoll(&watched, 1, &wait, nullptr) <= 0) return {};

  const int count = recvmmsg(socket_, messages.data(), messages.size(), MSG_DONTWAIT, nullptr);
  for (int index = 0; index < count; ++index) {
    received.push_back({slots[index].words, messages[index].msg_len, arrival_of(messages[index].msg_hdr)});
  }
  return received;
}

bool UdpLink::send(std::span<const std::byte> packet) {
  return sendto(socket_, packet.data(), packet.size(), 0, reinterpret_cast<const sockaddr*>(&target_),
                sizeof target_) >= 0;
}

}  // namespace blau
