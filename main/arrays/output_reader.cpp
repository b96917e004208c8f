#include "main/arrays/output_reader.hpp"

#include <algorithm>
#include <utility>

#include "host/event/odin_bank.hpp"
#include "host/output/report_decoder.hpp"
#include "input/damage.hpp"
#include "input/input_names.hpp"
#include "input/open_events.hpp"
#include "main/run/archive.hpp"

namespace blau {
namespace {

namespace fs = std::filesystem;
using Reports = DecodedReports;

/// Few enough that a request to stop is seen at once.
constexpr uint64_t records_between_deliveries = 64;

void write_fired_lines(Columns& columns, std::vector<Reports::Decision> decisions) {
  std::erase_if(decisions, [](const Reports::Decision& decision) { return !decision.has_fired; });
  const ListWriter fired(columns, "decisions", std::move(decisions));
  fired.field("line", [](const Reports::Decision& decision) { return decision.id - 1; });
  fired.field("candidate_count", &Reports::Decision::candidate_count);
}

/// Signed, as the indices of a run's arrays are.
std::vector<int32_t> as_indices(const std::vector<uint32_t>& places) { return {places.begin(), places.end()}; }

void write_candidates(Columns& columns, std::vector<Reports::Candidate> rows) {
  const ListWriter candidates(columns, "candidates", std::move(rows));
  candidates.field("line", [](const Reports::Candidate& candidate) { return candidate.decision_id - 1; });
  candidates.field("x", [](const Reports::Candidate& candidate) { return candidate.position.x; });
  candidates.field("y", [](const Reports::Candidate& candidate) { return candidate.position.y; });
  candidates.field("z", [](const Reports::Candidate& candidate) { return candidate.position.z; });
  candidates.field("vertex_chi2", &Reports::Candidate::vertex_chi2);
  candidates.list_field("tracks", [](const Reports::Candidate& candidate) { return as_indices(candidate.tracks); });
  candidates.list_field("photons", [](const Reports::Candidate& candidate) { return as_indices(candidate.photons); });
}

void write_tracks(Columns& columns, std::vector<Reports::Track> rows) {
  const ListWriter tracks(columns, "tracks", std::move(rows));
  tracks.list_field("ids", &Reports::Track::ids);
  tracks.field("x", [](const Reports::Track& track) { return track.state.x; });
  tracks.field("y", [](const Reports::Track& track) { return track.state.y; });
  tracks.field("z", [](const Reports::Track& track) { return track.state.z; });
  tracks.field("tx", [](const Reports::Track& track) { return track.state.tx; });
  tracks.field("ty", [](const Reports::Track& track) { return track.state.ty; });
  tracks.field("q_over_p", &Reports::Track::q_over_p);
  tracks.field("chi2_per_dof", &Reports::Track::chi2_per_dof);
  tracks.field("degrees_of_freedom", &Reports::Track::degrees_of_freedom);
}

void write_photons(Columns& columns, std::vector<Reports::Photon> rows) {
  const ListWriter photons(columns, "photons", std::move(rows));
  photons.field("energy", &Reports::Photon::energy);
  photons.field("x", [](const Reports::Photon& photon) { return photon.position.x; });
  photons.field("y", [](const Reports::Photon& photon) { return photon.position.y; });
  photons.field("z", [](const Reports::Photon& photon) { return photon.position.z; });
}

void write_event(Columns& columns, const Odin& odin, Reports reports) {
  ++columns.events;
  columns.add("run", odin.run);
  columns.add("event", odin.event);
  columns.add("tck", reports.tck);
  columns.add("encoding_key", reports.encoding_key);
  columns.add("routing_bits", reports.routing_bits);
  write_fired_lines(columns, std::move(reports.decisions));
  write_candidates(columns, std::move(reports.candidates));
  write_tracks(columns, std::move(reports.tracks));
  write_photons(columns, std::move(reports.photons));
}

/// So that even a file without events gives an array with all the fields.
Columns without_events() {
  Columns columns;
  write_event(columns, {}, {});
  for (Columns::Column& column : columns.all()) std::visit([](auto& values) { values.clear(); }, column.values);
  columns.events = 0;
  return columns;
}

class OutputReader {
public:
  OutputReader(const OutputRequest& request, Observer& observer, const std::function<void(Columns)>& deliver)
      : request_(request), observer_(observer), deliver_(deliver) {}

