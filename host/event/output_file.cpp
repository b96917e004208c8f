#include "host/event/output_file.hpp"

#include <fcntl.h>

#include <tuple>

namespace blau {
namespace {

std::string_view remedy(int error) {
  switch (error) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return "The file is incomplete. Free some space, or write to another disk.";
    case EPIPE:
      return "The program that was reading it has ended. Let it read to the end.";
    case ENOENT:
      return "Create its folder first.";
    default:
      return "Choose a file that you may write.";
  }
}

}  // namespace

OutputFile::OutputFile(std::filesystem::path path, Start start)
    : path_(std::move(path)),
      file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (start == Start::empty ? O_TRUNC : O_APPEND), 0666)) {
  if (!file_) fail(errno);
}

void OutputFile::write(Bytes bytes) {
  if (!file_) throw std::logic_error(path_.string() + " is written after it was closed");
  for (size_t done = 0; done < bytes.size();) {
    if (const ssize_t written = ::write(*file_, &bytes[done], bytes.size() - done); written >= 0) {
      done += written;
    } else if (const int error = errno; error != EINTR) {
      // A pipe takes nothing back, and refuses this.
      if (done > 0) std::ignore = ftruncate(*file_, lseek(*file_, 0, SEEK_CUR) - static_cast<off_t>(done));
      fail(error);
    }
  }
}

void OutputFile::close() {
  if (file_ && ::close(file_.release()) != 0) fail(errno);
}

void OutputFile::fail(int error) const {
  throw Error("Cannot write {}: {}. {}", path_.string(), cause_of(error), remedy(error));
}

}  // namespace blau
