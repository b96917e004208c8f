#pragma once

#include <filesystem>

#include "host/event/bytes.hpp"
#include "host/run/workers.hpp"

namespace blau {

/// Bytes that the events which point into them keep alive.
struct SharedBytes {
  std::shared_ptr<const void> owner;
  Bytes bytes;
};

/// A file's bytes as they are stored. Several blocks are read at once, ahead of need.
class FileBlocks {
public:
  /// Throws Error if the file cannot be opened.
  explicit FileBlocks(const std::filesystem::path& path);

  /// The unread bytes of the current block, which are none only at the end. Throws Error with the cause alone.
  const SharedBytes& unread();
  /// At most those of unread().
  void skip(size_t bytes);

  uint64_t offset() const { return offset_; }
  /// When it was opened. No more is read.
  uint64_t size() const { return size_; }

private:
  void read_ahead();

  std::shared_ptr<std::FILE> file_;
  uint64_t size_ = 0, offset_ = 0, requested_ = 0;
  SharedBytes unread_;
  WorkAhead<SharedBytes> ahead_;
};

}  // namespace blau
