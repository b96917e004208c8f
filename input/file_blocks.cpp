#include "input/file_blocks.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace blau {
namespace {

/// Files are often opened only to see what they are, so blocks start small.
constexpr size_t first_block_bytes = 64 << 10;

SharedBytes read_block(std::FILE* file, uint64_t offset, size_t size) {
  const std::shared_ptr<std::byte[]> owner(new std::byte[size]);
  for (size_t found = 0; found < size;) {
    const ssize_t count = pread(fileno(file), owner.get() + found, size - found, static_cast<off_t>(offset + found));
    if (count == 0) throw Error("the file became shorter while it was read");
    if (count < 0 && errno != EINTR) throw Error("reading failed ({})", std::generic_category().message(errno));
    if (count > 0) found += count;
  }
  return {owner, {owner.get(), size}};
}

}  // namespace

FileBlocks::FileBlocks(const std::filesystem::path& path) {
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) {
    throw Error("Cannot open {}: {}. Check its name and permissions.", path.string(),
                std::generic_category().message(errno));
  }
  file_.reset(file, std::fclose);
  size_ = std::filesystem::file_size(path);
}

const SharedBytes& FileBlocks::unread() {
  if (!unread_.bytes.empty()) return unread_;
  read_ahead();
  if (!ahead_.empty()) unread_ = ahead_.take();
  return unread_;
}

void FileBlocks::skip(size_t bytes) {
  unread_.bytes = unread_.bytes.subspan(bytes);
  offset_ += bytes;
}

void FileBlocks::read_ahead() {
  while (requested_ < size_ && ahead_.has_room()) {
    const size_t size = std::min(size_ - requested_, std::clamp<uint64_t>(requested_, first_block_bytes, job_bytes));
    ahead_.add(size, [file = file_, offset = requested_, size] { return read_block(file.get(), offset, size); });
    requested_ += size;
  }
}

}  // namespace blau
