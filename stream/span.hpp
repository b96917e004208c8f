#pragma once

#include <type_traits>

#include "stream/portable.hpp"

namespace blau {

[[noreturn]] void fail_bounds_check(uint32_t index, uint32_t size);

/// Throws on a bad index in a build with BLAU_CHECKED, and costs nothing otherwise.
BLAU_DEVICE void check_bounds([[maybe_unused]] uint32_t index, [[maybe_unused]] uint32_t size) {
#ifdef BLAU_CHECKED
  if (index >= size) fail_bounds_check(index, size);
#endif
}

/// An array that a kernel does not own.
template <class T>
class Span {
public:
  Span() = default;
  BLAU_DEVICE Span(T* data, uint32_t size) : data_(data), size_(size) {}
  template <class Mutable>
    requires std::is_same_v<const Mutable, T>
  BLAU_DEVICE Span(Span<Mutable> other) : Span(other.data(), other.size()) {}

  BLAU_DEVICE uint32_t size() const { return size_; }
  BLAU_DEVICE T* data() const { return data_; }

  BLAU_DEVICE T& operator[](uint32_t index) const {
    check_bounds(index, size_);
    return data_[index];
  }

  BLAU_DEVICE Span part(uint32_t begin, uint32_t size) const {
    check_bounds(begin, size_ + 1);
    check_bounds(size, size_ - begin + 1);
    return {data_ + begin, size};
  }

private:
  T* data_ = nullptr;
  uint32_t size_ = 0;
};

}  // namespace blau
