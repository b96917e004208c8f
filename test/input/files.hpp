#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "host/event/bytes.hpp"
#include "host/event/raw_event.hpp"

namespace blau::test {

using Buffer = std::vector<std::byte>;

Buffer random_bytes(std::mt19937& random, size_t size);

/// Each has `banks` banks of random type and length.
std::vector<RawEvent> random_events(size_t events, size_t banks = 6);

Buffer mdf_of(const std::vector<RawEvent>& events);

Buffer read_file(const std::filesystem::path& path);
/// Makes its folder too, and returns the path.
std::string write_file(const std::filesystem::path& path, Bytes bytes);
std::string write_file(const std::filesystem::path& path, std::string_view text);

/// A text that two events share only if all their banks are equal.
std::string content_of(const RawEvent& event);
std::vector<std::string> contents_of(const std::vector<RawEvent>& events);

struct Reading {
  std::vector<RawEvent> events;
  std::vector<std::string> damage;
};

/// Reads them with whole and with abridged lists of banks, and fails the test if those differ.
Reading read_all(const std::vector<std::string>& names);

inline auto throws_error(const std::string& part) { return testing::ThrowsMessage<Error>(testing::HasSubstr(part)); }

}  // namespace blau::test
