#pragma once

// What passes through the socket. README.md describes it.

#include <array>
#include <cstddef>
#include <cstdint>

namespace blau::offload {

inline constexpr std::array<char, 4> protocol_magic{'B', 'O', 'F', 'F'};
inline constexpr uint32_t protocol_version = 1;
inline constexpr size_t max_greeting_bytes = 200'000;

/// The shape of one client's shared memory.
struct Slots {
  uint32_t count = 0;
  /// The room for a request, and again for its reply.
  uint32_t bytes = 0;

  size_t request_offset(uint32_t slot) const { return size_t{2} * slot * bytes; }
  size_t reply_offset(uint32_t slot) const { return request_offset(slot) + bytes; }
  size_t total_bytes() const { return request_offset(count); }
};

/// Text follows: the service's description, or, if there are no slots, why the client is turned away.
struct Greeting {
  std::array<char, 4> magic = protocol_magic;
  uint32_t version = protocol_version;
  Slots slots;
};

struct RequestNotice {
  uint32_t slot, bytes;
};

struct ReplyNotice {
  uint32_t slot, bytes;
  /// If so, the reply is the cause, as text.
  uint32_t is_refused;
};

}  // namespace blau::offload
