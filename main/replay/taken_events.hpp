#pragma once

// The events of the trigger's output files, sorted by what they were taken with.

#include <map>
#include <mutex>

#include "host/output/provenance.hpp"
#include "input/open_events.hpp"
#include "main/run/archive.hpp"
#include "main/run/observer.hpp"
#include "main/run/run_request.hpp"

namespace blau {

/// Zeros without ODIN's bank.
EventNumber number_of(const RawEvent& event);

/// Counts the events that cannot be replayed, by their cause. Any thread may add to it.
class SkippedEvents {
public:
  /// The cause can follow "because", and ends with its remedy.
  void add(const std::string& cause, EventNumber first, uint64_t events = 1);
  std::vector<std::string> messages() const;

private:
  struct Tally {
    EventNumber first;
    uint64_t events = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Tally> by_cause_;
};

/// Where the events of one provenance are.
struct TakenSetup {
  Provenance provenance;
  Archive archive;
  /// They may hold others too.
  std::vector<std::string> files;
  uint64_t events = 0;
  EventNumber first;
};

struct Survey {
  /// In the order of their first events.
  std::vector<TakenSetup> setups;
  /// A message for each part that could not be read.
  std::vector<std::string> damage;
  bool was_cut_short = false;
};

/// Reads all the files once. Without an `archive`, each has its own beside it. Throws Error at a file that is not the
/// trigger's output, or has no archive.
Survey survey_output(const std::vector<std::string>& names, const std::string& archive, SkippedEvents& skipped,
                     Observer& observer);

/// Those of one setup that still have all the banks which the sequence reads. The arguments must outlive it.
class TakenEvents : public EventSource {
public:
  TakenEvents(const TakenSetup& setup, const Sequence& sequence, SkippedEvents& skipped);

  std::optional<RawEvent> next() override;
  std::optional<double> progress() const override { return static_cast<double>(met_) / setup_.events; }
  /// The survey has told of it.
  std::vector<std::string> damage() const override { return {}; }

private:
  bool has_its_banks(const RawEvent& event, std::span<const BankType> left_out);

  const TakenSetup& setup_;
  const Sequence& sequence_;
  SkippedEvents& skipped_;
  std::unique_ptr<FileEvents> files_;
  uint64_t met_ = 0;
};

}  // namespace blau
