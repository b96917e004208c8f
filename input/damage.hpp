#pragma once

#include <filesystem>

#include "stream/error.hpp"
#include "stream/portable.hpp"

namespace blau {

/// A record or packet is damaged, and reading goes on after it.
inline Error skipped_part(const std::filesystem::path& file, uint64_t offset, std::string_view part,
                          std::string_view cause) {
  return Error("{}, byte {}: the {} is skipped, because {}. Copy the file again from its source to recover it.",
               file.string(), offset, part, cause);
}

/// Sizes are wrong, and the next record or packet was found by a search.
inline Error skipped_stretch(const std::filesystem::path& file, uint64_t offset, std::string_view cause, uint64_t end,
                             std::string_view part) {
  return Error(
      "{}, byte {}: {}. Reading goes on at byte {}, with the next {}. Copy the file again from its source to recover "
      "what lies between.",
      file.string(), offset, cause, end, part);
}

/// No further record or packet can be found.
inline Error lost_rest(const std::filesystem::path& file, uint64_t offset, std::string_view cause) {
  return Error(
      "{}, byte {}: {}. Nothing is read from here on. Copy the file again from its source to recover the rest.",
      file.string(), offset, cause);
}

/// Messages about damage. It keeps the first few and counts the rest, so that its size is bounded.
class DamageLog {
public:
  static constexpr size_t max_messages = 100;

  void add(std::string message) {
    if (++count_ <= max_messages) messages_.push_back(std::move(message));
  }

  size_t count() const { return count_; }

  std::vector<std::string> messages() const {
    std::vector<std::string> all = messages_;
    if (count_ > max_messages) all.push_back(fmt::format("{} more parts are damaged.", count_ - max_messages));
    return all;
  }

private:
  std::vector<std::string> messages_;
  size_t count_ = 0;
};

}  // namespace blau
