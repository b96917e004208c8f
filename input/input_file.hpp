#pragma once

#include "input/mapped_file.hpp"

namespace blau {

/// The bytes of a file in their order. A file that is compressed whole with Zstandard is expanded on the way.
class InputFile {
public:
  /// Throws Error if the file cannot be opened.
  explicit InputFile(std::filesystem::path path);
  InputFile(InputFile&&) noexcept;
  ~InputFile();

  /// The next `size` bytes, or all that are left, which stay unread. They are valid until the next call.
  /// Like read(), it throws Error with the cause alone.
  Bytes peek(size_t size);

  /// Exactly `size` bytes. Throws Error if the file ends sooner.
  SharedBytes read(size_t size);

  const std::filesystem::path& path() const { return path_; }
  /// The bytes read so far, after expansion.
  uint64_t offset() const { return offset_; }
  double progress() const;
  bool is_compressed() const { return expander_ != nullptr; }

private:
  struct Expander;

  size_t read_expanded(std::span<std::byte> into);

  std::filesystem::path path_;
  MappedFile stored_;
  std::unique_ptr<Expander> expander_;
  /// Expanded, and not yet read.
  std::vector<std::byte> peeked_;
  uint64_t offset_ = 0;
};

}  // namespace blau
