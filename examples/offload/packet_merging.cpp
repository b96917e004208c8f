#include "packet_merging.hpp"

#include <algorithm>

#include "stream/error.hpp"
#include "stream/past_cache.hpp"

namespace blau::offload {
namespace {

constexpr uint16_t packet_magic = 0xCEFA, source_magic = 0x40CE, bank_magic = 0xCBCB;
constexpr uint8_t simulation_bank = 250;

struct PacketHeader {
  uint16_t magic, sources;
  uint32_t words;
};

struct [[gnu::packed]] SourceHeader {
  uint16_t magic, events;
  uint32_t bytes;
  uint64_t first_event;
  uint16_t id;
  uint8_t alignment_bits, version;
};

struct RecordHeader {
  uint32_t bytes[3], checksum;
  uint8_t compression, format, body, unused;
  uint32_t label[7];
};

struct BankHeader {
  uint16_t magic, bytes;
  uint8_t type, version;
  uint16_t source;
};

template <class Value>
void append_copy(std::vector<Value>& values, Reader& reader, size_t count) {
  const Bytes list = reader.take(padded(count * sizeof(Value)));
  values.resize(values.size() + count);
  std::memcpy(&values[values.size() - count], list.data(), count * sizeof(Value));
}

/// After its types and sizes have been added.
void add_source(Part& part, SourceLabel label, Bytes fragments) {
  if (part.fragments.size() == max_sources) throw Error("the request has over {} sources. Send fewer.", max_sources);
  part.layout.sources.push_back(label);
  part.fragments.push_back(fragments);
  part.bytes += fragments.size() + part.events * (sizeof(uint8_t) + sizeof(uint16_t));
  if (part.types[part.types.size() - part.events] == simulation_bank && fragments.size() >= sizeof(uint64_t)) {
    part.layout.geometry = Reader(fragments).read<uint64_t>();
  }
}

void read_source(Part& part, Bytes from_its_start) {
  const auto header = Reader(from_its_start).read<SourceHeader>();
  if (part.fragments.empty()) part.events = header.events;
  if (header.magic != source_magic || header.alignment_bits > 16 || header.events != part.events || part.events == 0) {
    throw Error("source {} of the packet is damaged, or has no events. Send a whole packet.", part.fragments.size());
  }
  Reader reader(Reader(from_its_start).take(header.bytes));
  reader.take(sizeof header);
  append_copy(part.types, reader, part.events);
  append_copy(part.sizes, reader, part.events);
  size_t bytes = 0;
  const size_t alignment = size_t{1} << header.alignment_bits;
  for (const uint16_t size : std::span(part.sizes).last(part.events)) bytes += padded(size, alignment);
  if (bytes != reader.left()) {
    throw Error("the fragments of source {} add up to {} bytes, not {}. Send a whole packet.", part.fragments.size(),
                bytes, reader.left());
  }
  add_source(part, {header.id, header.alignment_bits, header.version}, reader.take(bytes));
}

Part read_packet(Bytes packet) {
  Reader reader(packet);
  const size_t sources = reader.read<PacketHeader>().sources;
  reader.take(padded(sources * sizeof(uint16_t)));
  Part part;
  while (part.fragments.size() < sources) {
    Reader source(packet);
    source.take(word_bytes * reader.read());
    read_source(part, source.take(source.left()));
    // Or a small request could stand for thousands of times its size.
    if (part.bytes > packet.size()) throw Error("the packet's sources overlap. Send a whole packet.");
  }
  return part;
}

/// Each bank becomes a source.
Part read_record(Bytes record) {
  constexpr uint8_t usual_format = 0x37, body_of_banks = 1, compression_bits = 0xF, word_alignment_bits = 2;
  Reader reader(record);
  const auto header = reader.read<RecordHeader>();
  if (header.format != usual_format || header.body != body_of_banks || (header.compression & compression_bits) != 0) {
    throw Error("the record is compressed, or of another version. Send plain banks, with a header of version 3.");
  }
  Part part{.events = 1};
  while (reader.left() > 0) {
    const auto bank = reader.read<BankHeader>();
    if (bank.magic != bank_magic || bank.bytes < sizeof bank) {
      throw Error("bank {} of the record is damaged. Send a whole record.", part.fragments.size());
    }
    part.types.push_back(bank.type);
    part.sizes.push_back(bank.bytes - sizeof bank);
    add_source(part, {bank.source, word_alignment_bits, bank.version}, reader.take(padded(part.sizes.back())));
  }
  return part;
}

/// The caller has made sure of the room.
class Writer {
public:
  explicit Writer(std::byte* start) : start_(start) {}

