#pragma once

#include <map>

#include "host/event/bytes.hpp"
#include "host/event/raw_event.hpp"

namespace blau {

/// A packet of Run 3 starts with the first, and the data of each of its sources with the second.
inline constexpr uint16_t packet_magic = 0xCEFA, source_magic = 0x40CE;
inline constexpr size_t max_packet_sources = 4096;

/// What one read-out board sent for some consecutive events.
struct PacketSource {
  uint16_t id = 0;
  uint8_t version = 0;
  /// Each fragment is padded to a multiple of this power of two.
  uint32_t alignment = 1;
  /// A BankType and a 16-bit size for each event.
  Bytes types, sizes;
  Bytes fragments;
  /// Nearly always all have the same, and then their list need not be fetched again.
  std::optional<BankType> only_type;

  BankType type_of(size_t event) const { return only_type ? *only_type : static_cast<BankType>(types[event]); }

  uint32_t size_of(size_t event) const {
    uint16_t size = 0;
    std::memcpy(&size, &sizes[sizeof size * event], sizeof size);
    return size;
  }

  uint32_t padded(uint32_t size) const { return (size + alignment - 1) & -alignment; }

  /// What the fragments of these events take. There are at most 65,535, each of at most 65,536, so the sum fits.
  uint32_t padded_bytes(size_t begin, size_t end) const {
    uint32_t bytes = 0;
    for (size_t event = begin; event < end; ++event) bytes += padded(size_of(event));
    return bytes;
  }
};

/// An empty fragment of type 0 fills the place of a bank that an event lacks.
inline bool is_filler(BankType type, uint32_t size) { return type == BankType{0} && size == 0; }

/// The events of a multi-event packet (MEP), or some consecutive ones. Event i is fragment i of every source. It points
/// into the packet's bytes, and never reads outside them even if they change.
class Packet {
public:
  Packet() = default;

  // These check all sizes, and throw Error with the cause if they do not add up.

  /// In the layout of the experiment's event builder. The packet that ends a run has no events.
  static Packet from_run3(Bytes packet);
  /// In the layout that Allen used until 2021, as the body of an MDF record.
  static Packet from_prototype(Bytes packet);

  size_t events() const { return events_; }
  std::span<const PacketSource> sources() const { return sources_; }

  /// There must be one.
  RawEvent first_event() const;
  /// Drops the first events.
  void skip(size_t events);
  /// The first events alone.
  Packet first(size_t events) const;

  /// How many of its events name each run, in a readable ODIN bank.
  std::map<uint32_t, uint32_t> events_by_run() const;

private:
  void add_source(PacketSource source, size_t events, Bytes arrays_and_fragments, Bytes next_source = {});

  std::vector<PacketSource> sources_;
  size_t events_ = 0;
};

}  // namespace blau
