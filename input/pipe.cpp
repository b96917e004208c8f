#include "input/pipe.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <map>
#include <mutex>

#include "host/transport/descriptor.hpp"

namespace blau {
namespace {

/// A look goes on to the first whole event. If none comes, it must not fill the memory.
constexpr size_t max_look_bytes = 256 << 20;

Error cannot_open(const std::filesystem::path& path) {
  return Error("Cannot open {}: {}. Check its name and permissions.", path.string(), cause_of());
}

class Pipe : public BufferedSource {
public:
  explicit Pipe(const std::filesystem::path& path) : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!file_) throw cannot_open(path);
    // The usual 64 KiB hold less than one event.
    fcntl(*file_, F_SETPIPE_SZ, 1 << 20);
  }

private:
  size_t fill(std::span<std::byte> room) override {
    while (true) {
      if (const ssize_t found = ::read(*file_, room.data(), room.size()); found >= 0) return found;
      if (errno != EINTR) throw Error("the pipe failed ({})", cause_of());
    }
  }

  Descriptor file_;
};

/// Leaves all in the pipe.
class Look : public ByteSource {
public:
  explicit Look(std::shared_ptr<Pipe> pipe) : pipe_(std::move(pipe)) {}

  Bytes peek(size_t size) override { return hold(size).bytes; }

  SharedBytes read(size_t size) override {
    SharedBytes part = hold(size);
    offset_ += part.bytes.size();
    return part;
  }

private:
  SharedBytes hold(size_t size) {
    if (offset_ > max_look_bytes) return {};
    const SharedBytes start = pipe_->hold(offset_ + size);
    return {start.owner, start.bytes.subspan(offset_)};
  }

  std::shared_ptr<Pipe> pipe_;
  size_t offset_ = 0;
};

struct KnownPipe {
  std::mutex mutex;
  /// Keeps its number from going to another pipe, and is neither a reader nor a writer.
  Descriptor identity;
  std::shared_ptr<Pipe> pipe;
  bool has_been_read = false;
};

/// Under any of its names.
KnownPipe& known_pipe(const std::filesystem::path& path) {
  static std::mutex mutex;
  static std::map<std::pair<dev_t, ino_t>, KnownPipe> pipes;
  Descriptor identity(open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat status{};
  if (!identity || fstat(*identity, &status) != 0) throw cannot_open(path);
  const std::lock_guard lock(mutex);
  KnownPipe& known = pipes[{status.st_dev, status.st_ino}];
  known.identity = std::move(identity);
  return known;
}

}  // namespace

std::shared_ptr<ByteSource> open_pipe(const std::filesystem::path& path, Visit visit) {
  KnownPipe& known = known_pipe(path);
  const std::lock_guard lock(known.mutex);
  if (known.has_been_read) {
    throw Error("{} is a pipe, and has been read already. To use its events twice, save them to a file.",
                path.string());
  }
  if (!known.pipe) known.pipe = std::make_shared<Pipe>(path);
  if (visit == Visit::look) return std::make_shared<Look>(known.pipe);
  known.has_been_read = true;
  return std::exchange(known.pipe, nullptr);
}

}  // namespace blau
