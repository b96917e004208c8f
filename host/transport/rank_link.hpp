#pragma once

// How one rank feeds others. On the channel of packets each Frame is followed by its packet, in any number of messages,
// and an empty message in place of a frame says that no more will come. On that of receipts come these.

#include "host/transport/frame.hpp"
#include "host/transport/messenger.hpp"

namespace blau {

struct NodeMessage {
  enum class Kind : uint64_t {
    /// The first. The feeder then never has more than `room` bytes unacknowledged there, or else one packet.
    open,
    receipt,
    /// The node would like the feeding to end.
    asks_to_end,
    /// The last. It acknowledges no more.
    closed,
  };

  Kind kind = Kind::closed;
  uint64_t room = 0;
  Receipt receipt;
};

}  // namespace blau
