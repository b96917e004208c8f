#include "input/part_finder.hpp"

#include <algorithm>

#include "input/damage.hpp"

namespace blau {

std::optional<size_t> first_start_in(Bytes bytes, const Framing& framing, size_t begin, size_t end) {
  for (size_t place = begin; place < std::min(end, bytes.size()); ++place) {
    if (framing.surely_starts(bytes.subspan(place, std::min(framing.sign_bytes, bytes.size() - place)))) return place;
  }
  return std::nullopt;
}

std::optional<Part> PartFinder::next() {
  if (has_ended_ || file_.progress() >= end_) return std::nullopt;
  const uint64_t offset = file_.offset();
  try {
    return find();
  } catch (const Error& cause) {
    has_ended_ = true;
    return Part{.offset = offset, .damage = lost_rest(file_.path(), offset, cause.what())};
  }
}

void PartFinder::keep_to(double start, double end) {
  end_ = end;
  while (file_.progress() < start) {
    const std::optional<Part> passed = next();
    if (!passed) return;
    if (has_ended_ && passed->damage) throw Error(*passed->damage);
  }
}

std::optional<Part> PartFinder::find() {
  if (peek(framing_.header_bytes).empty()) return std::nullopt;
  size_t size = 0;
  try {
    size = claimed_size();
  } catch (const Error& cause) {
    return skip_to_next_part(cause.what());
  }
  // A part that was cut claims the start of what was joined to it, and so ends in the middle of another.
  if (!is_followed_by_part_or_end(size) && !failure_) {
    if (const std::optional<size_t> found = first_start(1, size)) {
      return skip_to_next_part(
          fmt::format("the {} is cut short, with only {} of its {} bytes", framing_.name, *found, size));
    }
  }
  return Part{.offset = file_.offset(), .stored = file_.read(size)};
}

size_t PartFinder::claimed_size() {
  const Bytes header = peek(framing_.header_bytes);
  if (header.size() < framing_.header_bytes) throw Error("the file is cut short, within a {}'s header", framing_.name);
  if (!framing_.has_signature(header)) throw Error("no {} starts here", framing_.name);
  return framing_.size_of(header);
}

bool PartFinder::is_followed_by_part_or_end(size_t size) {
  if (peek(size).size() < size) return false;
  try {
    const Bytes rest = peek(size + framing_.sign_bytes).subspan(size);
    return rest.empty() || framing_.surely_starts(rest);
  } catch (const Error& cause) {
    failure_ = cause;
    return false;
  }
}

/// Among the unread bytes from `begin` to below `end`.
std::optional<size_t> PartFinder::first_start(size_t begin, size_t end) {
  return first_start_in(peek(end + framing_.sign_bytes), framing_, begin, end);
}

/// Throws Error with the cause if none follows.
Part PartFinder::skip_to_next_part(std::string_view cause) {
  constexpr size_t step = 64 << 10;
  const uint64_t offset = file_.offset();
  for (size_t begin = 1; peek(step).size() > begin; begin = 0) {
    const std::optional<size_t> found = first_start(begin, step);
    file_.read(found.value_or(peek(step).size()));
    if (!found) continue;
    return {.offset = offset, .damage = skipped_stretch(file_.path(), offset, cause, file_.offset(), framing_.name)};
  }
  throw Error("{}", cause);
}

Bytes PartFinder::peek(size_t size) {
  if (failure_) throw Error(*failure_);
  return file_.peek(size);
}

}  // namespace blau
