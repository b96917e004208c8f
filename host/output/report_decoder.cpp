#include "host/output/report_decoder.hpp"

#include <algorithm>
#include <array>

#include "host/event/bytes.hpp"
#include "host/output/report_layout.hpp"

namespace blau {
namespace {

constexpr size_t word_bytes = sizeof(uint32_t);

// Both are far above what a trigger writes. They end a circle of links, and keep a small bank from filling the memory.
constexpr size_t max_objects_in_candidate = 32;
constexpr size_t max_ids_on_track = 128;

/// Later stages add banks of the same types.
const RawBank* first_stage_bank(const RawEvent& event, BankType type) {
  constexpr std::array<uint16_t, 2> sources_of_2023{0x0100, 0x2000};
  const auto found = std::ranges::find_if(event.banks, [&](const RawBank& bank) {
    return bank.type == type && (bank.source == trigger_source || std::ranges::count(sources_of_2023, bank.source) > 0);
  });
  return found == event.banks.end() ? nullptr : &*found;
}

/// Gives one value after another, and throws at the end of the bytes.
class Cursor {
public:
  explicit Cursor(Bytes bytes) : bytes_(bytes) {}

  template <class T>
  T next() {
    offset_ += sizeof(T);
    return load<T>(bytes_, offset_ - sizeof(T));
  }

  void skip_to_word() { offset_ = round_up(offset_, word_bytes); }
  bool has_more() const { return offset_ < bytes_.size(); }

private:
  Bytes bytes_;
  size_t offset_ = 0;
};

void decode_decisions(const RawBank& bank, DecodedReports& reports) {
  if (bank.version != decision_reports_version) throw Error("it has the unknown version {}", bank.version);
  Cursor words(bank.payload);
  reports.encoding_key = words.next<uint32_t>();
  reports.tck = words.next<uint32_t>();
  words.next<uint32_t>();  // The task ID.
  while (words.has_more()) {
    const auto word = words.next<uint32_t>();
    const size_t place = reports.decisions.size() + 1;
    if (word >> 16 != place) throw Error("line {} has the decision ID {}", place, word >> 16);
    reports.decisions.push_back({word >> 16, (word & 1) != 0, word >> 4 & 15});
  }
}

void decode_routing(const RawBank& bank, DecodedReports& reports) {
  reports.routing_bits = load<uint32_t>(bank.payload, 0);
}

/// By their IDs. Those that the bank lacks are empty.
using BankParts = std::array<Bytes, 8>;
enum PartId : uint8_t { hit_part = 0, class_part = 1, link_part = 2, value_part = 4 };

BankParts split_into_parts(Bytes payload) {
  Cursor header(payload);
  const size_t words = header.next<uint32_t>();
  if (words * word_bytes != payload.size()) throw Error("it claims {} words, and has {} bytes", words, payload.size());
  const auto count_and_ids = header.next<uint32_t>();
  BankParts parts;
  size_t begin = selection_header_words;
  for (uint32_t place = 1; place <= (count_and_ids & 7); ++place) {
    const size_t end = header.next<uint32_t>();
    if (end < begin || end > words) throw Error("a part runs from word {} to {}, of {}", begin, end, words);
    parts.at(count_and_ids >> 3 * place & 7) = payload.subspan(begin * word_bytes, (end - begin) * word_bytes);
    begin = end;
  }
  return parts;
}

struct Object {
  uint16_t class_id = 0;
  bool links_to_hits = false;
  std::vector<uint16_t> links;
  std::vector<float> values;
  /// Among the decoded tracks or photons.
  uint32_t place = 0;

  bool is(ObjectClass object_class) const { return class_id == class_ids.at(object_class); }

