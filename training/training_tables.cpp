// Runs a sequence on simulated events, and writes the tables of some networks for scripts/train:
//
//     training_tables GEOMETRY SEQUENCE FILE.mdf EVENTS OUTPUT_FOLDER NETWORK...
//
// An empty GEOMETRY is the nominal one. NETWORK.floats has the rows, as 32-bit floats: the event's position in the
// file, the inputs and the labels. NETWORK.json describes them.

#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <list>

#include "checker/from_results.hpp"
#include "configuration/configuration.hpp"
#include "device/event/event_header.hpp"
#include "device/selection/menu_program.hpp"
#include "host/conditions/make_conditions.hpp"
#include "host/event/bank_packer.hpp"
#include "host/event/truth_banks.hpp"
#include "host/network/network_file.hpp"
#include "input/open_events.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/simulation_bank.hpp"
#include "stream/engine.hpp"
#include "stream/error.hpp"
#include "training/training_table.hpp"

namespace blau {
namespace {

std::map<std::string, TrainingTable>& known_tables() {
  static std::map<std::string, TrainingTable> tables;
  return tables;
}

const TrainingTable& table_named(const std::string& name) {
  if (known_tables().contains(name)) return known_tables().at(name);
  std::vector<std::string> known;
  for (const auto& entry : known_tables()) known.push_back(entry.first);
  throw Error("there is no table '{}' in training/. {}", name, suggest(name, known));
}

/// After a kernel's inputs have changed, the networks before it can then still be trained.
Conditions stand_ins_for_outdated_networks() {
  Conditions conditions;
  for (const auto& [name, table] : known_tables()) {
    if (table.widths.empty()) continue;
    std::vector<const char*> inputs;
    for (const std::string& input : table.inputs) inputs.push_back(input.c_str());
    try {
      shipped_network(name, inputs, table.widths, table.activation);
    } catch (const Error&) {
      fmt::print(stderr, "note: {} is yet to be trained, and has weights of 0 here.\n", name);
      table.add_untrained(conditions);
    }
  }
  return conditions;
}

/// What the weights record of the events that they were made from.
struct Source {
  uint64_t events = 0, seed = 0, geometry_hash = 0;
};

class TableWriter {
public:
  TableWriter(const TrainingTable& table, const std::filesystem::path& folder)
      : table_(table), stem_(folder / table.name), floats_(stem_ + ".floats", std::ios::binary) {
    floats_.exceptions(std::ios::failbit | std::ios::badbit);
  }

  void add(const TrainingEvent& event, float position) {
    TrainingRows rows;
    table_.fill(event, rows);
    const size_t columns = table_.inputs.size() + table_.labels.size();
    if (rows.values.size() != rows.count * columns) {
      throw Error("the rows of '{}' do not fit its {} inputs and labels. Mend its source.", table_.name, columns);
    }
    for (size_t row = 0; row < rows.count; ++row) {
      write({&position, 1});
      write(std::span(rows.values).subspan(row * columns, columns));
    }
  }

  void finish(const Source& source) {
    floats_.close();
    std::ofstream(stem_ + ".json") << fmt::format(
        R"({{"inputs": {}, "labels": {}, "widths": {}, "activation": "{}", "events": {}, "seed": {}, "geometry": "{:016x}"}})",
        table_.inputs, table_.labels, table_.widths, table_.activation == Activation::relu ? "relu" : "sort_pairs",
        source.events, source.seed, source.geometry_hash);
  }

private:
  void write(std::span<const float> values) {
    floats_.write(reinterpret_cast<const char*>(values.data()), std::ssize(std::as_bytes(values)));
  }

  const TrainingTable& table_;
  std::string stem_;
  std::ofstream floats_;
};

/// The lines call the networks that are yet to be trained.
Sequence without_selection(Sequence sequence) {
  const auto selects = [](const Step& step) {
    return std::ranges::count(step.algorithm->ports, MenuProgram::name, &Port::name) > 0;
  };
  sequence.steps.erase(std::ranges::find_if(sequence.steps, selects), sequence.steps.end());
  return sequence;
}

EngineSettings keeping_every_table(const Sequence& sequence) {
  EngineSettings settings;
  for (const Step& step : sequence.steps) {
    for (const Port& port : step.algorithm->ports) {
      if (port.writes()) settings.kept.emplace_back(step.table_for(port));
    }
  }
  return settings;
}

Source fill_tables(const Sequence& sequence, const Conditions& conditions, const std::string& file, uint64_t max_events,
                   std::list<TableWriter>& writers) {
  const Engine engine(make_cpu_backend(), sequence, conditions, keeping_every_table(sequence));
  Stream stream = engine.make_stream();
  Batch batch = engine.make_batch();
  BankPacker packer(batch.inputs());
  const auto events = open_events({file});
  Source source;
  for (std::optional<RawEvent> raw; source.events < max_events && (raw = events->next()); ++source.events) {
    const std::optional<uint64_t> hash = simulated_geometry_hash(*raw);
    if (!hash) throw Error("{} is not from 'blau simulate'. Other events are for checking, not for training.", file);
    source.geometry_hash = *hash;
    const Truth truth = decode_truth(*raw).value();
    batch.clear();
    packer.add(*raw, batch);
    stream.process(batch, [&](const Results& results) {
      const uint32_t index = results.begin();
      if (results.status(index).stop != Stop::none) return;
      source.seed = results.rows<EventHeaders>(index)[0].odin.run;
      const auto tracks = reconstruction_of(results, index).long_tracks.value();
      const TrainingEvent event{results, index, conditions, truth, particles_of(tracks, truth)};
      for (TableWriter& writer : writers) writer.add(event, static_cast<float>(source.events));
    });
  }
  if (events->damaged_parts() > 0) throw Error("{} is damaged. Simulate it again.", file);
  return source;
}

void write_tables(const std::vector<std::string>& arguments) {
  if (arguments.size() < 6) throw Error("Usage: training_tables GEOMETRY SEQUENCE FILE.mdf EVENTS FOLDER NETWORK...");
  const std::string& folder = arguments[0];
  const auto geometry = parse_geometry(folder.empty() ? nominal_geometry_files() : read_geometry_files(folder), folder);
  Conditions untrained = stand_ins_for_outdated_networks();
  std::list<TableWriter> writers;
  for (const std::string& name : std::span(arguments).subspan(5)) {
    // So that new weights do not depend on the old.
    table_named(name).add_untrained(untrained);
    writers.emplace_back(table_named(name), arguments[4]);
  }
  const Sequence sequence = without_selection(load_configuration(arguments[1]).sequence);
  const Source source = fill_tables(sequence, make_conditions(geometry, sequence, untrained), arguments[2],
                                    std::stoull(arguments[3]), writers);
  for (TableWriter& writer : writers) writer.finish(source);
}

}  // namespace

bool add_table(TrainingTable table) {
  const std::string name = table.name;
  return known_tables().emplace(name, std::move(table)).second;
}

}  // namespace blau

int main(int argc, char** argv) {
  try {
    blau::write_tables({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 2;
  }
}
