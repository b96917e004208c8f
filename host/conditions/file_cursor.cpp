#include "host/conditions/file_cursor.hpp"

#include "stream/math.hpp"

namespace blau {

std::vector<float> FileCursor::read_lengths(size_t count, const char* what) {
  constexpr float beyond_the_cavern = 1e5F;
  const size_t start = offset_;
  std::vector<float> values = read<float>(count, what);
  for (size_t index = 0; index < count; ++index) {
    if (!(abs(values[index]) < beyond_the_cavern)) {
      refuse("the value {} at byte {} is impossible for {}", values[index], start + index * sizeof(float), what);
    }
  }
  return values;
}

void FileCursor::skip(size_t bytes, const char* what) {
  need(bytes, 1, what);
  offset_ += bytes;
}

void FileCursor::expect_end() const {
  if (remaining() > 0) refuse("it has {} bytes, {} more than its layout holds", size(), remaining());
}

void FileCursor::refuse_version(uint32_t found, const char* known) const {
  throw Error("{}: version {} is unknown, and Blau reads {}. Use a file of such a version, or a newer Blau.", path_,
              found, known);
}

void FileCursor::need(size_t count, size_t item_size, const char* what) const {
  if (count > remaining() / item_size) refuse("it is truncated: its {} bytes end before the end of {}", size(), what);
}

}  // namespace blau
