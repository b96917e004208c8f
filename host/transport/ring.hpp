#pragma once

// A ring of packets in shared memory, with one writer and one reader. Either may die at any moment, and another take
// its place: all their state is two positions, which count bytes and only rise. docs/node.md has the layout.

#include <atomic>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "host/event/bytes.hpp"
#include "host/transport/descriptor.hpp"
#include "host/transport/frame.hpp"

namespace blau {

/// A packet as it comes out of a ring.
struct Delivery {
  Frame frame;
  /// It stays in the ring until it is released.
  Bytes packet;
  /// If it is not empty, why there is no packet.
  std::string refusal;
  /// The position after it.
  uint64_t end = 0;
};

class Ring {
public:
  /// For the reader. Makes the ring, or takes over one that is there, with its size and what it holds.
  static Ring create(const std::filesystem::path& path, uint64_t capacity);
  /// For the writer. Nothing if no reader has made it yet.
  static std::optional<Ring> open(const std::filesystem::path& path);
  /// For two threads of one process.
  static Ring in_private_memory(uint64_t capacity);

  std::span<std::byte> memory() const { return {mapping_.get() + header_bytes, capacity_}; }
  uint64_t max_packet_bytes() const { return capacity_ / 2 - entry_alignment; }
  uint64_t written() const { return header().written; }
  uint64_t released() const { return header().released; }
  uint64_t refused() const { return header().refused; }

  // The writer's side.

  /// The room for a frame's packet, or nothing while the ring is too full. A frame that the reader will refuse needs
  /// none, and gets an empty span.
  std::optional<std::span<std::byte>> reserve(const Frame& frame);
  /// Hands over what was reserved for that frame.
  void publish(const Frame& frame);
  /// Leaves the rest of the ring unused this time round. False while it cannot.
  bool wrap();

  // The reader's side.

  /// The next one that ends by that position.
  std::optional<Delivery> take(uint64_t limit);
  /// All that could be taken now, which stay to be taken.
  std::vector<Delivery> waiting();
  /// In the order of taking.
  void release(const Delivery& delivery, bool is_refused);

private:
  static constexpr size_t header_bytes = 4096, entry_alignment = 64;

  struct Header {
    std::array<char, 8> magic;
    uint64_t version, capacity;
    alignas(64) std::atomic<uint64_t> written;
    alignas(64) std::atomic<uint64_t> released;
    std::atomic<uint64_t> refused;
  };

  Ring(Descriptor file, uint64_t capacity, const std::string& name);
  static uint64_t capacity_in(const Descriptor& file, const std::filesystem::path& path);

  Header& header() const { return *reinterpret_cast<Header*>(mapping_.get()); }
  std::byte* at(uint64_t position) const { return memory().data() + position % capacity_; }
  uint64_t until_end(uint64_t position) const { return capacity_ - position % capacity_; }
  uint64_t packet_bytes(const Frame& frame) const;
  uint64_t entry_bytes(const Frame& frame) const {
    return round_up(sizeof frame + packet_bytes(frame), entry_alignment);
  }
  Frame frame_at(uint64_t position) const;
  std::string skip_rubbish(const Frame& first, uint64_t limit);

  /// Holds the lock of its side.
  Descriptor file_;
  uint64_t capacity_;
  std::shared_ptr<std::byte> mapping_;
  uint64_t taken_ = 0;
};

}  // namespace blau
