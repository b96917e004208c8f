#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

#include "host/event/bytes.hpp"

namespace blau {

/// A file that is written from its start. Every failure throws an Error that names it, a full disk included.
/// A closed pipe does so only in a program that ignores SIGPIPE.
class OutputFile {
public:
  /// Creates the file, or empties it.
  explicit OutputFile(std::filesystem::path path);

  void write(Bytes bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

  /// Call it last: the destructor closes the file too, but cannot say that the last bytes were lost.
  void close();

private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace blau
