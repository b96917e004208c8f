#include "main/run/run_input.hpp"

#include <algorithm>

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

RunInput::RunInput(const RunRequest& request, const Sequence& sequence, Observer& observer)
    : request_(request), ranks_(*request.ranks), detectors_(detectors_read_by(sequence)) {
  ranks_.require_same(
      std::tuple(request.inputs, request.events, request.chosen_events, request.any_geometry, request.checks,
                 request.repetitions.value_or(1)),
      "were asked for different work. Give all ranks the same command, or --no-mpi for independent runs.");
  for (const EventNumber& number : request.chosen_events) tally_.chosen[number] = false;

  tally_.absences.resize(detectors_.size());

  geometry_files_ =
      request.geometry.empty() ? nominal_geometry_for(request.inputs) : read_geometry_files(request.geometry);
  geometry_ = parse_geometry(geometry_files_, request.geometry);
  ranks_.require_same(geometry_->hash, "have different geometries. Give all ranks the same files for -g.");
  request.inputs.empty() ? simulate(observer) : open_files(sequence);
  look_ahead();
}

void RunInput::open_files(const Sequence& sequence) {
  std::vector<std::filesystem::path> paths;
  for (const std::string& name : request_.inputs) {
    for (const std::filesystem::path& path : resolve_input(name)) paths.push_back(path);
  }
  bool has_truth = false;
  for (const std::filesystem::path& path : paths) {
    if (ranks_.count() > 1 && std::filesystem::is_fifo(path)) {
      throw Error("{} is a pipe, which ranks cannot share. Save its events to a file first.", path.string());
    }
    const std::unique_ptr<FileEvents> file = look_at_events({path});
    bool has_events = false;
    const auto check = [&](const RawEvent& event) {
      has_events = true;
      has_truth = has_truth || census_of(event).has(BankType::true_particles);
      check_event(event, *geometry_, {.is_nominal = request_.geometry.empty(), .accepts_any = request_.any_geometry},
                  sequence, path);
    };
    check_first_events([&] { return file->next(); }, check);
    if (!has_events && file->damaged_parts() == 0) empty_files_.push_back(path);
  }
  if (request_.checks && !has_truth && look_at_events(request_.inputs)->next()) {
    throw Error("the input has no Monte Carlo truth to check against. Use 'blau run', or events from 'blau simulate'.");
  }
  share_files(paths);
}

void RunInput::share_files(const std::vector<std::filesystem::path>& paths) {
  std::vector<uint64_t> sizes;
  for (const std::filesystem::path& path : paths) sizes.push_back(shared_bytes(path));
  ranks_.require_same(sizes, "see inputs of different sizes. Put the files where every machine sees the same ones.");

  // Where the first so many events end is known only by reading them, so those are shared by their count.
  const Share share = ranks_.share();
  std::unique_ptr<FileEvents> files =
      open_events(request_.inputs, BankLists::abridged, request_.events == 0 ? share : Share());
  if (request_.events != 0) {
    files->skip(share.start(request_.events));
    events_to_read_ = share.end(request_.events) - share.start(request_.events);
  }
  files_ = files.get();
  source_ = std::move(files);
}

void RunInput::simulate(Observer& observer) {
  const uint64_t events = request_.events == 0 ? default_simulated_events : request_.events;
  if (events > most_simulated_events) {
    throw Error("at most {} events are simulated in memory. Write more to a file with 'blau simulate', and name it.",
                most_simulated_events);
  }
  observer.note(
      fmt::format("No input was named, so these are {} minimum-bias events of Blau's own simulation.", events));
  simulate_on_all_cores(
      Simulation(*geometry_, {.events = events}), observer,
      [&](RawEvent event) { simulated_.push_back(std::move(event)); }, nullptr, ranks_.share());
  rewind();
  events_to_read_ = simulated_.size();
}

void RunInput::rewind() {
  source_ = std::make_unique<StoredEvents>(simulated_);
  events_read_ = 0;
}