  float value(size_t index) const {
    if (index >= values.size()) throw Error("an object of class {} has only {} values", class_id, values.size());
    return values[index];
  }
};

/// Reads a part's first word. The size in it only repeats the header's.
size_t read_count(Cursor& part) { return part.next<uint32_t>() & 0xFFFF; }

std::vector<Object> read_classes(Cursor part, size_t object_count) {
  std::vector<Object> objects;
  for (size_t classes = read_count(part); classes > 0; --classes) {
    const auto total = part.next<uint16_t>();
    if (total < objects.size()) throw Error("its running total of objects falls to {}", total);
    objects.resize(total, {.class_id = part.next<uint16_t>()});
  }
  if (objects.size() != object_count) throw Error("it has {} objects, and links for {}", objects.size(), object_count);
  return objects;
}

std::vector<Object> read_objects(const BankParts& parts) {
  Cursor links(parts[link_part]), values(parts[value_part]);
  std::vector<Object> objects = read_classes(Cursor(parts[class_part]), read_count(links));
  if (const size_t count = read_count(values); count != objects.size()) {
    throw Error("it has {} objects, and values for {}", objects.size(), count);
  }
  Cursor value_counts = values;
  for (Object& object : objects) {
    const auto count_and_kind = links.next<uint16_t>();
    object.links_to_hits = (count_and_kind & 1) != 0;
    for (int link = 0; link < count_and_kind / 2; ++link) object.links.push_back(links.next<uint16_t>());
    values.next<uint8_t>();
  }
  values.skip_to_word();
  for (Object& object : objects) {
    for (int left = value_counts.next<uint8_t>(); left > 0; --left) object.values.push_back(values.next<float>());
  }
  return objects;
}

Bytes hit_sequence(Bytes part, size_t index) {
  const auto half_word = [part](size_t place) -> size_t { return load<uint16_t>(part, place * sizeof(uint16_t)); };
  const size_t count = half_word(0);
  if (index >= count) throw Error("a track links to hit sequence {}, of {}", index, count);
  const size_t first_word = 1 + count / 2;
  const size_t begin = index == 0 ? first_word : half_word(index), end = half_word(index + 1);
  if (begin < first_word || end < begin) throw Error("a hit sequence runs from word {} to {}", begin, end);
  return slice(part, begin * word_bytes, (end - begin) * word_bytes);
}

DecodedReports::Track track_of(const Object& object, Bytes hits) {
  if (!object.links_to_hits || object.links.size() != 1) throw Error("a track does not link to one hit sequence");
  DecodedReports::Track track{.state = {.x = object.value(1),
                                        .y = object.value(2),
                                        .z = object.value(0),
                                        .tx = object.value(3),
                                        .ty = object.value(4)},
                              .q_over_p = object.value(5),
                              .chi2_per_dof = object.value(6),
                              .degrees_of_freedom = object.value(7)};
  for (Cursor ids(hit_sequence(hits, object.links[0])); ids.has_more();) {
    if (track.ids.size() == max_ids_on_track) throw Error("a track has over {} hits", max_ids_on_track);
    track.ids.push_back(ids.next<uint32_t>());
  }
  return track;
}

/// The objects that a line or a vertex links to.
std::vector<const Object*> linked_objects(const Object& object, const std::vector<Object>& objects) {
  std::vector<const Object*> linked;
  for (const uint16_t link : object.links) {
    if (object.links_to_hits) throw Error("an object of class {} links to hits", object.class_id);
    if (link >= objects.size()) throw Error("a link leads to object {}, of {}", link, objects.size());
    linked.push_back(&objects[link]);
  }
  return linked;
}

DecodedReports::Candidate candidate_of(const Object& top, const std::vector<Object>& objects) {
  DecodedReports::Candidate candidate;
  if (top.is(vertex_class)) {
    candidate.position = {top.value(0), top.value(1), top.value(2)};
    candidate.vertex_chi2 = top.value(3);
  }
  std::vector<const Object*> waiting{&top};
  for (size_t visited = 1; !waiting.empty(); ++visited) {
    const Object& object = *waiting.back();
    waiting.pop_back();
    if (object.is(track_class)) {
      candidate.tracks.push_back(object.place);
    } else if (object.is(cluster_class)) {
      candidate.photons.push_back(object.place);
    } else if (!object.is(vertex_class)) {
      throw Error("a candidate holds an object of class {}", object.class_id);
    } else if (visited + waiting.size() + object.links.size() > max_objects_in_candidate) {
      throw Error("a candidate is made of over {} objects", max_objects_in_candidate);
    } else {
      const std::vector<const Object*> daughters = linked_objects(object, objects);
      waiting.insert(waiting.end(), daughters.rbegin(), daughters.rend());
    }
  }
  return candidate;
}

uint32_t decision_id_of(const Object& line, const DecodedReports& reports) {
  const float value = line.value(0);
  const bool is_in_menu = value >= 1 && value <= static_cast<float>(reports.decisions.size());
  const auto id = static_cast<uint32_t>(is_in_menu ? value : 0);
  if (!is_in_menu || static_cast<float>(id) != value || !reports.decisions[id - 1].has_fired) {
    throw Error("it lists line {}, which did not fire", value);
  }
  return id;
}

void decode_selections(const RawBank& bank, DecodedReports& reports) {
  constexpr uint8_t version_of_2023 = 11;
  if (bank.version != selection_reports_version && bank.version != version_of_2023) {
    throw Error("it has the unknown version {}", bank.version);
  }
  const BankParts parts = split_into_parts(bank.payload);
  std::vector<Object> objects = read_objects(parts);
  for (Object& object : objects) {
    if (object.is(track_class)) {
      object.place = reports.tracks.size();
      reports.tracks.push_back(track_of(object, parts[hit_part]));
    } else if (object.is(cluster_class)) {
      object.place = reports.photons.size();
      reports.photons.push_back({object.value(0), {object.value(1), object.value(2), object.value(3)}});
    }
  }
  for (const Object& line : objects) {
    if (!line.is(line_class)) continue;
    const uint32_t id = decision_id_of(line, reports);
    for (const Object* top : linked_objects(line, objects)) {
      reports.candidates.emplace_back(candidate_of(*top, objects)).decision_id = id;
    }
  }
}

}  // namespace

std::optional<DecodedReports> decode_reports(const RawEvent& event) {
  DecodedReports reports;
  const auto read = [&](BankType type, std::string_view name, auto decode) {
    const RawBank* bank = first_stage_bank(event, type);
    try {
      if (bank != nullptr) decode(*bank, reports);
    } catch (const Error& cause) {
      throw Error("its bank of {} cannot be read: {}", name, cause.what());
    }
    return bank != nullptr;
  };
  if (!read(BankType::decision_reports, "decision reports", decode_decisions)) return std::nullopt;
  read(BankType::routing_bits, "routing bits", decode_routing);
  read(BankType::selection_reports, "selection reports", decode_selections);
  return reports;
}

}  // namespace blau
