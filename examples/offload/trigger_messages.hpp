#pragma once

// A client's side of the service that runs LHCb's trigger. A request is a packet or a record, as it is.

#include "bytes.hpp"

namespace blau::offload {

struct KeptEvent {
  /// Its place in the request, from 0.
  uint32_t index = 0;
  uint32_t routing_bits = 0;
  /// Those that fired, as places in `client.described("line")`.
  std::vector<uint32_t> lines;
  /// Its MDF record, in the reply's bytes.
  Bytes record;
};

/// In order. The request's other events fired no line.
std::vector<KeptEvent> decode_kept_events(Bytes reply);

}  // namespace blau::offload
