#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "link.hpp"

namespace blau {

class UdpLink : public Link {
public:
  /// An address is [HOST:]PORT, with a host in dots, or loopback if there is none. The port 0 takes any that is free.
  explicit UdpLink(const std::string& address);
  UdpLink(const UdpLink&) = delete;
  UdpLink& operator=(const UdpLink&) = delete;
  ~UdpLink() override;

  void aim_at(const std::string& address);
  std::string address() const;

  std::span<const Datagram> receive(std::chrono::nanoseconds patience) override;
  bool send(std::span<const std::byte> packet) override;

private:
  static constexpr size_t packets_at_once = 64;

  struct Slot {
    /// No datagram is larger.
    std::array<uint32_t, 1 << 14> words;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(timespec))> stamp;
    iovec room;
  };

  /// For one call of receive.
  struct Tray {
    Tray();
    Tray(const Tray&) = delete;

    std::vector<Slot> slots = std::vector<Slot>(packets_at_once);
    std::array<mmsghdr, packets_at_once> messages{};
    std::vector<Datagram> received;
  };

  sockaddr_in own_, target_{};
  int socket_;
  std::array<Tray, 2> trays_;
  size_t calls_ = 0;
};

}  // namespace blau
