#include <algorithm>
#include <deque>
#include <map>
#include <thread>

#include "host/transport/outlet.hpp"

namespace blau {
namespace {

class RingOutlet : public Outlet {
public:
  explicit RingOutlet(std::filesystem::path path) : path_(std::move(path)) {}

  bool offer(const Outgoing& outgoing) override {
    if (!attach()) return false;
    // Packets that are sent round and round then land where they lay before, and need no copying. One core could not
    // copy them as fast as a network card does.
    const bool starts_round = first_packet_.lock() == outgoing.packet;
    if (starts_round && round_bytes_ == 0) round_bytes_ = ring_->written() - first_position_;
    const size_t capacity = ring_->memory().size();
    // The rest that is skipped is less than a round, and is released only with the packet after it, so both must fit.
    const bool wraps_early = 2 * round_bytes_ <= capacity && ring_->written() % capacity + round_bytes_ > capacity;
    if (starts_round && wraps_early && !ring_->wrap()) return false;

    const std::optional<std::span<std::byte>> room = ring_->reserve(outgoing.frame);
    if (!room) return false;
    if (outgoing.frame.number == 1) {
      first_packet_ = outgoing.packet;
      first_position_ = ring_->written();
    }
    fill(*room, outgoing);
    ring_->publish(outgoing.frame);
    sent_.push_back({outgoing.frame.number, ring_->written()});
    return true;
  }

  Progress advance() override {
    const uint64_t before = progress_.acknowledged;
    for (; !sent_.empty() && sent_.front().end <= ring_->released(); sent_.pop_front()) {
      progress_.acknowledged = sent_.front().number;
      progress_.refused = ring_->refused() - refused_before_;
    }
    if (progress_.acknowledged == before) std::this_thread::sleep_for(std::chrono::microseconds(200));
    return progress_;
  }

private:
  struct Sent {
    uint64_t number, end;
  };

  struct Lying {
    std::weak_ptr<const std::vector<std::byte>> packet;
    const std::byte* end;
  };

  bool attach() {
    if (ring_) return true;
    ring_ = Ring::open(path_);
    if (ring_) refused_before_ = ring_->refused();
    return ring_.has_value();
  }

  void fill(std::span<std::byte> room, const Outgoing& outgoing) {
    // The frames before and after the packet overwrite something too.
    const std::byte *start = room.data() - sizeof(Frame), *end = room.data() + room.size();
    const auto found = lying_.find(start);
    const bool is_there = found != lying_.end() && found->second.packet.lock() == outgoing.packet;
    if (!is_there) {
      std::erase_if(
          lying_, [&](const auto& other) { return other.first < end + 2 * sizeof(Frame) && other.second.end > start; });
      std::copy_n(outgoing.packet->begin(), room.size(), room.begin());
    }
    if (room.empty()) return;
    lying_[start] = {outgoing.packet, end};
    std::ranges::copy(outgoing.patch, room.subspan(outgoing.patch_at).begin());
  }

  std::filesystem::path path_;
  std::optional<Ring> ring_;
  std::deque<Sent> sent_;
  Progress progress_;
  uint64_t refused_before_ = 0;

  /// By where their frames start.
  std::map<const std::byte*, Lying> lying_;
  std::weak_ptr<const std::vector<std::byte>> first_packet_;
  uint64_t first_position_ = 0, round_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Outlet> make_ring_outlet(const std::filesystem::path& path) {
  return std::make_unique<RingOutlet>(path);
}

}  // namespace blau
