#include "faults/bench.hpp"

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "device/downstream/downstream_tracks.hpp"
#include "device/ecal/showers.hpp"
#include "device/muon/muon_hits.hpp"
#include "device/selection/scalers.hpp"
#include "host/event/event_tracks.hpp"
#include "host/output/dump.hpp"
#include "host/output/kept_record.hpp"
#include "host/selection/variable_list.hpp"

namespace blau::test {
namespace {

constexpr std::string_view alarm_prefix = "NotFinite_";

std::vector<std::string> candidate_types_of(std::string_view owner) {
  if (owner == "track") return {"track", "downstream_track"};
  if (owner == "pair") return {"hadron_pair", "muon_pair", "lepton_pair", "v0", "downstream_v0"};
  return {std::string(owner)};
}

/// One for each number that a cut can ask of each type of candidate.
void add_alarm_lines(Menu& menu) {
  for (const CutVariable& variable : cut_variables()) {
    const bool takes_masses = variable.takes == VariableArguments::masses;
    if (variable.quantity.is_condition || (variable.takes != VariableArguments::none && !takes_masses)) continue;
    for (const std::string& type : candidate_types_of(variable.owner)) {
      menu.lines.push_back({fmt::format("{}{}_{}", alarm_prefix, type, variable.name), type,
                            not_finite(fmt::format("{}{}", variable.name, variable.arguments))});
    }
  }
}

template <class... Tables>
struct TableList {
  static std::vector<std::string> names() { return {std::string(Tables::info.name)...}; }
  static std::map<std::string_view, uint32_t> sizes(const Results& results, uint32_t event) {
    const bool is_stopped = results.status(event).stop != Stop::none;
    return {{Tables::info.name, is_stopped ? 0 : results.rows<Tables>(event).size()}...};
  }
};

using CountedTables = TableList<VeloHits, UtHits, SciFiHits, MuonHits, VeloTracks, UtTracks, LongTracks,
                                DownstreamTracks, PrimaryVertices, TrackPairs, DownstreamPairs, Photons>;

template <class TableType>
void add_to_hash(size_t& hash, const Results& results, uint32_t event, const auto& values_of) {
  const auto rows = results.rows<TableType>(event);
  for (uint32_t row = 0; row < rows.size(); ++row) {
    for (const float value : values_of(rows[row])) hash = hash_with(hash, bit_cast<uint32_t>(value));
  }
}

size_t hash_of_reconstruction(const Results& results, uint32_t event, const CompiledMenu& menu) {
  if (results.status(event).stop != Stop::none) return 0;
  std::string dump;
  append_dump(dump, results, event, menu.line_names);
  size_t hash = std::hash<std::string_view>()(std::string_view(dump).substr(dump.find("\"velo_tracks\"")));
  add_to_hash<Particles>(hash, results, event, [](const Particle& track) {
    return std::array{track.ip_chi2, track.ghost_probability, track.muon_probability, track.ecal.electron_probability};
  });
  add_to_hash<Photons>(hash, results, event, [](const EcalCluster& photon) { return std::array{photon.et}; });
  const auto of_pair = [](const TrackPair& pair) { return std::array{pair.vertex_chi2, pair.flight_chi2}; };
  add_to_hash<TrackPairs>(hash, results, event, of_pair);
  add_to_hash<DownstreamPairs>(hash, results, event, of_pair);
  return hash;
}

Decided describe(const Results& results, uint32_t event, const CompiledMenu& menu) {
  Decided decided{.rows = CountedTables::sizes(results, event),
                  .reconstruction = hash_of_reconstruction(results, event, menu)};
  for (const std::string_view error : results.errors(event)) decided.errors.emplace(error);
  for (const uint32_t line : fired_lines(results, event)) decided.lines.insert(menu.line_names[line]);
  for (const uint32_t word : encode_selection_reports(report_of(results, event))) {
    decided.reports = hash_with(decided.reports, word);
  }
  return decided;
}

void expect_no_alarm(const Decided& event, uint64_t position) {
  for (const std::string& line : event.lines) {
    EXPECT_FALSE(line.starts_with(alarm_prefix)) << line << " fired at position " << position;
  }
}

class ListedEvents : public EventSource {
public:
  explicit ListedEvents(std::span<const RawEvent> events) : events_(events) {}

