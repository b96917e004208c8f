#include "host/event/packet_events.hpp"

#include "host/event/mdf_record.hpp"

// An event has a fragment on each of a thousand pages, and to fetch it alone would wait for memory at every one. So all
// the events are copied together, one source after another.

namespace blau {
namespace {

/// Its length is 0 if the event has no such bank.
struct Fragment {
  const std::byte* payload;
  BankHeader header;
};

/// Those of one source after another. Each event's size grows by what its banks take in a record.
void find_fragments(const Packet& packet, std::span<const uint32_t> places, Fragment* found, std::span<size_t> sizes) {
  std::vector<uint32_t> offsets(places.back() + 1);
  // Each source is copied, so that the loops keep it in registers.
  for (const PacketSource source : packet.sources()) {
    // One long loop costs less than a short one of its own length for each place.
    for (size_t event = 0, offset = 0; event < offsets.size(); offset += source.padded(source.size_of(event++))) {
      offsets[event] = offset;
    }
    for (size_t index = 0; index < places.size(); ++index, ++found) {
      const uint32_t place = places[index], size = std::min<uint32_t>(source.size_of(place), max_bank_payload);
      const BankType type = source.type_of(place);
      const uint16_t length = is_filler(type, size) ? 0 : sizeof(BankHeader) + size;
      *found = {slice(source.fragments, offsets[place], size).data(),
                {BankHeader::bank_magic, length, type, source.version, source.id}};
      sizes[index] += round_up(length, 4);
    }
  }
}

}  // namespace

std::vector<RawEvent> copy_events(const Packet& packet, std::span<const uint32_t> places) {
  constexpr size_t fragments_ahead = 24;
  if (places.empty()) return {};
  std::vector<Fragment> fragments(packet.sources().size() * places.size() + fragments_ahead);
  std::vector<size_t> sizes(places.size());
  find_fragments(packet, places, fragments.data(), sizes);

  std::vector<RawEvent> events;
  std::vector<std::byte*> ends;
  for (const size_t size : sizes) {
    const auto storage = std::make_shared_for_overwrite<std::byte[]>(size);
    events.push_back({.storage = storage, .abridged_from = {storage.get(), size}});
    ends.push_back(storage.get());
  }
  for (size_t first = 0; first + fragments_ahead < fragments.size(); first += events.size()) {
    for (size_t index = 0; index < events.size(); ++index) {
      const Fragment& ahead = fragments[first + index + fragments_ahead];
      __builtin_prefetch(ahead.payload, 0, 2);
      __builtin_prefetch(ahead.payload + ahead.header.length, 0, 2);
      const auto [payload, header] = fragments[first + index];
      if (header.length == 0) continue;
      std::byte* const start = ends[index];
      ends[index] += round_up(header.length, 4);
      __builtin_prefetch(ends[index] + 64, 1);
      std::memset(ends[index] - 4, 0, 4);
      std::memcpy(start, &header, sizeof header);
      std::memcpy(start + sizeof header, payload, header.length - sizeof header);
      if (!identifies_event(header.type)) continue;
      events[index].banks.push_back(
          {header.type, header.version, header.source, {start + sizeof header, start + header.length}});
    }
  }
  return events;
}

}  // namespace blau
