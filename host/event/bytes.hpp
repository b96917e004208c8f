#pragma once

#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "stream/error.hpp"
#include "stream/portable.hpp"

namespace blau {

using Bytes = std::span<const std::byte>;

inline std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

constexpr size_t round_up(size_t size, size_t multiple) { return (size + multiple - 1) / multiple * multiple; }

/// The `size` bytes from `offset` on. Throws Error if they are not all there.
inline Bytes slice(Bytes bytes, size_t offset, size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw Error("it needs {} bytes at position {}, but has only {} in all", size, offset, bytes.size());
  }
  return bytes.subspan(offset, size);
}

/// The value at `offset`, which need not be aligned. Throws Error if it lies past the end.
template <class T>
T load(Bytes bytes, size_t offset) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof value).data(), sizeof value);
  return value;
}

/// Appends the values as they lie in memory, with no padding between them.
template <class... T>
void append_values(std::vector<std::byte>& bytes, const T&... values) {
  size_t end = bytes.size();
  bytes.resize(end + (sizeof values + ...));
  ((std::memcpy(&bytes[end], &values, sizeof values), end += sizeof values), ...);
}

}  // namespace blau
