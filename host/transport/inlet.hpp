#pragma once

#include "host/transport/ring.hpp"
#include "host/transport/socket.hpp"

namespace blau {

/// A way for packets into a node. Each fills a ring: a producer's own process does, or a thread that receives.
class Inlet {
public:
  explicit Inlet(Ring ring) : ring_(std::move(ring)) {}
  virtual ~Inlet() = default;

  Ring& ring() { return ring_; }

  /// Tells the producer that it need not send the packet again. In the order of taking.
  virtual void acknowledge(const Delivery& delivery, bool is_refused) { ring_.release(delivery, is_refused); }

private:
  Ring ring_;
};

/// Serves one producer at a time. Port 0 becomes the one that the system chose.
std::unique_ptr<Inlet> make_tcp_inlet(Address& address, uint64_t buffer_bytes);

}  // namespace blau
