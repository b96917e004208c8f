#include "input/mapped_file.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <map>
#include <mutex>
#include <system_error>

namespace blau {
namespace {

/// Files are often opened only to see what they are, so blocks start small. They are whole pages.
constexpr size_t first_block_bytes = 64 << 10;

std::atomic<bool> has_failed = false;

/// The files that are mapped, by the address of their end.
struct Mappings {
  struct File {
    uintptr_t start;
    std::string name;
  };
  std::mutex mutex;
  std::map<uintptr_t, File> files;
};

Mappings& mappings() {
  // Never destroyed, since a worker may still hold a file when the program ends.
  static auto* const all = new Mappings;
  return *all;
}

/// A worker may be letting go of a file when the program forks, and the child would then never get the lock.
[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] { mappings().mutex.lock(); }, [] { mappings().mutex.unlock(); }, [] { mappings().mutex.unlock(); });

int advise(Bytes bytes, int advice) { return madvise(const_cast<std::byte*>(bytes.data()), bytes.size(), advice); }

void unmap(void* start, size_t size) {
  {
    const std::lock_guard lock(mappings().mutex);
    mappings().files.erase(reinterpret_cast<uintptr_t>(start) + size);
  }
  munmap(start, size);
}

SharedBytes map_file(const std::filesystem::path& path) {
  const auto failure = [&](std::string_view remedy) {
    return Error("Cannot open {}: {}. {}", path.string(), std::generic_category().message(errno), remedy);
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw failure("Check its name and permissions.");
  const size_t size = std::filesystem::file_size(path);
  if (size == 0) return {};
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (start == MAP_FAILED)
    throw failure("It must be mapped into memory: lift 'ulimit -v', or copy it to a local disk.");
  const Bytes bytes(static_cast<const std::byte*>(start), size);
  advise(bytes, MADV_SEQUENTIAL);
  // What must come from the disk then comes in pages of 2 MiB, which cost next to nothing to map.
  advise(bytes, MADV_HUGEPAGE);
  const uintptr_t end = reinterpret_cast<uintptr_t>(start) + size;
  {
    const std::lock_guard lock(mappings().mutex);
    mappings().files[end] = {end - size, path.string()};
  }
  return {{start, [size](void* mapping) { unmap(mapping, size); }}, bytes};
}

SharedBytes bring_in(const SharedBytes& block) {
  // One call costs less than a fault for every few pages. Linux before 5.14 lacks it, and then faults do the work.
  if (advise(block.bytes, MADV_POPULATE_READ) != 0 && errno == EFAULT) {
    has_failed = true;
    throw Error("the file became shorter while it was read, or its disk failed");
  }
  return {{block.bytes.data(), [block](const std::byte*) { advise(block.bytes, MADV_DONTNEED); }}, block.bytes};
}

}  // namespace

bool has_any_read_failed() { return has_failed; }

std::string_view file_mapped_at(const void* address) {
  const auto place = reinterpret_cast<uintptr_t>(address);
  // No thread looks at a file while it holds this lock, so the one that such a look stopped can take it.
  const std::lock_guard lock(mappings().mutex);
  const auto file = mappings().files.upper_bound(place);
  if (file == mappings().files.end() || file->second.start > place) return {};
  return file->second.name;
}

MappedFile::MappedFile(const std::filesystem::path& path) : whole_(map_file(path)) {}

Bytes MappedFile::peek(size_t size) {
  size = std::min(size, this->size() - offset_);
  while (arrived_ < offset_ + size) {
    request_blocks();
    arrived_ += blocks_.emplace_back(ahead_.take()).bytes.size();
  }
  return whole_.bytes.subspan(offset_, size);
}

SharedBytes MappedFile::read(size_t size) {
  const Bytes bytes = peek(size);
  if (bytes.empty()) return {};
  offset_ += bytes.size();
  const std::byte* end = std::to_address(bytes.end());
  const auto block_end = [this] { return std::to_address(blocks_.front().bytes.end()); };
  if (end < block_end()) return {blocks_.front().owner, bytes};

  const auto owners = std::make_shared<std::deque<SharedBytes>>(blocks_);
  while (!blocks_.empty() && block_end() <= end) blocks_.pop_front();
  return {owners, bytes};
}

void MappedFile::request_blocks() {
  while (requested_ < size() && ahead_.has_room()) {
    const size_t bytes = std::min(size() - requested_, std::clamp<uint64_t>(requested_, first_block_bytes, job_bytes));
    const SharedBytes block{whole_.owner, whole_.bytes.subspan(requested_, bytes)};
    ahead_.add(bytes, [block] { return bring_in(block); });
    requested_ += bytes;
  }
}

}  // namespace blau
