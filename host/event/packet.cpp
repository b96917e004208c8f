#include "host/event/packet.hpp"

#include <algorithm>

#include "host/event/mdf_record.hpp"
#include "host/event/odin_bank.hpp"
#include "host/event/read_ahead.hpp"

namespace blau {
namespace {

constexpr uint64_t end_of_run = ~uint64_t{0};

struct SourceHeader {
  uint16_t magic, events;
  uint32_t size;
  uint64_t first_event;
  uint16_t id;
  uint8_t alignment_bits, version;
} __attribute__((packed));

struct FragmentTotals {
  uint32_t padded_bytes = 0;
  uint16_t longest = 0;
};

/// Meanwhile it fetches the header and the lists of the next source.
FragmentTotals add_up(const PacketSource source, size_t events, Bytes next_source) {
  FragmentTotals totals;
  ReadAhead ahead(next_source);
  for (size_t begin = 0; begin < events; begin += ReadAhead::stretch) {
    const size_t end = std::min(begin + ReadAhead::stretch, events);
    ahead.fetch_up_to(sizeof(SourceHeader) + 3 * end);
    totals.padded_bytes += source.padded_bytes(begin, end);
    for (size_t event = begin; event < end; ++event)
      totals.longest = std::max<uint16_t>(totals.longest, source.size_of(event));
  }
  return totals;
}

size_t source_count(Bytes packet, size_t offset) {
  const size_t sources = load<uint16_t>(packet, offset);
  if (sources == 0) throw Error("it has no sources");
  if (sources > max_packet_sources) throw Error("it has {} sources, and the limit is {}", sources, max_packet_sources);
  return sources;
}

}  // namespace

Packet Packet::from_run3(Bytes packet) {
  if (load<uint16_t>(packet, 0) != packet_magic) throw Error("it does not start as a MEP of Run 3 does");
  const size_t sources = source_count(packet, 2), size = size_t{4} * load<uint32_t>(packet, 4);
  if (size != packet.size()) throw Error("it has {} bytes, but its header says {}", packet.size(), size);
  const size_t offsets = 8 + round_up(2 * sources, 4);
  const auto offset_of = [&](size_t index) { return size_t{4} * load<uint32_t>(packet, offsets + 4 * index); };
  Packet result;
  uint64_t first_event = 0;
  size_t claimed = 0;
  for (size_t index = 0; index < sources; ++index) {
    const size_t offset = offset_of(index);
    const auto header = load<SourceHeader>(packet, offset);
    if (header.magic != source_magic || header.size < sizeof header || header.alignment_bits > 16) {
      throw Error("the data of its source number {} do not start at its byte {}", index, offset);
    }
    if (index > 0 && header.first_event != first_event) throw Error("its sources start at different events");
    first_event = header.first_event;
    if (first_event == end_of_run) continue;
    const Bytes next_source = packet.subspan(index + 1 < sources ? std::min(offset_of(index + 1), size) : size);
    // Or a small packet could stand for thousands of times its size.
    claimed += header.size;
    if (claimed > size) throw Error("its sources overlap");
    result.add_source({.id = header.id, .version = header.version, .alignment = 1U << header.alignment_bits},
                      header.events, slice(packet, offset, header.size).subspan(sizeof header), next_source);
  }
  return result;
}

Packet Packet::from_prototype(Bytes packet) {
  constexpr size_t header_bytes = 16;
  const size_t sources = source_count(packet, 0);
  const size_t ids = header_bytes, versions = ids + round_up(2 * sources, 4);
  const size_t offsets = versions + round_up(2 * sources, 4), blocks = offsets + 4 * sources;
  Packet result;
  size_t claimed = 0;
  for (size_t index = 0; index < sources; ++index) {
    const size_t block = blocks + load<uint32_t>(packet, offsets + 4 * index);
    const size_t events = load<uint16_t>(packet, block + 8);
    const size_t size = round_up(events, 4) + round_up(2 * events, 4) + load<uint32_t>(packet, block + 12);
    const Bytes data = slice(packet, block + header_bytes, size);
    claimed += size;
    if (claimed > packet.size()) throw Error("its sources overlap");
    result.add_source(
        {.id = load<uint16_t>(packet, ids + 2 * index), .version = load<uint8_t>(packet, versions + 2 * index)}, events,
        data);
  }
  return result;
}

void Packet::add_source(PacketSource source, size_t events, Bytes arrays_and_fragments, Bytes next_source) {
  if (!sources_.empty() && events != events_) throw Error("its sources have {} and {} events", events_, events);
  events_ = events;
  source.types = slice(arrays_and_fragments, 0, round_up(events, 4));
  source.sizes = slice(arrays_and_fragments, source.types.size(), round_up(2 * events, 4));
  source.fragments = arrays_and_fragments.subspan(source.types.size() + source.sizes.size());
  if (events > 0 && std::memcmp(source.types.data(), source.types.data() + 1, events - 1) == 0) {
    source.only_type = source.type_of(0);
  }

  const auto [bytes, longest] = add_up(source, events, next_source);
  // Spare bytes could lie before the first fragment as well as after the last, so they are not guessed at.
  if (bytes != source.fragments.size()) {
    throw Error("the fragments of its source {:#x} add up to {} bytes, not {}", source.id, bytes,
                source.fragments.size());
  }
  if (longest > max_bank_payload) {
    throw Error("its source {:#x} has a fragment of over {} bytes, which no bank can hold", source.id,
                max_bank_payload);
  }
  sources_.push_back(source);
}

RawEvent Packet::first_event() const {
  RawEvent event;
  event.banks.reserve(sources_.size());
  for (const PacketSource& source : sources_) {
    // Each fragment lies far from the last, and its bytes are about to be read.
    __builtin_prefetch(source.fragments.data());
    const BankType type = source.type_of(0);
    const uint32_t size = source.size_of(0);
    if (!is_filler(type, size))
      event.banks.push_back({type, source.version, source.id, slice(source.fragments, 0, size)});
  }
  return event;
}

void Packet::skip(size_t events) {
  for (PacketSource& source : sources_) {
    source.fragments = source.fragments.subspan(slice(source.fragments, 0, source.padded_bytes(0, events)).size());
    source.types = source.types.subspan(events);
    source.sizes = source.sizes.subspan(2 * events);
  }
  events_ -= events;
}

Packet Packet::first(size_t events) const {
  Packet part = *this;
  part.events_ = events;
  return part;
}

std::map<uint32_t, uint32_t> Packet::events_by_run() const {
  std::map<uint32_t, uint32_t> events;
  for (const PacketSource& source : sources_) {
    if (std::memchr(source.types.data(), static_cast<int>(BankType::odin), events_) == nullptr) continue;
    for (size_t event = 0, offset = 0; event < events_; offset += source.padded(source.size_of(event++))) {
      const std::optional<Odin> odin = read_odin(
          {source.type_of(event), source.version, source.id, slice(source.fragments, offset, source.size_of(event))});
      if (odin) ++events[odin->run];
    }
    break;
  }
  return events;
}

}  // namespace blau
