#include "host/output/report_banks.hpp"

#include <cstring>
#include <map>

#include "device/selection/kinematics.hpp"
#include "host/output/report_layout.hpp"

namespace blau {
namespace {

using Words = std::vector<uint32_t>;

constexpr uint32_t decision_id(uint32_t line) { return line + 1; }

struct Reference {
  ObjectClass object_class;
  uint32_t index;
};

struct Object {
  std::vector<float> values;
  std::vector<Reference> links;
  std::span<const uint32_t> ids;
};

/// The lines, vertices, tracks and clusters of a report, each listed once.
class Objects {
public:
  explicit Objects(const EventReport& report) : unread_ids_(report.ids) {
    auto candidate = report.candidates.begin();
    for (const ReportedLine& line : report.lines) {
      Object object{{static_cast<float>(decision_id(line.line))}};
      for (uint32_t count = 0; count < line.reported; ++count) object.links.push_back(add(*candidate++));
      by_class_[line_class].push_back(std::move(object));
    }
  }

  const std::vector<Object>& of(uint32_t object_class) const { return by_class_.at(object_class); }

  /// The number of objects in the classes before this one.
  uint16_t before(uint32_t object_class) const {
    size_t count = 0;
    for (uint32_t earlier = 0; earlier < object_class; ++earlier) count += of(earlier).size();
    return static_cast<uint16_t>(count);
  }

  uint16_t size() const { return before(class_count); }

private:
  Reference add_once(ObjectClass object_class, const Words& key, Object object) {
    std::vector<Object>& list = by_class_.at(object_class);
    const auto [entry, is_new] = known_.at(object_class).emplace(key, list.size());
    if (is_new) list.push_back(std::move(object));
    return {object_class, entry->second};
  }

  Reference add(const ReportedTrack& track) {
    const TrackState& state = track.state;
    if (track.photon_energy > 0)
      return add_once(cluster_class, {track.key}, {{track.photon_energy, state.x, state.y, state.z}});
    const auto freedom = static_cast<float>(track.degrees_of_freedom);
    const auto ids = unread_ids_.first(track.id_count);
    unread_ids_ = unread_ids_.subspan(track.id_count);
    return add_once(track_class, {track.key},
                    {.values = {state.z, state.x, state.y, state.tx, state.ty, track.q_over_p,
                                kinematics::ratio(track.chi2, freedom), freedom},
                     .ids = ids});
  }

  Reference add(const ReportedCandidate& candidate) {
    if (candidate.track_count == 1) return add(candidate.tracks[0]);
    const Vector3& position = candidate.position;
    Object vertex{{position.x, position.y, position.z, candidate.vertex_chi2}};
    // The same tracks can be combined in different ways, which give different vertices.
    Words key{bit_cast<uint32_t>(position.z)};
    for (const ReportedTrack& track : std::span(candidate.tracks).first(candidate.track_count)) {
      vertex.links.push_back(add(track));
      key.push_back(track.key);
    }
    return add_once(vertex_class, key, std::move(vertex));
  }

  std::span<const uint32_t> unread_ids_;
  std::array<std::vector<Object>, class_count> by_class_;
  std::array<std::map<Words, uint32_t>, class_count> known_;
};

/// Appends the values, and zeros up to a whole word.
template <class T>
void append_packed(Words& words, const std::vector<T>& values) {
  if (values.empty()) return;
  const size_t begin = words.size();
  words.resize(begin + (values.size() * sizeof(T) + 3) / 4);
  std::memcpy(&words[begin], values.data(), values.size() * sizeof(T));
}

/// A part that starts with a count and its own size, and is filled up to `least_size` with zeros.
template <class... T>
Words counted_part(uint32_t count, size_t least_size, const std::vector<T>&... contents) {
  Words words(1);
  (append_packed(words, contents), ...);
  words.resize(std::max(words.size(), least_size));
  words[0] = count | words.size() << 16;
  return words;
}

Words class_part(const Objects& objects) {
  Words classes;
  for (uint32_t each = 0; each < class_count; ++each) {
    if (!objects.of(each).empty()) classes.push_back(objects.before(each + 1) | class_ids.at(each) << 16);
  }
  return counted_part(classes.size(), 0, classes);
}

Words link_part(const Objects& objects) {
  constexpr uint16_t one_hit_sequence = 3;
  std::vector<uint16_t> links;
  for (const ObjectClass each : {line_class, vertex_class}) {
    for (const Object& object : objects.of(each)) {
      links.push_back(2 * object.links.size());
      for (const Reference& link : object.links) links.push_back(objects.before(link.object_class) + link.index);
    }
  }
  for (size_t track = 0; track < objects.of(track_class).size(); ++track) {
    links.insert(links.end(), {one_hit_sequence, static_cast<uint16_t>(track)});
  }
  links.resize(links.size() + objects.of(cluster_class).size(), 0);
  return counted_part(objects.size(), 0, links);
}

Words extra_part(const Objects& objects) { return counted_part(objects.size(), 2 + objects.size() / 4); }

Words value_part(const Objects& objects) {
  std::vector<uint8_t> counts;
  std::vector<float> values;
  for (uint32_t each = 0; each < class_count; ++each) {
    for (const Object& object : objects.of(each)) {
      counts.push_back(object.values.size());
      values.insert(values.end(), object.values.begin(), object.values.end());
    }
  }
  return counted_part(objects.size(), 2 + objects.size() / 4 + values.size(), counts, values);
}

Words hit_part(const Objects& objects) {
  const std::vector<Object>& tracks = objects.of(track_class);
  std::vector<uint16_t> count_and_ends{static_cast<uint16_t>(tracks.size())};
  Words ids;
  for (const Object& track : tracks) {
    ids.insert(ids.end(), track.ids.begin(), track.ids.end());
    count_and_ends.push_back(1 + tracks.size() / 2 + ids.size());
  }
  Words words;
  append_packed(words, count_and_ends);
  append_packed(words, ids);
  return words;
}

}  // namespace

Words encode_decision_reports(const CompiledMenu& menu, const EventReport& report) {
  constexpr uint32_t task_id = 1;
  constexpr uint32_t execution_stage = 1;
  constexpr uint32_t most_candidates = 15;
  Words words{menu.encoding_key, menu.tck, task_id};
  const size_t first_line = words.size();
  for (uint32_t line = 0; line < menu.line_names.size(); ++line) {
    words.push_back(decision_id(line) << 16 | execution_stage << 8);
  }
  for (const ReportedLine& line : report.lines) {
    words.at(first_line + line.line) |= min(line.passed, most_candidates) << 4 | 1;
  }
  return words;
}

Words encode_selection_reports(const EventReport& report) {
  constexpr uint32_t parts_and_their_ids = 5 | 1 << 3 | 2 << 6 | 3 << 9 | 4 << 12 | 0 << 15;
  const Objects objects(report);
  Words words(selection_header_words);
  size_t next_end = 2;
  for (const auto part : {class_part, link_part, extra_part, value_part, hit_part}) {
    append_packed(words, part(objects));
    words[next_end++] = words.size();
  }
  words[0] = words.size();
  words[1] = parts_and_their_ids;
  return words;
}

}  // namespace blau
