#include "selection/record_decoder.hpp"

#include <cstring>
#include <stdexcept>

namespace blau::test {
namespace {

void require(bool holds, const char* rule) {
  if (!holds) throw std::runtime_error(rule);
}

struct Cursor {
  std::span<const std::byte> rest;

  std::span<const std::byte> take(size_t bytes) {
    require(bytes <= rest.size(), "a field passes the end of its part");
    const auto taken = rest.first(bytes);
    rest = rest.subspan(bytes);
    return taken;
  }

  template <class T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof(T)).data(), sizeof(T));
    return value;
  }
};

void read_banks(Cursor body, DecodedRecord& record) {
  while (!body.rest.empty()) {
    require(body.read<uint16_t>() == 0xCBCB, "a bank lacks its magic number");
    const size_t size = body.read<uint16_t>();
    DecodedBank bank{body.read<uint8_t>(), body.read<uint8_t>(), body.read<uint16_t>()};
    const auto payload = body.take(size - 8);
    bank.payload.assign(payload.begin(), payload.end());
    body.take(-size % 4);
    record.banks.push_back(bank);
  }
}

void read_decisions(const Words& words, DecodedRecord& record) {
  record.encoding_key = words.at(0);
  record.tck = words.at(1);
  require(words.at(2) == 1, "the task ID is not 1");
  record.line_count = words.size() - 3;
  for (uint32_t id = 1; id <= record.line_count; ++id) {
    const uint32_t word = words[2 + id];
    require((word & 0xFFFFFF0E) == (id << 16 | 0x100), "a decision has the wrong ID, stage or error code");
    require(((word & 1) != 0) == ((word & 0xF0) != 0), "a decision disagrees with its number of candidates");
    if ((word & 1) != 0) record.fired[id] = word >> 4 & 15;
  }
}

/// By their IDs.
std::map<uint32_t, Cursor> split_parts(const Words& words) {
  require(words.at(0) == words.size() && words.size() <= 16381, "the selection reports have the wrong size");
  std::map<uint32_t, Cursor> parts;
  uint32_t begin = 10;
  for (uint32_t part = 0; part < (words.at(1) & 7); ++part) {
    const uint32_t end = words.at(2 + part);
    require(begin < end && end <= words.size(), "a part lies outside the bank");
    parts[words[1] >> (3 + 3 * part) & 7] = {std::as_bytes(std::span(words).subspan(begin, end - begin))};
    begin = end;
  }
  require(begin == words.size(), "the parts do not fill the bank");
  return parts;
}

uint32_t read_count(Cursor& part) {
  const size_t bytes = part.rest.size();
  const uint32_t count = part.read<uint16_t>();
  require(4U * part.read<uint16_t>() == bytes, "a part misstates its size");
  return count;
}

std::vector<Words> read_hit_sequences(Cursor part) {
  Cursor ends = part;
  std::vector<Words> sequences(ends.read<uint16_t>());
  size_t position = 1 + sequences.size() / 2;
  part.take(4 * position);
  for (Words& sequence : sequences) {
    for (const size_t end = ends.read<uint16_t>(); position < end; ++position)
      sequence.push_back(part.read<uint32_t>());
  }
  require(part.rest.empty(), "hits are left over");
  return sequences;
}

void read_links(Cursor part, const std::vector<Words>& sequences, std::vector<DecodedObject>& objects) {
  require(read_count(part) == objects.size(), "the links disagree on the number of objects");
  for (DecodedObject& object : objects) {
    const uint32_t head = part.read<uint16_t>();
    for (uint32_t link = 0; link < head / 2; ++link) {
      const uint32_t index = part.read<uint16_t>();
      if (head % 2 == 1) object.hit_ids = sequences.at(index);
      if (head % 2 == 0) object.links.push_back(index);
      require(head % 2 == 1 || index < objects.size(), "a link leads nowhere");
    }
  }
  require(part.rest.size() < 4, "links are left over");
}

void read_values(Cursor part, std::vector<DecodedObject>& objects) {
  require(read_count(part) == objects.size(), "the values disagree on the number of objects");
  for (DecodedObject& object : objects) object.values.resize(part.read<uint8_t>());
  part.take(-objects.size() % 4);
  for (DecodedObject& object : objects) {
    for (float& value : object.values) value = part.read<float>();
  }
  require(part.rest.size() == (objects.size() % 4 == 0 ? 4 : 0), "the values are padded wrongly");
}

std::vector<DecodedObject> read_objects(const Words& words) {
  std::map<uint32_t, Cursor> parts = split_parts(words);
  std::vector<DecodedObject> objects;
  for (uint32_t classes = read_count(parts.at(1)); classes > 0; --classes) {
    const uint32_t total = parts.at(1).read<uint16_t>();
    require(total > objects.size(), "a class is empty");
    objects.resize(total, {parts.at(1).read<uint16_t>()});
  }
  read_links(parts.at(2), read_hit_sequences(parts.at(0)), objects);
  require(read_count(parts.at(3)) == objects.size() && parts.at(3).rest.size() == 4 * (1 + objects.size() / 4),
          "the extra information has the wrong size");
  read_values(parts.at(4), objects);
  return objects;
}

}  // namespace

Words DecodedRecord::words_of(uint32_t type) const {
  Words words;
  int found = 0;
  for (const DecodedBank& bank : banks) {
    if (bank.type != type) continue;
    ++found;
    for (Cursor payload{bank.payload}; !payload.rest.empty();) words.push_back(payload.read<uint32_t>());
  }
  require(found == 1, "a bank of reports is missing or repeated");
  return words;
}

DecodedRecord decode_record(std::span<const std::byte> bytes) {
  Cursor file{bytes};
  DecodedRecord record{file.read<uint32_t>()};
  for (int copy = 0; copy < 2; ++copy) require(file.read<uint32_t>() == record.bytes, "the sizes disagree");
  record.checksum = file.read<uint32_t>();
  require(file.read<uint32_t>() == 0x00013700, "this is not a plain record of banks");
  record.trigger_mask = file.read<std::array<uint32_t, 4>>();
  for (uint32_t* field : {&record.run, &record.orbit, &record.bunch}) *field = file.read<uint32_t>();
  read_banks({file.take(record.bytes - 48)}, record);
  read_decisions(record.words_of(17), record);
  record.routing_bits = record.words_of(53);
  record.objects = read_objects(record.words_of(54));
  return record;
}

}  // namespace blau::test
