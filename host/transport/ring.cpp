#include "host/transport/ring.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <thread>

namespace blau {
namespace {

constexpr std::array ring_magic{'B', 'L', 'A', 'U', 'R', 'I', 'N', 'G'};

/// The byte of the file that each side locks.
enum Side : uint8_t { reader, writer };

/// The system lets go of the lock when its holder dies, but that can be a moment after it is seen to be dead.
void lock_side(const Descriptor& file, Side side, const std::filesystem::path& path) {
  const flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = side, .l_len = 1};
  for (int tries = 0; tries < 100; ++tries) {
    if (fcntl(*file, F_OFD_SETLK, &lock) == 0) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  throw Error("the ring {} already has a {}. Stop that one, or use another ring.", path.string(),
              side == reader ? "node" : "producer");
}

/// In a folder that all may write to, another user could have put the file there first.
void keep_private(const Descriptor& file, const std::filesystem::path& path) {
  struct stat status{};
  if (fstat(*file, &status) == 0 && status.st_uid == geteuid() && fchmod(*file, 0600) == 0) return;
  throw Error("the ring {} belongs to another user. Name a new file.", path.string());
}

/// A packet's sources are read side by side, which in small pages is far more than the processor can keep track of.
/// Without a file the memory is private. Null if there is no room.
std::shared_ptr<std::byte> map_in_huge_pages(const Descriptor& file, size_t size) {
  constexpr size_t huge_page = 2 << 20;
  // This is MADV_COLLAPSE, which older headers lack. Before Linux 6.1 it is refused, and the pages stay small.
  constexpr int collapse = 25;
  const size_t reserved = size + huge_page;
  void* room = mmap(nullptr, reserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return nullptr;
  const std::shared_ptr<void> owner(room, [reserved](void* unused) { munmap(unused, reserved); });
  size_t left = reserved;
  void* const start = std::align(huge_page, size, room, left);
  const int kind = file ? MAP_SHARED | MAP_POPULATE : MAP_PRIVATE | MAP_ANONYMOUS;
  if (mmap(start, size, PROT_READ | PROT_WRITE, kind | MAP_FIXED, *file, 0) == MAP_FAILED) return nullptr;
  madvise(start, size, file ? collapse : MADV_HUGEPAGE);
  return {owner, static_cast<std::byte*>(start)};
}

}  // namespace

Ring::Ring(Descriptor file, uint64_t capacity, const std::string& name) : file_(std::move(file)), capacity_(capacity) {
  mapping_ = map_in_huge_pages(file_, header_bytes + capacity);
  if (!mapping_) throw Error("cannot map {}: {}. Use a smaller --buffer.", name, cause_of());
  taken_ = released();
  // No ring gets this far in years, and one whose positions overflowed would jam.
  constexpr uint64_t impossible_position = uint64_t{1} << 63;
  if (std::max(written(), taken_) >= impossible_position || written() - taken_ > capacity ||
      (written() | taken_) % entry_alignment != 0) {
    throw Error("{} is damaged: its positions are impossible. Delete it.", name);
  }
}

uint64_t Ring::capacity_in(const Descriptor& file, const std::filesystem::path& path) {
  Header header{};
  if (pread(*file, &header, sizeof header, 0) != sizeof header || header.magic != ring_magic || header.capacity == 0 ||
      header.capacity % header_bytes != 0) {
    throw Error("{} is not a ring. Name a new file in shared memory, such as /dev/shm/blau.", path.string());
  }
  if (header.version != transport_version) {
    throw Error("the ring {} is of version {}, and this Blau knows version {}. Use the Blau that made it.",
                path.string(), header.version, transport_version);
  }
  // Only a ring that is still being made is shorter than it says, and nothing has been written to that.
  const uint64_t size = std::filesystem::file_size(path), room = size - std::min<uint64_t>(size, header_bytes);
  if (room > header.capacity || (room < header.capacity && header.written != 0)) {
    throw Error("the ring {} is damaged: it has room for {} bytes, and its header says {}. Delete it.", path.string(),
                room, header.capacity);
  }
  return header.capacity;
}

Ring Ring::create(const std::filesystem::path& path, uint64_t capacity) {
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file) throw Error("cannot make the ring {}: {}. Name a file in /dev/shm.", path.string(), cause_of());
  lock_side(file, reader, path);
  const bool is_new = std::filesystem::file_size(path) == 0;
  const Header header{ring_magic, transport_version, round_up(capacity, header_bytes)};
  int error = is_new && pwrite(*file, &header, sizeof header, 0) < 0 ? errno : 0;
  if (error == 0) capacity = capacity_in(file, path);
  if (error == 0) keep_private(file, path);
  // All of it now, or a full file system would show only as a crash in the middle of a packet.
  if (error == 0) error = posix_fallocate(*file, 0, static_cast<off_t>(header_bytes + capacity));
  if (error != 0) {
    if (is_new) std::filesystem::remove(path);
    throw Error("cannot make the ring {} of {} MB: {}. Use a smaller --buffer, or free some shared memory.",
                path.string(), capacity / 1000000, cause_of(error));
  }
  return {std::move(file), capacity, "the ring " + path.string()};
}

std::optional<Ring> Ring::open(const std::filesystem::path& path) {
  Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) throw Error("cannot open the ring {}: {}. Run as the node's user.", path.string(), cause_of());
  if (std::filesystem::file_size(path) == 0) return std::nullopt;
  const uint64_t capacity = capacity_in(file, path);
  if (std::filesystem::file_size(path) < header_bytes + capacity) return std::nullopt;
  lock_side(file, writer, path);
  return Ring(std::move(file), capacity, "the ring " + path.string());
}

