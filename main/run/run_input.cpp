#include "main/run/run_input.hpp"

#include <algorithm>

#include "device/event/raw_banks.hpp"
#include "host/event/bank_index.hpp"
#include "host/event/odin_bank.hpp"
#include "input/input_names.hpp"
#include "main/run/geometry_match.hpp"
#include "main/run/parallel_simulation.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

/// Enough to judge the input's length by.
constexpr size_t events_looked_at = 100;
/// Simulated events are all made first, so that the throughput is the trigger's and not the simulation's.
constexpr uint64_t default_simulated_events = 500, most_simulated_events = 10000;

class StoredEvents : public EventSource {
public:
  explicit StoredEvents(std::span<const RawEvent> events) : events_(events) {}

  std::optional<RawEvent> next() override {
    if (given_ == events_.size()) return std::nullopt;
    return events_[given_++];
  }
  std::optional<double> progress() const override { return static_cast<double>(given_) / events_.size(); }
  std::vector<std::string> damage() const override { return {}; }

private:
  std::span<const RawEvent> events_;
  size_t given_ = 0;
};

}  // namespace

RunInput::RunInput(const RunRequest& request, const Sequence& sequence, Observer& observer) : request_(request) {
  for (const EventNumber& number : request.chosen_events) chosen_[number] = false;

  const auto reads = [&](const TableInfo& table) { return sequence.uses(table.name); };
  if (reads(RawOdin::info)) detectors_.push_back({"ODIN", {BankType::odin}});
  if (reads(RawVeloPixels::info)) {
    detectors_.push_back({"VELO", {BankType::velo_clusters, BankType::velo_pixels, BankType::old_velo_pixels}});
  } else if (reads(RawVeloClusters::info)) {
    detectors_.push_back({"VELO cluster", {BankType::velo_clusters}});
  }
  if (reads(RawUt::info)) detectors_.push_back({"UT", {BankType::ut}});
  if (reads(RawSciFi::info)) detectors_.push_back({"SciFi", {BankType::scifi}});
  if (reads(RawEcal::info)) detectors_.push_back({"ECAL", {BankType::ecal_packed, BankType::calorimeter}});
  if (reads(RawMuon::info)) detectors_.push_back({"muon", {BankType::muon, BankType::muon_error}});

  geometry_files_ =
      request.geometry.empty() ? nominal_geometry_for(request.inputs) : read_geometry_files(request.geometry);
  geometry_ = parse_geometry(geometry_files_, request.geometry);
  request.inputs.empty() ? simulate(observer) : open_files(sequence);
  look_ahead();
}

void RunInput::open_files(const Sequence& sequence) {
  std::unique_ptr<FileEvents> files = open_events(request_.inputs, BankLists::abridged);
  files_ = files.get();
  source_ = std::move(files);
  std::vector<std::filesystem::path> paths;
  for (const std::string& name : request_.inputs) {
    for (const std::filesystem::path& path : resolve_input(name)) paths.push_back(path);
  }
  bool has_truth = false;
  for (const std::filesystem::path& path : paths) {
    const std::unique_ptr<FileEvents> file = open_events({path});
    const std::optional<RawEvent> event = file->next();
    if (!event && file->damaged_parts() == 0) empty_files_.push_back(path);
    if (!event) continue;
    if (!request_.any_geometry) {
      if (request_.geometry.empty()) check_is_nominal(*event, *geometry_, path);
      check_geometry_hash(*event, *geometry_, path);
    }
    check_bank_versions(*event, *geometry_, sequence, path);
    has_truth = has_truth || census_of(*event).has(BankType::true_particles);
  }
  if (request_.checks && !has_truth && source_->next()) {
    throw Error("the input has no Monte Carlo truth to check against. Use 'blau run', or events from 'blau simulate'.");
  }
}

void RunInput::simulate(Observer& observer) {
  const uint64_t events = request_.events == 0 ? default_simulated_events : request_.events;
  if (events > most_simulated_events) {
    throw Error("at most {} events are simulated in memory. Write more to a file with 'blau simulate', and name it.",
                most_simulated_events);
  }
  observer.note(
      fmt::format("No input was named, so these are {} minimum-bias events of Blau's own simulation.", events));
  simulate_on_all_cores(Simulation(*geometry_, {.events = events}), observer,
                        [&](RawEvent event) { simulated_.push_back(std::move(event)); });
  rewind();
  workload_.most_events = events;
}

