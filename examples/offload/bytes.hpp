#pragma once

// Reading and writing messages. Numbers are little-endian, and all that has a length is padded to whole words.

#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace blau::offload {

using Bytes = std::span<const std::byte>;
using Message = std::vector<std::byte>;

inline constexpr size_t word_bytes = 4;
constexpr size_t padded(size_t bytes, size_t alignment = word_bytes) { return (bytes + alignment - 1) & -alignment; }

inline Bytes bytes_of(const std::string& text) { return std::as_bytes(std::span(text)); }
inline std::string text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

inline bool are_equal(Bytes left, Bytes right) {
  return left.size() == right.size() && (left.empty() || std::memcmp(left.data(), right.data(), left.size()) == 0);
}

/// The bytes need not be aligned.
template <class Value>
std::vector<Value> values_of(Bytes bytes) {
  std::vector<Value> values(bytes.size() / sizeof(Value));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(Value));
  return values;
}

/// It reads each number once, so it stays within the bytes even if another process changes them meanwhile.
class Reader {
public:
  explicit Reader(Bytes bytes) : rest_(bytes) {}

  size_t left() const { return rest_.size(); }

  Bytes take(size_t bytes) {
    if (bytes > rest_.size()) throw std::runtime_error("the message is shorter than its sizes say. Send all of it.");
    const Bytes taken = rest_.first(bytes);
    rest_ = rest_.subspan(bytes);
    return taken;
  }

  template <class Value = uint32_t>
  Value read() {
    Value value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    // Or the compiler would be free to fetch it again after it has been checked.
    asm volatile("" ::: "memory");
    return value;
  }

  /// As append_block wrote it.
  Bytes read_block() {
    const size_t bytes = read();
    return take(padded(bytes)).first(bytes);
  }

private:
  Bytes rest_;
};

inline void append_word(Message& message, uint32_t word) {
  message.resize(message.size() + sizeof word);
  std::memcpy(&message[message.size() - sizeof word], &word, sizeof word);
}

/// The number of bytes, and then the bytes.
inline void append_block(Message& message, Bytes bytes) {
  append_word(message, bytes.size());
  message.insert(message.end(), bytes.begin(), bytes.end());
  message.resize(padded(message.size()));
}

}  // namespace blau::offload
