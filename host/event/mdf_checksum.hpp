#pragma once

#include "host/event/bytes.hpp"

namespace blau {

/// A record's checksum covers it from this byte on.
inline constexpr size_t mdf_checksum_start = 16;

/// Jenkins' one-at-a-time hash, with bytes taken as signed.
uint32_t mdf_checksum(Bytes bytes);

/// The same for each of `inputs`. One hash is serial, so hashing several side by side is several times faster.
std::vector<uint32_t> mdf_checksums(std::span<const Bytes> inputs);

}  // namespace blau
