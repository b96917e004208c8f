#pragma once

#include <functional>

#include "host/event/bytes.hpp"

namespace blau {

/// A record's checksum covers it from this byte on.
inline constexpr size_t mdf_checksum_start = 16;

/// Jenkins' one-at-a-time hash, with bytes taken as signed.
uint32_t mdf_checksum(Bytes bytes);

using ChecksumTaker = std::function<void(size_t input, uint32_t checksum)>;

/// The same for each of `inputs`, in any order. One hash is serial, so hashing many side by side is over ten times as
/// fast. Each is handed over as soon as it is done, while its bytes are still in the cache.
void for_each_mdf_checksum(std::span<const Bytes> inputs, const ChecksumTaker& take);

}  // namespace blau
