#include "main/arrays/array_recorder.hpp"

#include <algorithm>

#include "checker/signal_decay.hpp"
#include "device/selection/decisions.hpp"
#include "host/event/bank_index.hpp"
#include "host/event/truth_banks.hpp"
#include "host/output/kept_record.hpp"
#include "main/arrays/candidate_columns.hpp"
#include "main/arrays/collections.hpp"

namespace blau {
namespace {

/// The checker warns of truth that is missing or damaged.
Truth truth_of(const RawEvent& event) {
  try {
    return decode_truth(unabridged(event)).value_or(Truth{});
  } catch (const Error&) {
    return {};
  }
}

class EventWriter {
public:
  EventWriter(const Trigger& trigger, const std::vector<std::string>& kept, bool has_truth)
      : selection_(trigger.configuration.selection_step()),
        probes_(compile_probes(trigger.configuration.menu)),
        added_bytes_(fixed_record_bytes(trigger.menu)),
        has_truth_(has_truth) {
    const Sequence& sequence = trigger.configuration.sequence;
    if (!sequence.uses(EventHeaders::info.name)) {
      throw Error("arrays need the events' numbers. Start the sequence {} with decode_odin.", sequence.name);
    }
    for (const std::string& name : kept) keep(name, sequence);
  }

  bool has_truth() const { return has_truth_; }

  std::vector<std::string> tables() const {
    std::vector<std::string> names{std::string(EventHeaders::info.name)};
    if (!probes_.empty() || !collections_.empty()) names = HostEvent::tables(selection_);
    for (const Collection* collection : collections_) names.emplace_back(collection->table);
    if (has_truth_) std::ranges::copy(checked_tables(), std::back_inserter(names));
    return names;
  }

  void write(Columns& columns, const Results& results, const BatchContents& batch, uint32_t index) const {
    const Truth truth = has_truth_ ? truth_of(batch.raw_events[index]) : Truth{};
    HostEvent event(results, index, selection_, has_truth_ ? &truth : nullptr);
    ++columns.events;
    const Odin odin = results.rows<EventHeaders>(index)[0].odin;
    columns.add("run", odin.run);
    columns.add("event", odin.event);
    columns.add("record_bytes", batch.detector_bytes[index] + added_bytes_);
    columns.add("is_reconstructed", event.view().status.stop == Stop::none);
    if (has_truth_) write_signal(columns, truth);
    if (keeps_decisions_) write_decisions(columns, fired_lines(results, index));
    for (const Collection* collection : collections_) collection->write(columns, std::string(collection->name), event);
    for (const CompiledProbe& probe : probes_) write_candidates(columns, probe, event);
  }

private:
  void keep(const std::string& name, const Sequence& sequence) {
    const auto require = [&](std::string_view table) {
      if (table.empty() || sequence.uses(table)) return;
      throw Error("the sequence {} makes no {}. Keep something else, or run another sequence.", sequence.name, name);
    };
    if (name == "decisions") {
      keeps_decisions_ = true;
      return require(Decisions::info.name);
    }
    const auto found = std::ranges::find(collections(), name, &Collection::name);
    if (found == collections().end()) throw Error("there is no collection '{}'.", name);
    require(found->table);
    has_truth_ |= found->table.empty();
    collections_.push_back(&*found);
  }

  static void write_signal(Columns& columns, const Truth& truth) {
    const std::optional<SignalDecay> signal = find_signal(truth);
    columns.add("has_signal", signal.has_value());
    columns.add("signal_is_reconstructible", signal && signal->is_reconstructible);
  }

  /// The numbers of the lines that fired.
  static void write_decisions(Columns& columns, std::vector<uint32_t> lines) {
    ListWriter(columns, "decisions", std::move(lines)).field("", std::identity{});
  }

  Step selection_;
  std::vector<CompiledProbe> probes_;
  std::vector<const Collection*> collections_;
  uint32_t added_bytes_;
  bool has_truth_, keeps_decisions_ = false;
};

}  // namespace

Recorder array_recorder(const Trigger& trigger, const std::vector<std::string>& kept, bool has_truth,
                        std::function<void(Columns)> deliver) {
  const auto writer = std::make_shared<const EventWriter>(trigger, kept, has_truth);
  const auto prepare = [writer, deliver = std::move(deliver)](const Results& results,
                                                              const BatchContents& batch) -> Recorder::Commit {
    auto columns = std::make_shared<Columns>();
    for (uint32_t event = results.begin(); event < results.end(); ++event)
      writer->write(*columns, results, batch, event);
    return [&deliver, columns] { deliver(std::move(*columns)); };
  };
  return {.tables = writer->tables(), .needs_raw_events = writer->has_truth(), .prepare = prepare};
}

}  // namespace blau
