#pragma once

#include <filesystem>

#include "host/run/workers.hpp"
#include "input/byte_source.hpp"

namespace blau {

/// A file's bytes as they are stored, seen where they lie in the system's page cache: a copy would take as long as all
/// the rest of reading. The workers bring in several blocks at once, ahead of need, and a block leaves the program's
/// memory with the last bytes that were given out from it.
///
/// If another program cuts the file short, a look at the bytes that it removed raises SIGBUS.
class MappedFile : public ByteSource {
public:
  /// Throws Error if the file cannot be opened.
  explicit MappedFile(const std::filesystem::path& path);

  Bytes peek(size_t size) override;
  SharedBytes read(size_t size) override;
  double progress() const override {
    return offset_ >= size() ? 1 : static_cast<double>(offset_) / static_cast<double>(size());
  }

private:
  /// When it was opened. No more is read.
  uint64_t size() const { return whole_.bytes.size(); }
  void request_blocks();

  SharedBytes whole_;
  uint64_t offset_ = 0, arrived_ = 0, requested_ = 0;
  /// Those that have arrived, and have unread bytes.
  std::deque<SharedBytes> blocks_;
  WorkAhead<SharedBytes> ahead_;
};

/// Whether a disk has failed this process, or a file was cut short under it. Another may not meet the same.
bool has_any_read_failed();

/// The name of the MappedFile that has a byte there, or nothing. A handler of SIGBUS may ask.
std::string_view file_mapped_at(const void* address);

}  // namespace blau
