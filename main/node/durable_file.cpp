#include "main/node/durable_file.hpp"

#include <fcntl.h>
#include <sys/file.h>

namespace blau {

DurableFile::DurableFile(std::filesystem::path path, int flags)
    : path_(std::move(path)), file_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (!file_) fail();
}

void DurableFile::append(Bytes bytes) {
  const off_t start = size_;
  while (!bytes.empty()) {
    const ssize_t written = write(*file_, bytes.data(), bytes.size());
    if (written < 0) fail();
    bytes = bytes.subspan(written);
    size_ += written;
  }
  sync_file_range(*file_, start, size_ - start, SYNC_FILE_RANGE_WRITE);
}

void DurableFile::sync() {
  if (fsync(*file_) != 0) fail();
}

bool DurableFile::try_lock() { return flock(*file_, LOCK_EX | LOCK_NB) == 0; }

void DurableFile::fail() const {
  throw Error("cannot write {}: {}. Mend that and start the node again: no acknowledged event is lost.", path_.string(),
              cause_of());
}

}  // namespace blau
