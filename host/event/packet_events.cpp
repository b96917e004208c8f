#include "host/event/packet_events.hpp"

#include <algorithm>

#include "host/event/mdf_record.hpp"
#include "host/event/read_ahead.hpp"

// An event has a fragment on each of a thousand pages, and to fetch it alone would wait for memory at every one. So all
// the events are handled together, one source after another, while the next source's bytes are on their way.

namespace blau {
namespace {

constexpr size_t step = PacketEvents::overrun;

/// The records grow side by side, in more places than the processor follows by itself.
void prefetch_for_writing(const std::byte* reached) { __builtin_prefetch(reached + 8 * cache_line, 0, 2); }

/// All that `copy_payload` will read, since to miss even the part past the end would make it wait for memory.
void prefetch_payload(const std::byte* start, size_t size) {
  const size_t read = round_up(size, step);
  __builtin_prefetch(start, 0, 2);
  for (size_t offset = cache_line; offset < read; offset += cache_line) __builtin_prefetch(start + offset, 0, 2);
  __builtin_prefetch(start + read - 1, 0, 2);
}

/// It also writes the padding.
void copy_payload(Bytes from_here_on, size_t size, std::byte* to) {
  if (size + step <= from_here_on.size()) {
    for (size_t done = 0; done < size; done += step) {
      prefetch_for_writing(to + done);
      std::memcpy(to + done, from_here_on.data() + done, step);
    }
  } else {
    std::copy_n(from_here_on.data(), size, to);
  }
  std::memset(to + size, 0, 4);
}

}  // namespace

PacketEvents::PacketEvents(const Packet& packet, std::span<const uint32_t> places, const std::bitset<256>& wanted)
    : sources_(packet.sources()), wanted_(wanted), events_(places.size()), fragments_(sources_.size() * places.size()) {
  for (size_t index = 0; index < sources_.size() && !places.empty(); ++index) {
    Fragment* const found = &fragments_[index * places.size()];
    find_offsets(sources_[index], places, found, sources_[std::min(index + 1, sources_.size() - 1)].sizes);
    describe(sources_[index], places, found);
  }
}

void PacketEvents::find_offsets(const PacketSource source, std::span<const uint32_t> places, Fragment* found,
                                Bytes next_sizes) {
  ReadAhead ahead(next_sizes);
  uint32_t offset = 0, reached = 0;
  for (const uint32_t place : places) {
    ahead.fetch_up_to(sizeof(uint16_t) * place);
    offset += source.padded_bytes(std::exchange(reached, place), place);
    found++->offset = offset;
  }
}

void PacketEvents::describe(const PacketSource source, std::span<const uint32_t> places, Fragment* found) {
  for (size_t index = 0; index < places.size(); ++index) {
    const uint16_t size = std::min<uint32_t>(source.size_of(places[index]), max_bank_payload);
    const BankType type = source.type_of(places[index]);
    const bool is_there = !is_filler(type, size), is_wanted = is_there && wanted_[static_cast<uint8_t>(type)];
    // That refuses a packet whose bytes have changed since it was checked.
    slice(source.fragments, found[index].offset, size);
    found[index] = {found[index].offset, size, type, is_wanted};
    if (is_wanted) events_[index].stored_bytes += stored_bank_bytes(size);
    if (is_there != is_wanted || identifies_event(type)) note_rare(source, found[index], events_[index]);
  }
}

void PacketEvents::note_rare(const PacketSource& source, const Fragment& fragment, Event& event) {
  if (identifies_event(fragment.type)) {
    event.identity.banks.push_back(
        {fragment.type, source.version, source.id, source.fragments.subspan(fragment.offset, fragment.size)});
  }
  if (!fragment.is_wanted &&
      std::find(event.left_out.rbegin(), event.left_out.rend(), fragment.type) == event.left_out.rend()) {
    event.left_out.push_back(fragment.type);
  }
}

void PacketEvents::copy_to(std::vector<std::byte*> starts) const {
  const size_t count = starts.size();
  for (size_t number = 0; number < sources_.size(); ++number) {
    const size_t next = std::min(number + 1, sources_.size() - 1);
    const PacketSource source = sources_[number];
    const std::byte* const next_bytes = sources_[next].fragments.data();
    for (size_t index = 0; index < count; ++index) {
      if (const Fragment ahead = fragments_[next * count + index]; ahead.is_wanted) {
        prefetch_payload(next_bytes + ahead.offset, ahead.size);
      }
      const auto [offset, size, type, is_wanted] = fragments_[number * count + index];
      if (!is_wanted) continue;
      const auto length = static_cast<uint16_t>(sizeof(BankHeader) + size);
      const BankHeader header{BankHeader::bank_magic, length, type, source.version, source.id};
      std::memcpy(starts[index], &header, sizeof header);
      copy_payload(source.fragments.subspan(offset), size, starts[index] + sizeof header);
      starts[index] += stored_bank_bytes(size);
      prefetch_for_writing(starts[index]);
    }
  }
}

RawEvent copy_event(const Packet& packet, uint32_t place) {
  const PacketEvents events(packet, {&place, 1}, std::bitset<256>().set());
  const auto storage = std::make_shared<std::byte[]>(events[0].stored_bytes + PacketEvents::overrun);
  events.copy_to({storage.get()});
  return {parse_banks({storage.get(), events[0].stored_bytes}), storage};
}

}  // namespace blau
