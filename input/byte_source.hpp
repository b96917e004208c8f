#pragma once

#include <memory>

#include "host/event/bytes.hpp"

namespace blau {

/// Bytes that the events which point into them keep alive.
struct SharedBytes {
  std::shared_ptr<const void> owner;
  Bytes bytes;
};

/// Gives bytes in their order. Its calls throw Error with the cause alone.
class ByteSource {
public:
  virtual ~ByteSource() = default;

  /// The next `size` bytes, or all that are left, which stay unread. They are valid until the next call.
  virtual Bytes peek(size_t size) = 0;
  virtual SharedBytes read(size_t size) = 0;

  /// The share that has been read, or 0 if the length is unknown.
  virtual double progress() const { return 0; }
};

/// For bytes that come only once. It asks for no more of them than it is asked for.
class BufferedSource : public ByteSource {
public:
  Bytes peek(size_t size) final { return hold(size).bytes; }
  SharedBytes read(size_t size) final;

  /// As peek(), but they stay valid.
  SharedBytes hold(size_t size);

private:
  /// How many bytes it has put there. 0 means the end.
  virtual size_t fill(std::span<std::byte> room) = 0;

  void make_room(size_t size);

  std::shared_ptr<std::byte[]> buffer_;
  /// From the first unread byte to the buffer's end.
  std::span<std::byte> room_;
  size_t filled_ = 0;
  /// Since the start, whether read or not.
  size_t arrived_ = 0;
  bool has_ended_ = false;
};

}  // namespace blau
