#pragma once

#include "host/transport/messenger.hpp"
#include "host/transport/ring.hpp"
#include "host/transport/socket.hpp"

namespace blau {

/// A packet that may be sent many times over, each time with some bytes changed.
struct Outgoing {
  Frame frame;
  std::shared_ptr<const std::vector<std::byte>> packet;
  /// What takes the place of the packet's bytes from `patch_at` on.
  size_t patch_at = 0;
  std::vector<std::byte> patch;

  /// What is to be sent, from the frame on.
  std::array<Bytes, 4> pieces() const {
    return {std::as_bytes(std::span(&frame, 1)), Bytes(*packet).first(patch_at), patch,
            Bytes(*packet).subspan(patch_at + patch.size())};
  }
};

/// A producer's way to a node. It rides out a node that is not there yet, is slow, or is restarted. No call waits for
/// more than a moment.
class Outlet {
public:
  struct Progress {
    /// The number of the latest packet that was acknowledged, which covers all before it.
    uint64_t acknowledged = 0;
    uint64_t refused = 0;
    /// No more will ever be acknowledged.
    bool is_closed = false;
  };

  virtual ~Outlet() = default;

  /// False if there is no room for it now.
  virtual bool offer(const Outgoing& packet) = 0;
  /// Gets on with sending, and with hearing back.
  virtual Progress advance() = 0;
};

std::unique_ptr<Outlet> make_ring_outlet(const std::filesystem::path& path);
std::unique_ptr<Outlet> make_tcp_outlet(const Address& address);
/// Gives each packet to whichever other rank has the fewest. Those are nodes, and are not restarted: if one ends, all
/// do. Its destructor ends them too, and waits until they have closed.
std::unique_ptr<Outlet> make_rank_outlet(Messenger& messenger);

}  // namespace blau
