#pragma once

#include <filesystem>
#include <string_view>

#include "host/event/bytes.hpp"
#include "host/transport/descriptor.hpp"

namespace blau {

/// A file that is written in order, with no buffer. Every failure throws an Error that names it, a full disk included.
/// A closed pipe does so only in a program that ignores SIGPIPE.
class OutputFile {
public:
  enum class Start { empty, at_end };

  /// Creates the file if need be.
  explicit OutputFile(std::filesystem::path path, Start start = Start::empty);

  /// A file gets all the bytes or none, so one that is given whole records holds whole records.
  void write(Bytes bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

  /// Call it last: the destructor closes the file too, but cannot say that the last bytes were lost.
  void close();

private:
  [[noreturn]] void fail(int error) const;

  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace blau