  std::optional<RawEvent> next() override {
    if (given_ == events_.size()) return std::nullopt;
    return events_[given_++];
  }
  std::optional<double> progress() const override { return std::nullopt; }
  std::vector<std::string> damage() const override { return {}; }

private:
  std::span<const RawEvent> events_;
  size_t given_ = 0;
};

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Decided& event) {
  return stream << fmt::format("errors {}, lines {}, rows {}, hashes {:x} and {:x}", event.errors, event.lines,
                               event.rows, event.reconstruction, event.reports);
}

void expect_same(const DecidedRun& found, const DecidedRun& expected) {
  const RunCounts &counts = found.outcome.all, &expected_counts = expected.outcome.all;
  EXPECT_EQ(counts.errors, expected_counts.errors);
  EXPECT_EQ(counts.counters, expected_counts.counters);
  for (const auto& [name, histogram] : expected_counts.histograms) {
    EXPECT_TRUE(counts.histograms.at(name).cells == histogram.cells) << name;
  }
  ASSERT_EQ(found.events.size(), expected.events.size());
  for (size_t position = 0; position < found.events.size(); ++position) {
    ASSERT_EQ(found.events[position], expected.events[position]) << "at position " << position;
  }
}

std::string not_finite(const std::string& value) { return fmt::format("not ({0} - {0} == 0)", value); }

Bench::Bench(const std::shared_ptr<const Geometry>& geometry, const std::vector<Line>& more_lines)
    : configuration(shipped_configuration("hlt1_pp_default")) {
  for (Line& line : configuration.menu.lines) line.prescale = line.postscale = 1;
  std::ranges::copy(more_lines, std::back_inserter(configuration.menu.lines));
  add_alarm_lines(configuration.menu);
  configuration.add_reports();
  configuration.add_monitoring();
  menu = compile_menu(configuration.menu);
  conditions = make_conditions(geometry, configuration.sequence);
  conditions.add(menu.program);
}

RunOutcome Bench::run(EventSource& source, const Shape& shape, const std::function<void(Decided)>& visit) const {
  EngineSettings settings{shape.events_per_batch, shape.pool_bytes};
  for (const std::vector<std::string>& tables : {CountedTables::names(), dumped_tables(), report_tables()}) {
    std::ranges::copy(tables, std::back_inserter(settings.kept));
  }
  const auto engine = std::make_unique<Engine>(shape.is_on_gpu ? make_cuda_backend(0) : make_cpu_backend(),
                                               configuration.sequence, conditions, settings);
  uint64_t position = 0;
  const auto prepare = [&](const Results& results, const BatchContents& /*batch*/) -> Recorder::Commit {
    std::vector<Decided> events;
    for (uint32_t event = results.begin(); event < results.end(); ++event) {
      events.push_back(describe(results, event, menu));
    }
    return [&, events = std::move(events)]() mutable {
      for (Decided& event : events) {
        expect_no_alarm(event, position++);
        visit(std::move(event));
      }
    };
  };
  return Pipeline({&engine, 1}, shape.streams, shape.streams + 2)
      .run(source, {.menu = &menu, .recorders = {{.prepare = prepare}}});
}

DecidedRun Bench::decide(EventSource& source, const Shape& shape) const {
  DecidedRun decided;
  decided.outcome = run(source, shape, [&](Decided event) { decided.events.push_back(std::move(event)); });
  return decided;
}

DecidedRun Bench::decide(const std::vector<RawEvent>& events, const Shape& shape) const {
  ListedEvents source(events);
  return decide(source, shape);
}

}  // namespace blau::test
