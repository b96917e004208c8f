#pragma once

#include <filesystem>

#include "host/event/bytes.hpp"
#include "host/transport/descriptor.hpp"

namespace blau {

/// A file or a folder whose contents can be made to survive a cut in power. Every failure throws an Error that names
/// it.
class DurableFile {
public:
  /// The flags are those of open().
  DurableFile(std::filesystem::path path, int flags);

  /// The disk starts on the bytes at once, so that little is left for `sync` to wait for.
  void append(Bytes bytes);
  void sync();

  /// False if another process has it. It lasts as long as this object.
  bool try_lock();

private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  Descriptor file_;
  off_t size_ = 0;
};

}  // namespace blau
