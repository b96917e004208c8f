#include "main/replay/taken_events.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "host/event/bank_tables.hpp"
#include "host/event/odin_bank.hpp"
#include "input/bank_names.hpp"
#include "input/damage.hpp"
#include "input/input_names.hpp"

namespace blau {
namespace {

namespace fs = std::filesystem;

/// Few enough that a request to stop is seen at once.
constexpr uint64_t events_between_reports = 256;

/// Throws Error with the cause and the remedy.
Provenance provenance_in(const RawEvent& event) {
  std::optional<ProvenanceBank> bank;
  try {
    bank = decode_provenance(event);
  } catch (const Error& cause) {
    throw Error("{}. Use the Blau that wrote the file.", cause.what());
  }
  if (bank) return bank->provenance;
  throw Error("no bank says what triggered on them. Name files from Blau's --output-file or node, or use 'blau run'.");
}

class Surveyor {
public:
  Surveyor(std::string archive, SkippedEvents& skipped) : archive_(std::move(archive)), skipped_(skipped) {}

  Survey read(const std::vector<fs::path>& paths, Observer& observer) {
    const auto start = std::chrono::steady_clock::now();
    uint64_t events = 0;
    for (size_t file = 0; file < paths.size() && !survey_.was_cut_short; ++file) {
      const Archive archive = archive_.empty() ? Archive::beside(paths[file]) : Archive(archive_);
      const std::unique_ptr<FileEvents> source = open_events({paths[file]});
      for (bool is_first = true; const std::optional<RawEvent> event = source->next(); is_first = false) {
        if (is_first) check_file(paths[file], *event, archive);
        add(*event, paths[file], archive, is_first);
        if (++events % events_between_reports != 0) continue;
        const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
        const double share = (static_cast<double>(file) + source->progress().value_or(0)) / paths.size();
        survey_.was_cut_short = !observer.carry_on({events, time.count(), share});
        if (survey_.was_cut_short) break;
      }
      for (std::string& message : source->damage()) damage_.add(std::move(message));
    }
    observer.end_progress();
    survey_.damage = damage_.messages();
    return survey_;
  }

private:
  static void check_file(const fs::path& path, const RawEvent& first, const Archive& archive) {
    try {
      provenance_in(first);
    } catch (const Error& cause) {
      throw Error("the events of {} cannot be replayed, because {}", path.string(), cause.what());
    }
    if (fs::is_directory(archive.folder())) return;
    throw Error("{} has no archive: there is no folder {}. Name the one that was written beside it with --archive.",
                path.string(), archive.folder().string());
  }

  void add(const RawEvent& event, const fs::path& path, const Archive& archive, bool starts_file) {
    if (starts_file) in_this_file_.clear();
    Provenance provenance;
    try {
      provenance = provenance_in(event);
    } catch (const Error& cause) {
      return skipped_.add(cause.what(), number_of(event));
    }
    const auto [entry, is_new] = places_.try_emplace({provenance, archive.folder()}, survey_.setups.size());
    if (is_new) survey_.setups.push_back({.provenance = provenance, .archive = archive, .first = number_of(event)});
    TakenSetup& setup = survey_.setups[entry->second];
    if (in_this_file_.insert(provenance).second) setup.files.push_back(path);
    ++setup.events;
  }

  std::string archive_;
  SkippedEvents& skipped_;
  Survey survey_;
  DamageLog damage_;
  /// Among the survey's setups, by provenance and archive.
  std::map<std::pair<Provenance, fs::path>, size_t> places_;
  std::set<Provenance> in_this_file_;
};

bool reads(const Sequence& sequence, BankType type) {
  const size_t table = table_of(type);
  if (table != no_table) return sequence.uses(bank_table_names.at(table));
  return is_error(type) && sequence.uses(RawOmissions::info.name);
}

}  // namespace

EventNumber number_of(const RawEvent& event) {
  const Odin odin = find_odin(event).value_or(Odin{});
  return {odin.run, odin.event};
}

void SkippedEvents::add(const std::string& cause, EventNumber first, uint64_t events) {
  const std::lock_guard lock(mutex_);
  by_cause_.try_emplace(cause, Tally{first}).first->second.events += events;
}

std::vector<std::string> SkippedEvents::messages() const {
  const std::lock_guard lock(mutex_);
  DamageLog log;
  for (const auto& [cause, tally] : by_cause_) {
    log.add(fmt::format("{} events, such as {}:{}, were not replayed, because {}", tally.events, tally.first.run,
                        tally.first.event, cause));
  }
  return log.messages();
}

Survey survey_output(const std::vector<std::string>& names, const std::string& archive, SkippedEvents& skipped,
                     Observer& observer) {
  // A wrong name is refused before any file is read.
  std::vector<fs::path> paths;
  for (const std::string& name : names) std::ranges::move(resolve_input(name), std::back_inserter(paths));
  for (const fs::path& path : paths) {
    if (!fs::is_fifo(path)) continue;
    throw Error("{} is a pipe, and a replay reads its input twice. Save the events to a file first.", path.string());
  }
  return Surveyor(archive, skipped).read(paths, observer);
}

TakenEvents::TakenEvents(const TakenSetup& setup, const Sequence& sequence, SkippedEvents& skipped)
    : setup_(setup), sequence_(sequence), skipped_(skipped), files_(open_events(setup.files)) {}

std::optional<RawEvent> TakenEvents::next() {
  while (std::optional<RawEvent> event = files_->next()) {
    std::optional<ProvenanceBank> bank;
    try {
      bank = decode_provenance(*event);
    } catch (const Error&) {
      continue;  // The survey has counted it.
    }
    if (!bank || bank->provenance != setup_.provenance) continue;
    ++met_;
    if (has_its_banks(*event, bank->left_out)) return event;
  }
  return std::nullopt;
}

bool TakenEvents::has_its_banks(const RawEvent& event, std::span<const BankType> left_out) {
  std::set<std::string_view> lacking;
  for (const BankType type : left_out) {
    if (reads(sequence_, type)) lacking.insert(is_error(type) ? "errors" : describe_bank(type).name);
  }
  if (lacking.empty()) return true;
  skipped_.add(fmt::format("their stream left out banks that the sequence reads ({}). Replay a stream that keeps them.",
                           fmt::join(lacking, "; ")),
               number_of(event));
  return false;
}

}  // namespace blau
