#include "input/byte_source.hpp"

#include <algorithm>

namespace blau {
namespace {

constexpr size_t least_room = 1 << 20;

}  // namespace

SharedBytes BufferedSource::hold(size_t size) {
  while (filled_ < size && !has_ended_) {
    // A damaged header may claim gigabytes, so the room grows only with what has really come.
    const size_t step = std::min(size, std::max(2 * arrived_, least_room));
    if (room_.size() < size && (room_.size() == filled_ || step == size)) make_room(step);
    const size_t found = fill(room_.first(std::min(size, room_.size())).subspan(filled_));
    arrived_ += found;
    filled_ += found;
    has_ended_ = found == 0;
  }
  return {buffer_, room_.first(std::min(size, filled_))};
}

SharedBytes BufferedSource::read(size_t size) {
  SharedBytes part = hold(size);
  room_ = room_.subspan(part.bytes.size());
  filled_ -= part.bytes.size();
  return part;
}

void BufferedSource::make_room(size_t size) {
  // With the spare room, a series of ever longer looks copies each byte only a few times.
  const size_t capacity = size + std::clamp<size_t>(size, least_room, 256 << 20);
  std::shared_ptr<std::byte[]> buffer(new (std::nothrow) std::byte[capacity]);
  if (!buffer) throw Error("its bytes, {} or more, do not fit in memory", size);
  std::copy_n(room_.begin(), filled_, buffer.get());
  room_ = {buffer.get(), capacity};
  buffer_ = std::move(buffer);
}

}  // namespace blau
