#include "host/output/dump.hpp"

#include <fmt/format.h>

#include "device/ecal/showers.hpp"
#include "device/event/event_header.hpp"
#include "device/selection/decisions.hpp"
#include "host/event/event_tracks.hpp"
#include "host/selection/compiled_menu.hpp"

namespace blau {
namespace {

constexpr int format_version = 1;

class EventWriter {
public:
  EventWriter(std::string& text, const Results& results, uint32_t event)
      : text_(text), results_(results), event_(event), ids_(track_ids(results, event)) {}

  void write(const std::vector<std::string>& line_names) {
    std::vector<std::string_view> fired;
    for (const uint32_t line : fired_lines(results_, event_)) fired.emplace_back(line_names[line]);
    const Odin odin = find<EventHeaders>(0).odin;
    text_ += fmt::format(R"({{"run": {}, "event": {})", odin.run, odin.event);
    write_names("errors", results_.errors(event_));
    write_names("lines", fired);
    write_collection<VeloTracks>();
    write_collection<UtTracks>();
    write_collection<LongTracks>();
    write_collection<DownstreamTracks>();
    write_collection<PrimaryVertices>();
    text_ += fmt::format(", \"version\": {}}}\n", format_version);
  }

private:
  /// Zeros if the sequence does not make the table.
  template <class TableType>
  typename TableType::Row find(uint32_t index) const {
    const auto rows = results_.rows<TableType>(event_);
    return index < rows.size() ? rows[index] : typename TableType::Row{};
  }

  /// The names of faults and lines have no characters that JSON escapes.
  void write_names(std::string_view key, const std::vector<std::string_view>& names) {
    const std::string_view quote = names.empty() ? "" : "\"";
    text_ += fmt::format(R"(, "{}": [{}{}{}])", key, quote, fmt::join(names, R"(", ")"), quote);
  }

  template <class TableType>
  void write_collection() {
    if (!results_.has<TableType>()) return;
    const auto rows = results_.rows<TableType>(event_);
    const uint32_t size = results_.status(event_).stop == Stop::none ? rows.size() : 0;
    text_ += fmt::format(R"(, "{}": [)", TableType::info.name);
    for (uint32_t index = 0; index < size; ++index) {
      text_ += index == 0 ? "{" : ", {";
      write_row(rows[index], index);
      text_ += '}';
    }
    text_ += ']';
  }

  void write_ids(const auto& track) {
    text_ += R"("ids": [)";
    std::string_view separator;
    ids_.for_each(track, [&](uint32_t id) {
      const fmt::format_int digits(id);
      text_.append(std::exchange(separator, ", ")).append(digits.data(), digits.size());
    });
    text_ += ']';
  }

  /// JSON has no NaN or infinity, and many readers take "-0" for the integer 0.
  static std::string number(float value) {
    if (!std::isfinite(value)) return "null";
    const std::string digits = fmt::to_string(value);
    return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
  }

  void write_row(const VeloTrack& track, uint32_t /*index*/) { write_ids(track); }

  void write_row(const UtTrack& track, uint32_t /*index*/) {
    write_ids(track);
    text_ += R"(, "q_over_p": )" + number(track.q_over_p);
  }

  void write_row(const LongTrack& track, uint32_t index) {
    const bool is_fitted = results_.has<Particles>();
    const TrackState state = is_fitted ? find<Particles>(index).state : find<VeloBeamStates>(track.velo_track).state;
    const float q_over_p = is_fitted ? find<Particles>(index).q_over_p : track.q_over_p;
    write_ids(track);
    text_ +=
        fmt::format(R"(, "q_over_p": {}, "tx": {}, "ty": {})", number(q_over_p), number(state.tx), number(state.ty));
    if (results_.has<MuonTags>()) text_ += fmt::format(R"(, "is_muon": {})", find<MuonTags>(index) != 0);
    if (results_.has<EcalMatches>()) {
      text_ += fmt::format(R"(, "is_electron": {})", find<EcalMatches>(index).is_electron != 0);
    }
  }

  void write_row(const DownstreamTrack& track, uint32_t /*index*/) {
    write_ids(track);
    text_ += R"(, "q_over_p": )" + number(track.q_over_p);
  }

  void write_row(const PrimaryVertex& vertex, uint32_t /*index*/) {
    const Vector3& point = vertex.position;
    text_ += fmt::format(R"("x": {}, "y": {}, "z": {})", number(point.x), number(point.y), number(point.z));
  }

  std::string& text_;
  const Results& results_;
  uint32_t event_;
  TrackIds ids_;
};

}  // namespace

std::vector<std::string> dumped_tables() {
  std::vector<std::string> tables = track_id_tables();
  for (const TableInfo& table :
       {EventHeaders::info, Decisions::info, VeloBeamStates::info, UtTracks::info, LongTracks::info, MuonTags::info,
        EcalMatches::info, Particles::info, PrimaryVertices::info, DownstreamTracks::info}) {
    tables.emplace_back(table.name);
  }
  return tables;
}

void append_dump(std::string& text, const Results& results, uint32_t event,
                 const std::vector<std::string>& line_names) {
  EventWriter(text, results, event).write(line_names);
}

}  // namespace blau
