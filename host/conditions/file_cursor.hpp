#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "host/event/bytes.hpp"

namespace blau {

/// Reads a geometry file from start to end, and refuses it by name when it is not as expected.
class FileCursor {
public:
  FileCursor(Bytes bytes, std::string path) : bytes_(bytes), path_(std::move(path)) {}

  size_t size() const { return bytes_.size(); }
  size_t remaining() const { return bytes_.size() - offset_; }

  /// `what` names the item in messages.
  template <class T>
  T peek(const char* what) const {
    need(1, sizeof(T), what);
    return load<T>(bytes_, offset_);
  }

  template <class T>
  T read(const char* what) {
    const T value = peek<T>(what);
    offset_ += sizeof(T);
    return value;
  }

  template <class T>
  std::vector<T> read(size_t count, const char* what) {
    need(count, sizeof(T), what);
    std::vector<T> values(count);
    if (count > 0) std::memcpy(values.data(), bytes_.data() + offset_, count * sizeof(T));
    offset_ += count * sizeof(T);
    return values;
  }

  /// Reads a count that has only one possible value.
  template <class T>
  void expect(T expected, const char* what) {
    const T found = read<T>(what);
    if (found != expected) refuse("{} is {}, where {} is expected", what, found, expected);
  }

  /// Reads floats that are lengths in mm or ratios, so that each must be a number of modest size.
  std::vector<float> read_lengths(size_t count, const char* what);

  void skip(size_t bytes, const char* what);
  void expect_end() const;

  [[noreturn]] void refuse_version(uint32_t found, const char* known) const;

  template <class... Values>
  [[noreturn]] void refuse(fmt::format_string<Values...> cause, Values&&... values) const {
    throw Error("{}: {}. Replace it with a whole copy from the geometry folder that goes with the events.", path_,
                fmt::format(cause, std::forward<Values>(values)...));
  }

private:
  void need(size_t count, size_t item_size, const char* what) const;

  Bytes bytes_;
  std::string path_;
  size_t offset_ = 0;
};

}  // namespace blau
