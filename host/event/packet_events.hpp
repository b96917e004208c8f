#pragma once

#include <bitset>

#include "host/event/packet.hpp"

namespace blau {

/// Some events of a packet, which must outlive it. It first measures them, so that they can be copied straight to their
/// places among other bytes.
class PacketEvents {
public:
  /// Copying in steps of one size is much faster, so it may write over so many bytes after each event.
  static constexpr size_t overrun = 32;

  struct Event {
    /// What its wanted banks take in a record.
    size_t stored_bytes = 0;
    /// With only the banks that say which event it is.
    RawEvent identity;
    /// The types that it has, and that are not wanted.
    std::vector<BankType> left_out;
  };

  /// The places rise. Only banks of the `wanted` types are copied.
  PacketEvents(const Packet& packet, std::span<const uint32_t> places, const std::bitset<256>& wanted);

  const Event& operator[](size_t index) const { return events_[index]; }

  /// Writes each event's banks from its start on, as a record stores them.
  void copy_to(std::vector<std::byte*> starts) const;

private:
  struct Fragment {
    /// In its source's fragments.
    uint32_t offset;
    uint16_t size;
    BankType type;
    bool is_wanted;
  };

  void find_offsets(PacketSource source, std::span<const uint32_t> places, Fragment* found, Bytes next_sizes);
  void describe(PacketSource source, std::span<const uint32_t> places, Fragment* found);
  void note_rare(const PacketSource& source, const Fragment& fragment, Event& event);

  std::span<const PacketSource> sources_;
  std::bitset<256> wanted_;
  std::vector<Event> events_;
  /// Those of one source after another.
  std::vector<Fragment> fragments_;
};

/// One event with all its banks, and its own bytes.
RawEvent copy_event(const Packet& packet, uint32_t place);

}  // namespace blau
