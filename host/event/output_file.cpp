#include "host/event/output_file.hpp"

#include <cerrno>
#include <system_error>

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

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wb"), std::fclose) {
  if (!file_) fail();
}

void OutputFile::write(Bytes bytes) {
  if (!file_) throw std::logic_error(path_.string() + " is written after it was closed");
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
}

void OutputFile::close() {
  if (file_ && std::fclose(file_.release()) != 0) fail();
}

void OutputFile::fail() const {
  const int error = errno;
  throw Error("Cannot write {}: {}. {}", path_.string(), std::generic_category().message(error), remedy(error));
}

}  // namespace blau