  size_t size() const { return size_; }
  void skip(size_t bytes) { size_ += bytes; }
  void pad() { size_ = padded(size_); }

  template <class Value>
  void put_at(size_t offset, const Value& value) const {
    std::memcpy(start_ + offset, &value, sizeof value);
  }

  template <class Value>
  void append(std::span<const Value> values) {
    past_cache_.copy(std::as_bytes(values), start_ + size_);
    skip(values.size_bytes());
  }

private:
  std::byte* start_;
  size_t size_ = 0;
  PastCache past_cache_;
};

void write_source(Writer& writer, std::span<const Part* const> parts, size_t source) {
  const size_t start = writer.size();
  writer.skip(sizeof(SourceHeader));
  for (const Part* part : parts) writer.append(std::span(part->types).subspan(source * part->events, part->events));
  const auto events = static_cast<uint16_t>(writer.size() - start - sizeof(SourceHeader));
  writer.pad();
  for (const Part* part : parts) writer.append(std::span(part->sizes).subspan(source * part->events, part->events));
  writer.pad();
  for (const Part* part : parts) writer.append(part->fragments[source]);
  const auto [id, alignment_bits, version] = parts.front()->layout.sources[source];
  const auto bytes = static_cast<uint32_t>(writer.size() - start);
  // The trigger takes an event's number from its ODIN bank, not from here.
  writer.put_at(start, SourceHeader{source_magic, events, bytes, 0, id, alignment_bits, version});
  writer.pad();
}

}  // namespace

// A record starts with its size, which is a multiple of four, as the magic number is not.
bool is_packet(Bytes bytes) { return Reader(bytes).read<uint16_t>() == packet_magic; }

size_t stated_bytes(Bytes bytes) {
  return is_packet(bytes) ? word_bytes * Reader(bytes).read<PacketHeader>().words : Reader(bytes).read();
}

Part read_part(Bytes request) {
  if (stated_bytes(request) != request.size()) {
    throw Error("the request has {} bytes, but its header says {}. Send one MEP of Run 3, or one MDF record.",
                request.size(), stated_bytes(request));
  }
  Part part = is_packet(request) ? read_packet(request) : read_record(request);
  if (part.fragments.empty()) throw Error("the request has no banks. Send at least one.");
  return part;
}

Bytes merge_parts(std::span<const Part* const> parts, std::span<std::byte> room) {
  const std::vector<SourceLabel>& sources = parts.front()->layout.sources;
  const size_t offsets = sizeof(PacketHeader) + padded(sources.size() * sizeof(uint16_t));
  Writer writer(room.data());
  writer.skip(offsets + sources.size() * word_bytes);
  for (size_t source = 0; source < sources.size(); ++source) {
    writer.put_at(sizeof(PacketHeader) + source * sizeof(uint16_t), sources[source].id);
    writer.put_at(offsets + source * word_bytes, static_cast<uint32_t>(writer.size() / word_bytes));
    write_source(writer, parts, source);
  }
  writer.put_at(0, PacketHeader{packet_magic, static_cast<uint16_t>(sources.size()),
                                static_cast<uint32_t>(writer.size() / word_bytes)});
  return room.first(writer.size());
}

}  // namespace blau::offload
