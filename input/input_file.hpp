#pragma once

#include "input/pipe.hpp"

namespace blau {

/// The bytes of a file or pipe in their order. What is compressed whole with Zstandard is expanded on the way.
class InputFile {
public:
  /// Throws Error if the file cannot be opened.
  explicit InputFile(std::filesystem::path path, Visit visit = Visit::read);

  /// The next `size` bytes, or all that are left, which stay unread. They are valid until the next call.
  /// Like read(), it throws Error with the cause alone.
  Bytes peek(size_t size) { return source_->peek(size); }

  /// Exactly `size` bytes. Throws Error, and reads nothing, if the file ends sooner.
  SharedBytes read(size_t size);

  const std::filesystem::path& path() const { return path_; }
  /// The bytes read so far, after expansion.
  uint64_t offset() const { return offset_; }
  double progress() const { return source_->progress(); }
  bool is_compressed() const { return is_compressed_; }

private:
  std::filesystem::path path_;
  std::shared_ptr<ByteSource> source_;
  bool is_compressed_ = false;
  uint64_t offset_ = 0;
};

}  // namespace blau
