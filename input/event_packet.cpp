#include "input/event_packet.hpp"

#include <algorithm>

namespace blau {
namespace {

struct Run3SourceHeader {
  uint16_t magic, events;
  uint32_t size;
  uint64_t first_event;
  uint16_t id;
  uint8_t alignment_bits, version;
} __attribute__((packed));

constexpr uint16_t run3_source_magic = 0x40CE;
constexpr uint64_t end_of_run = ~uint64_t{0};

}  // namespace

EventPacket EventPacket::from_run3(const SharedBytes& packet) {
  const size_t sources = load<uint16_t>(packet.bytes, 2);
  if (sources == 0) throw Error("it has no sources");
  const size_t offsets = 8 + round_up(2 * sources, 4);
  EventPacket result;
  result.owner_ = packet.owner;
  uint64_t first_event = 0;
  for (size_t index = 0; index < sources; ++index) {
    const size_t offset = size_t{4} * load<uint32_t>(packet.bytes, offsets + 4 * index);
    const auto header = load<Run3SourceHeader>(packet.bytes, offset);
    if (header.magic != run3_source_magic || header.size < sizeof header || header.alignment_bits > 16) {
      throw Error("the data of its source number {} do not start at its byte {}", index, offset);
    }
    if (header.first_event == end_of_run) return {};
    if (index > 0 && header.first_event != first_event) throw Error("its sources start at different events");
    first_event = header.first_event;
    result.add_source({.id = header.id, .version = header.version, .alignment = size_t{1} << header.alignment_bits},
                      header.events, slice(packet.bytes, offset, header.size).subspan(sizeof header));
  }
  return result;
}

EventPacket EventPacket::from_prototype(const SharedBytes& packet) {
  constexpr size_t header_bytes = 16;
  const size_t sources = load<uint16_t>(packet.bytes, 0);
  if (sources == 0) throw Error("it has no sources");
  const size_t ids = header_bytes, versions = ids + round_up(2 * sources, 4);
  const size_t offsets = versions + round_up(2 * sources, 4), blocks = offsets + 4 * sources;
  EventPacket result;
  result.owner_ = packet.owner;
  for (size_t index = 0; index < sources; ++index) {
    const size_t block = blocks + load<uint32_t>(packet.bytes, offsets + 4 * index);
    const size_t events = load<uint16_t>(packet.bytes, block + 8);
    const size_t size = round_up(events, 4) + round_up(2 * events, 4) + load<uint32_t>(packet.bytes, block + 12);
    result.add_source({.id = load<uint16_t>(packet.bytes, ids + 2 * index),
                       .version = load<uint8_t>(packet.bytes, versions + 2 * index)},
                      events, slice(packet.bytes, block + header_bytes, size));
  }
  return result;
}

void EventPacket::add_source(Source source, size_t events, Bytes arrays_and_fragments) {
  if (!sources_.empty() && events != events_) throw Error("its sources have {} and {} events", events_, events);
  events_ = events;
  source.types = slice(arrays_and_fragments, 0, round_up(events, 4));
  source.sizes = slice(arrays_and_fragments, source.types.size(), round_up(2 * events, 4));
  source.fragments = arrays_and_fragments.subspan(source.types.size() + source.sizes.size());

  size_t padded_size = 0;
  for (size_t event = 0; event < events; ++event) {
    padded_size += round_up(load<uint16_t>(source.sizes, 2 * event), source.alignment);
  }
  // Spare bytes could lie before the first fragment as well as after the last, so they are not guessed at.
  if (padded_size != source.fragments.size()) {
    throw Error("the fragments of its source {:#x} add up to {} bytes, not {}", source.id, padded_size,
                source.fragments.size());
  }
  sources_.push_back(source);
}

std::optional<RawEvent> EventPacket::next() {
  if (next_event_ == events_) {
    *this = {};
    return std::nullopt;
  }
  RawEvent event{.storage = owner_};
  event.banks.reserve(sources_.size());
  for (Source& source : sources_) {
    const auto type = load<BankType>(source.types, next_event_);
    const size_t size = load<uint16_t>(source.sizes, 2 * next_event_);
    // The prototype fills the places of banks that an event lacks with empty fragments of type 0.
    const bool is_filler = type == BankType{0} && size == 0;
    if (!is_filler) event.banks.push_back({type, source.version, source.id, source.fragments.first(size)});
    source.fragments = source.fragments.subspan(round_up(size, source.alignment));
  }
  ++next_event_;
  return event;
}

}  // namespace blau