void RunInput::look_ahead() {
  workload_.most_events = events_to_read_;
  while (ahead_.size() < events_looked_at) {
    std::optional<RawEvent> event = read();
    if (!event) {
      workload_.most_events = ahead_.size();
      break;
    }
    ahead_.push_back(std::move(*event));
  }
  if (!ranks_.any(events_read_ > 0) && !source_->damage().empty()) throw Error("{}", source_->damage().front());
  if (!tally_.chosen.empty() && !ranks_.any(!ahead_.empty())) {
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
  while (events_read_ < events_to_read_.value_or(UINT64_MAX)) {
    std::optional<RawEvent> event = source_->next();
    if (!event) break;
    ++events_read_;
    if (!is_chosen(*event) || !suits_geometry(*event)) continue;
    ++tally_.events_chosen;
    tally_.reuse.add(*event);
    const BankCensus census = census_of(*event);
    for (size_t detector = 0; detector < detectors_.size(); ++detector) {
      const auto is_there = [&](BankType type) { return census.has(type); };
      if (std::ranges::none_of(detectors_[detector].bank_types, is_there)) ++tally_.absences[detector];
    }
    return event;
  }
  return std::nullopt;
}

bool RunInput::is_chosen(const RawEvent& event) {
  if (tally_.chosen.empty()) return true;
  const Odin odin = find_odin(event).value_or(Odin{});
  const auto entry = tally_.chosen.find({odin.run, odin.event});
  if (entry == tally_.chosen.end()) return false;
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
    if (tally_.unsuited_events++ == 0) {
      const std::string place = ranks_.is_first() ? "the input" : fmt::format("the share of rank {}", ranks_.own());
      tally_.first_unsuited = fmt::format("number {} in {}: {}", events_read_, place, error.what());
    }
    return false;
  }
}

void RunInput::Tally::merge(const Tally& other) {
  events_chosen += other.events_chosen;
  unsuited_events += other.unsuited_events;
  unreadable_parts += other.unreadable_parts;
  add_to(absences, other.absences);
  add_to(chosen, other.chosen);
  add_to(reuse, other.reuse);
  damage.insert(damage.end(), other.damage.begin(), other.damage.end());
  if (first_unsuited.empty()) first_unsuited = other.first_unsuited;
}

void RunInput::add_up() {
  tally_.damage = source_->damage();
  tally_.unreadable_parts = files_ != nullptr ? files_->damaged_parts() : 0;
  ranks_.add_up(tally_);
}

std::vector<std::string> RunInput::damage() const {
  std::vector<std::string> messages = tally_.damage;
  if (tally_.unsuited_events > 0) {
    messages.push_back(fmt::format("{} events were skipped. The first is {} Each geometry needs a run of its own.",
                                   tally_.unsuited_events, tally_.first_unsuited));
  }
  return messages;
}

std::map<std::string, uint64_t> RunInput::losses() const {
  std::map<std::string, uint64_t> counts;
  if (tally_.unreadable_parts > 0) counts["input_unreadable"] = tally_.unreadable_parts;
  if (tally_.unsuited_events > 0) counts["input_of_other_geometry"] = tally_.unsuited_events;
  return counts;
}

std::optional<double> RunInput::progress() const {
  if (events_to_read_.value_or(0) == 0) return source_->progress();
  return std::max(source_->progress().value_or(0), static_cast<double>(events_read_) / *events_to_read_);
}

std::vector<std::string> RunInput::warnings() const {
  std::vector<std::string> warnings;
  for (const std::string& file : empty_files_) {
    warnings.push_back(fmt::format("{} has no events. If it should have some, copy it again from its source.", file));
  }
  for (size_t index = 0; index < detectors_.size(); ++index) {
    const std::string_view detector = detectors_[index].name;
    const uint64_t absences = tally_.absences[index];
    if (detector == "ECAL" && absences < tally_.events_chosen && !geometry_->ecal.exists()) {
      warnings.emplace_back(
          "the ECAL banks were not used, because the geometry lacks ecal_geometry.bin. Add it to the folder to have "
          "electrons and photons.");
    }
    if (absences > 0) warnings.push_back(absence_warning(detector, absences, tally_.events_chosen));
  }
  for (const auto& [number, is_found] : tally_.chosen) {
    if (!is_found) warnings.push_back(fmt::format("the event {}:{} was not found.", number.run, number.event));
  }
  return warnings;
}

}  // namespace blau