Ring Ring::in_private_memory(uint64_t capacity) {
  return {Descriptor(), round_up(capacity, header_bytes), "the buffer for packets"};
}

uint64_t Ring::packet_bytes(const Frame& frame) const {
  return frame.is_of_packet() && frame.bytes <= max_packet_bytes() ? frame.bytes : 0;
}

bool Ring::wrap() {
  const uint64_t rest = until_end(written());
  if (rest == capacity_) return true;
  if (written() + rest - released() > capacity_) return false;
  const Frame marker{.magic = Frame::wrap_magic};
  std::memcpy(at(written()), &marker, sizeof marker);
  header().written += rest;
  return true;
}

std::optional<std::span<std::byte>> Ring::reserve(const Frame& frame) {
  if (entry_bytes(frame) > until_end(written()) && !wrap()) return std::nullopt;
  if (written() + entry_bytes(frame) - released() > capacity_) return std::nullopt;
  return std::span(at(written()) + sizeof frame, packet_bytes(frame));
}

void Ring::publish(const Frame& frame) {
  std::memcpy(at(written()), &frame, sizeof frame);
  header().written += entry_bytes(frame);
}

Frame Ring::frame_at(uint64_t position) const { return load<Frame>(memory(), position % capacity_); }

std::optional<Delivery> Ring::take(uint64_t limit) {
  limit = std::min({limit, written(), released() + capacity_}) / entry_alignment * entry_alignment;
  if (taken_ >= limit) return std::nullopt;
  Delivery delivery{frame_at(taken_)};
  const Frame& frame = delivery.frame;
  if (frame.magic == Frame::wrap_magic && taken_ + until_end(taken_) <= limit) {
    taken_ += until_end(taken_);
    return take(limit);
  }
  if (!frame.is_of_packet() || entry_bytes(frame) > std::min(limit - taken_, until_end(taken_))) {
    delivery.refusal = skip_rubbish(frame, limit);
    delivery.frame = {};
  } else {
    delivery.packet = {at(taken_) + sizeof frame, packet_bytes(frame)};
    taken_ += entry_bytes(frame);
  }
  if (frame.bytes > max_packet_bytes()) {
    delivery.refusal =
        fmt::format("it has {} bytes, and the limit is {}, half of --buffer", frame.bytes, max_packet_bytes());
  }
  delivery.end = taken_;
  return delivery;
}

std::vector<Delivery> Ring::waiting() {
  const uint64_t start = taken_, limit = written();
  std::vector<Delivery> deliveries;
  while (std::optional<Delivery> next = take(limit)) deliveries.push_back(std::move(*next));
  taken_ = start;
  return deliveries;
}

/// Up to the next frame. Gives what was wrong.
std::string Ring::skip_rubbish(const Frame& first, uint64_t limit) {
  const auto is_frame = [](const Frame& frame) {
    return frame.magic == Frame::packet_magic || frame.magic == Frame::wrap_magic;
  };
  for (taken_ += entry_alignment; taken_ < limit && !is_frame(frame_at(taken_));) taken_ += entry_alignment;
  if (first.magic != Frame::packet_magic) return "it does not start with a frame";
  if (first.is_of_packet()) return "its frame claims more bytes than were written";
  return fmt::format("its frame is of version {}, and this Blau knows version {}", first.version, transport_version);
}

void Ring::release(const Delivery& delivery, bool is_refused) {
  if (is_refused) ++header().refused;
  header().released = delivery.end;
}

}  // namespace blau