void RunInput::rewind() {
  source_ = std::make_unique<StoredEvents>(simulated_);
  events_read_ = 0;
}

void RunInput::look_ahead() {
  if (request_.events != 0) workload_.most_events = request_.events;
  while (ahead_.size() < events_looked_at) {
    std::optional<RawEvent> event = read();
    if (!event) {
      workload_.most_events = ahead_.size();
      break;
    }
    ahead_.push_back(std::move(*event));
  }
  if (events_read_ == 0 && !damage().empty()) throw Error("{}", damage().front());
  if (!chosen_.empty() && ahead_.empty()) {
    throw Error("the input has none of the events of --event. 'blau inspect' shows its runs and event numbers.");
  }
  const double share = progress().value_or(0);
  if (share > 0) workload_.likely_events = static_cast<uint64_t>(static_cast<double>(ahead_.size()) / share);
}

std::optional<RawEvent> RunInput::next() {
  if (ahead_.empty()) return read();
  RawEvent event = std::move(ahead_.front());
  ahead_.pop_front();
  return event;
}

std::optional<RawEvent> RunInput::read() {
  while (request_.events == 0 || events_read_ < request_.events) {
    std::optional<RawEvent> event = source_->next();
    if (!event) break;
    ++events_read_;
    if (!is_chosen(*event) || !suits_geometry(*event)) continue;
    ++events_chosen_;
    reuse_.add(*event);
    const BankCensus census = census_of(*event);
    for (Detector& detector : detectors_) {
      const auto is_there = [&](BankType type) { return census.has(type); };
      if (std::none_of(detector.bank_types.begin(), detector.bank_types.end(), is_there)) ++detector.absences;
    }
    return event;
  }
  return std::nullopt;
}

bool RunInput::is_chosen(const RawEvent& event) {
  if (chosen_.empty()) return true;
  const Odin odin = find_odin(event).value_or(Odin{});
  const auto entry = chosen_.find({odin.run, odin.event});
  if (entry == chosen_.end()) return false;
  entry->second = true;
  return true;
}

/// Files can be joined end to end, so the first event does not speak for all.
bool RunInput::suits_geometry(const RawEvent& event) {
  if (request_.any_geometry) return true;
  try {
    check_geometry_hash(event, *geometry_, "it");
    if (request_.geometry.empty()) check_is_nominal(event, *geometry_, "it");
    return true;
  } catch (const Error& error) {
    if (unsuited_events_++ == 0)
      first_unsuited_ = fmt::format("number {} in the input: {}", events_read_, error.what());
    return false;
  }
}

std::vector<std::string> RunInput::damage() const {
  std::vector<std::string> messages = source_->damage();
  if (unsuited_events_ > 0) {
    messages.push_back(fmt::format("{} events were skipped. The first is {} Each geometry needs a run of its own.",
                                   unsuited_events_, first_unsuited_));
  }
  return messages;
}

std::map<std::string, uint64_t> RunInput::losses() const {
  std::map<std::string, uint64_t> counts;
  if (files_ != nullptr && files_->damaged_parts() > 0) counts["input_unreadable"] = files_->damaged_parts();
  if (unsuited_events_ > 0) counts["input_of_other_geometry"] = unsuited_events_;
  return counts;
}

std::optional<double> RunInput::progress() const {
  if (request_.events == 0) return source_->progress();
  return std::max(source_->progress().value_or(0), static_cast<double>(events_read_) / request_.events);
}

std::vector<std::string> RunInput::warnings() const {
  std::vector<std::string> warnings;
  for (const std::string& file : empty_files_) {
    warnings.push_back(fmt::format("{} has no events. If it should have some, copy it again from its source.", file));
  }
  for (const Detector& detector : detectors_) {
    if (detector.name == "ECAL" && detector.absences < events_chosen_ && !geometry_->ecal.exists()) {
      warnings.emplace_back(
          "the ECAL banks were not used, because the geometry lacks ecal_geometry.bin. Add it to the folder to have "
          "electrons and photons.");
    }
    if (detector.absences == 0) continue;
    warnings.push_back(fmt::format("{} of {} events have no {} banks. What does not need them has run.",
                                   detector.absences, events_chosen_, detector.name));
  }
  for (const auto& [number, is_found] : chosen_) {
    if (!is_found) warnings.push_back(fmt::format("the event {}:{} was not found.", number.run, number.event));
  }
  return warnings;
}

}  // namespace blau