  void read_all() {
    // A wrong name is refused before any file is read.
    for (const std::string& name : request_.inputs) {
      if (!observer_.carry_on({})) return;
      for (fs::path& path : resolve_input(name)) paths_.push_back(std::move(path));
    }
    deliver_(without_events());
    for (size_t file = 0; file < paths_.size(); ++file) {
      if (!read_file(file)) return;
    }
    if (damaged_parts_ <= DamageLog::max_messages) return;
    observer_.warn(fmt::format("{} more parts are damaged.", damaged_parts_ - DamageLog::max_messages));
  }

private:
  /// False if it was asked to stop.
  bool read_file(size_t file) {
    const std::unique_ptr<EventReader> reader = open_reader(paths_[file]);
    for (uint64_t record = 1;; ++record) {
      const bool has_more = read_record(*reader, paths_[file], record == 1);
      if (has_more && record % records_between_deliveries != 0) continue;
      events_ += columns_.events;
      deliver_(std::exchange(columns_, {}));
      const double share = (static_cast<double>(file) + reader->progress()) / static_cast<double>(paths_.size());
      if (!observer_.carry_on({.events = events_, .share = share})) return false;
      if (!has_more) return true;
    }
  }

  /// False at the file's end.
  bool read_record(EventReader& reader, const fs::path& path, bool is_first) {
    std::optional<RawEvent> event;
    try {
      event = reader.next();
    } catch (const Error& damage) {
      warn(damage.what());
      return true;
    }
    if (event) add(*event, path, is_first);
    return event.has_value();
  }

  void add(const RawEvent& event, const fs::path& path, bool is_first) {
    const Odin odin = find_odin(event).value_or(Odin{});
    const auto skip = [&](std::string_view cause) {
      warn(fmt::format("{}: event {}:{} is skipped, because {}. Run the trigger on that event again to recover it.",
                       path.string(), odin.run, odin.event, cause));
    };
    std::optional<Reports> reports;
    try {
      reports = decode_reports(event);
    } catch (const Error& cause) {
      return skip(cause.what());
    }
    if (!reports && is_first) {
      throw Error(
          "{} is not a trigger's output: its first event has no decision reports. Name a file from output_file.",
          path.string());
    }
    if (!reports) return skip("it has no decision reports");
    check_keys(*reports, path);
    if (reports->decisions.size() != request_.line_count) {
      const std::string cause = fmt::format("it has decisions of {} lines, and {} has {}", reports->decisions.size(),
                                            request_.source_of_names, request_.line_count);
      // With the right keys it can only be damage.
      if (!request_.keys.empty() || !is_first) return skip(cause);
      throw Error("{}: {}. Give the table that was written with it.", path.string(), cause);
    }
    write_event(columns_, odin, std::move(*reports));
  }

  void check_keys(const Reports& reports, const fs::path& path) {
    if (std::ranges::count(request_.keys, ReportKeys{reports.tck, reports.encoding_key}) > 0) return;
    if (!request_.keys.empty()) {
      throw Error(
          "{0} was written with another configuration: its TCK and encoding key are {1:08x} {2:08x}, and those of {3} "
          "are {4:08x} {5:08x}. Give the configuration that wrote it, or else its table of names, {0}.lines.json.",
          path.string(), reports.tck, reports.encoding_key, request_.source_of_names, request_.keys.front().tck,
          request_.keys.front().encoding_key);
    }
    if (!first_encoding_key_) first_encoding_key_ = reports.encoding_key;
    if (reports.encoding_key != *first_encoding_key_) {
      throw Error(
          "{} has the encoding key {:08x}, and earlier events have {:08x}, so one table cannot name the lines of both. "
          "Read them apart.",
          path.string(), reports.encoding_key, *first_encoding_key_);
    }
  }

  void warn(std::string_view damage) {
    if (++damaged_parts_ <= DamageLog::max_messages) observer_.warn(damage);
  }

  const OutputRequest& request_;
  Observer& observer_;
  const std::function<void(Columns)>& deliver_;
  std::vector<fs::path> paths_;
  Columns columns_;
  std::optional<uint32_t> first_encoding_key_;
  uint64_t events_ = 0, damaged_parts_ = 0;
};

/// Damage is left for the reader to tell of.
std::optional<ProvenanceBank> first_provenance(const fs::path& path) {
  try {
    return decode_provenance(open_events({path})->next().value_or(RawEvent{}));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<std::pair<std::string, uint64_t>> archived_configurations(const std::string& name) {
  std::vector<std::pair<std::string, uint64_t>> found;
  for (const fs::path& path : resolve_input(name)) {
    if (fs::is_fifo(path)) continue;
    const Archive archive = Archive::beside(path);
    const std::optional<ProvenanceBank> bank = first_provenance(path);
    if (bank && archive.has_configuration(bank->provenance.configuration)) {
      found.emplace_back(archive.folder(), bank->provenance.configuration);
    }
  }
  return found;
}

void read_output(const OutputRequest& request, Observer& observer, const std::function<void(Columns)>& deliver) {
  OutputReader(request, observer, deliver).read_all();
}

}  // namespace blau
