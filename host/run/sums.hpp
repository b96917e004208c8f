#pragma once

// Adds up the counts of threads, and packs them for another process of the same program to add up.
//
// A class names what it has counted once, for both:
//
//     static auto sums(auto& self) { return std::tie(self.events_, self.ghosts_); }
//
// Those are numbers, flags, such classes, and arrays, vectors and maps of them. A class that is not simply added member
// by member has a merge() as well.

#include <ranges>
#include <string>
#include <tuple>

#include "host/event/bytes.hpp"

namespace blau {

template <class T>
concept HasSums = requires(T& value) { T::sums(value); };
template <class T>
concept IsMap = requires { typename T::mapped_type; };

template <class T>
void add_to(T& total, const T& more);

template <HasSums T>
void add_sums(T& total, const T& more) {
  const auto add_each = [&](auto&... totals) {
    std::apply([&](const auto&... parts) { (add_to(totals, parts), ...); }, T::sums(more));
  };
  std::apply(add_each, T::sums(total));
}

/// A flag is set if either is. Ranges are added place by place, and maps key by key.
template <class T>
void add_to(T& total, const T& more) {
  if constexpr (std::same_as<T, bool>) {
    total = total || more;
  } else if constexpr (std::is_arithmetic_v<T>) {
    total += more;
  } else if constexpr (IsMap<T>) {
    for (const auto& [key, value] : more) add_to(total[key], value);
  } else if constexpr (std::ranges::range<T>) {
    for (size_t place = 0; place < more.size(); ++place) {
      if constexpr (requires { total.emplace_back(more[place]); }) {
        if (place == total.size()) {
          total.emplace_back(more[place]);
          continue;
        }
      }
      add_to(total[place], more[place]);
    }
  } else if constexpr (requires { total.merge(more); }) {
    total.merge(more);
  } else {
    add_sums(total, more);
  }
}

/// Besides sums it takes texts, tuples, and whatever is plain bytes.
template <class T>
void pack(std::vector<std::byte>& bytes, const T& value) {
  if constexpr (HasSums<T>) {
    pack(bytes, T::sums(value));
  } else if constexpr (std::ranges::range<T>) {
    append_values(bytes, value.size());
    for (const auto& element : value) pack(bytes, element);
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    std::apply([&](const auto&... parts) { (pack(bytes, parts), ...); }, value);
  } else {
    static_assert(std::is_trivially_copyable_v<T>);
    append_values(bytes, value);
  }
}

/// Replaces all that pack() takes of the value, and moves past its bytes. Throws Error if they are too few.
template <class T>
void unpack(Bytes& bytes, T& value) {
  if constexpr (HasSums<T>) {
    auto sums = T::sums(value);
    unpack(bytes, sums);
  } else if constexpr (std::ranges::range<T>) {
    size_t size = 0;
    unpack(bytes, size);
    if constexpr (IsMap<T>) {
      for (value.clear(); size > 0; --size) {
        typename T::key_type key{};
        unpack(bytes, key);
        unpack(bytes, value[key]);
      }
    } else {
      // Elements that need arguments to be made, such as histograms, are there from the start.
      if constexpr (std::default_initializable<typename T::value_type> && requires { value.resize(size); }) {
        value.resize(size);
      }
      for (auto& element : value) unpack(bytes, element);
    }
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    std::apply([&](auto&... parts) { (unpack(bytes, parts), ...); }, value);
  } else {
    value = load<T>(bytes, 0);
    bytes = bytes.subspan(sizeof value);
  }
}

}  // namespace blau
