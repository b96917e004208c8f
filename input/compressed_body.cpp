#include "input/compressed_body.hpp"

#include <lz4.h>
#include <zlib.h>
#include <zstd.h>
#ifdef BLAU_HAVE_LZMA
#include <lzma.h>
#endif

#include <array>

namespace blau {
namespace {

constexpr size_t envelope_bytes = 9;

/// Each says whether it filled `plain` exactly.
using Expand = bool (*)(Bytes packed, std::span<std::byte> plain);

bool expand_zlib(Bytes packed, std::span<std::byte> plain) {
  uLongf size = plain.size();
  const int status = uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                                reinterpret_cast<const Bytef*>(packed.data()), packed.size());
  return status == Z_OK && size == plain.size();
}

bool expand_zstandard(Bytes packed, std::span<std::byte> plain) {
  return ZSTD_decompress(plain.data(), plain.size(), packed.data(), packed.size()) == plain.size();
}

bool expand_lz4(Bytes packed, std::span<std::byte> plain) {
  // The block's own hash is not verified: the record's checksum covers the same bytes.
  constexpr size_t hash_bytes = 8;
  if (packed.size() < hash_bytes) return false;
  const Bytes block = packed.subspan(hash_bytes);
  const auto size = static_cast<int>(plain.size());
  return LZ4_decompress_safe(reinterpret_cast<const char*>(block.data()), reinterpret_cast<char*>(plain.data()),
                             static_cast<int>(block.size()), size) == size;
}

#ifdef BLAU_HAVE_LZMA
bool expand_xz(Bytes packed, std::span<std::byte> plain) {
  uint64_t memory_limit = uint64_t{256} << 20;
  size_t used = 0, filled = 0;
  const lzma_ret status =
      lzma_stream_buffer_decode(&memory_limit, 0, nullptr, reinterpret_cast<const uint8_t*>(packed.data()), &used,
                                packed.size(), reinterpret_cast<uint8_t*>(plain.data()), &filled, plain.size());
  return status == LZMA_OK && filled == plain.size();
}
#else
constexpr Expand expand_xz = nullptr;
#endif

struct Algorithm {
  std::string_view tag, name;
  Expand expand;
};

constexpr std::array<Algorithm, 4> algorithms = {{{"ZL", "zlib", expand_zlib},
                                                  {"ZS", "Zstandard", expand_zstandard},
                                                  {"L4", "LZ4", expand_lz4},
                                                  {"XZ", "xz", expand_xz}}};

const Algorithm& algorithm_of(Bytes body) {
  const auto tag = load<std::array<char, 2>>(body, 0);
  for (const Algorithm& algorithm : algorithms) {
    if (algorithm.tag != std::string_view(tag.data(), tag.size())) continue;
    if (algorithm.expand == nullptr) {
      throw Error("it is compressed with xz, which needs Blau to be built again with liblzma installed");
    }
    return algorithm;
  }
  throw Error("its compression has the tag {:02X} {:02X}, which is none of zlib, Zstandard, LZ4 and xz",
              load<uint8_t>(body, 0), load<uint8_t>(body, 1));
}

}  // namespace

std::string_view compression_name(Bytes body) { return algorithm_of(body).name; }

// Each size has three bytes, and the byte before it belongs to another field.
size_t expanded_size(Bytes body) { return body.size() < envelope_bytes ? 0 : load<uint32_t>(body, 5) >> 8; }

SharedBytes expand_body(Bytes body) {
  const Algorithm& algorithm = algorithm_of(body);
  const size_t packed_size = load<uint32_t>(body, 2) >> 8, plain_size = expanded_size(body);
  // A writer may pad the record to whole words.
  if (envelope_bytes + packed_size > body.size() || envelope_bytes + packed_size + 4 <= body.size()) {
    throw Error("its compressed block claims {} bytes, and it has {}", packed_size, body.size() - envelope_bytes);
  }
  const std::shared_ptr<std::byte[]> owner(new std::byte[plain_size]);
  const std::span<std::byte> plain(owner.get(), plain_size);
  if (!algorithm.expand(body.subspan(envelope_bytes, packed_size), plain)) {
    throw Error("its {} data do not expand to the {} bytes that it claims", algorithm.name, plain_size);
  }
  return {owner, plain};
}

}  // namespace blau
