#include "input/inspect.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "host/event/odin_bank.hpp"
#include "host/event/truth_banks.hpp"
#include "input/bank_names.hpp"
#include "input/damage.hpp"
#include "input/input_names.hpp"

namespace blau {
namespace {

constexpr size_t max_runs_shown = 20;

struct BankCounts {
  size_t events = 0, banks = 0, empty_banks = 0, bytes = 0;
  size_t last_event = 0;
};

struct RunCounts {
  size_t events = 0;
  uint64_t lowest = ~uint64_t{0}, highest = 0;
};

/// What one file or folder holds.
class Contents {
public:
  explicit Contents(std::filesystem::path path) : path_(std::move(path)) {
    const std::unique_ptr<EventReader> reader = open_reader(path_);
    while (true) {
      try {
        const std::optional<RawEvent> event = reader->next();
        if (!event) break;
        add(*event);
      } catch (const Error& error) {
        damage_.add(error.what());
      }
    }
    format_ = reader->format();
  }

  bool is_damaged() const { return !damage_.messages().empty(); }

  std::string text() const {
    return fmt::format("{}\n  Format: {}\n  Events: {}\n{}{}{}\n{}", path_.string(), format_, events_, runs(), truth(),
                       bank_table(), problems());
  }

private:
  void add(const RawEvent& event) {
    ++events_;
    for (const RawBank& bank : event.banks) {
      BankCounts& counts = banks_[{bank.type, bank.version}];
      counts.events += std::exchange(counts.last_event, events_) != events_ ? 1 : 0;
      ++counts.banks;
      counts.empty_banks += bank.payload.empty() ? 1 : 0;
      counts.bytes += bank.payload.size();
    }
    add_identity(find_odin(event));
    try {
      if (const std::optional<Truth> truth = decode_truth(event)) {
        ++events_with_truth_;
        particles_ += truth->particles.size();
        vertices_ += truth->vertices.size();
      }
    } catch (const Error& cause) {
      throw Error("Event {} of the file can be triggered on but not checked, because {}.", events_, cause.what());
    }
  }

  void add_identity(const std::optional<Odin>& odin) {
    if (!odin) {
      ++events_without_odin_;
    } else if (runs_.size() == max_runs_shown && !runs_.contains(odin->run)) {
      ++events_in_other_runs_;
    } else {
      RunCounts& run = runs_[odin->run];
      run = {run.events + 1, std::min(run.lowest, odin->event), std::max(run.highest, odin->event)};
    }
  }

  std::string runs() const {
    std::string text;
    for (const auto& [number, run] : runs_) {
      text += fmt::format("    {} in run {}, numbered {} to {}\n", run.events, number, run.lowest, run.highest);
    }
    if (events_in_other_runs_ > 0) text += fmt::format("    {} in other runs\n", events_in_other_runs_);
    return text;
  }

  std::string truth() const {
    if (events_with_truth_ == 0) return "  Truth:  none\n";
    return fmt::format("  Truth:  {} particles and {} vertices in {} events\n", particles_, vertices_,
                       events_with_truth_);
  }

  std::string bank_table() const {
    if (banks_.empty()) return "";
    std::string text = fmt::format("\n  {:>4}  {:<32}{:>8}{:>10}{:>13}{:>13}{:>13}\n", "Type", "Bank", "Version",
                                   "Events", "Banks/event", "Bytes/event", "Empty banks");
    for (const auto& [kind, counts] : banks_) {
      const auto events = static_cast<double>(counts.events);
      text += fmt::format("  {:>4}  {:<32}{:>8}{:>10}{:>13.1f}{:>13.0f}{:>13}\n", static_cast<int>(kind.first),
                          describe_bank(kind.first).name, kind.second, counts.events,
                          static_cast<double>(counts.banks) / events, static_cast<double>(counts.bytes) / events,
                          counts.empty_banks);
    }
    return text;
  }

  std::string problems() const {
    std::string text;
    for (const std::string& message : damage_.messages()) text += fmt::format("  Damage: {}\n", message);
    if (events_without_odin_ > 0) {
      text +=
          fmt::format("  Note: {} events have no run and event number, for want of an ODIN bank of version 6 or 7.\n",
                      events_without_odin_);
    }
    for (const auto& [kind, counts] : banks_) {
      if (!describe_bank(kind.first).is_error) continue;
      text += fmt::format("  Note: {} events lack some data, and have error banks of type {} instead.\n", counts.events,
                          static_cast<int>(kind.first));
    }
    if (!is_damaged())
      text += "  No record is damaged. The content of the detectors' banks is checked when they are run.\n";
    return text;
  }

  std::filesystem::path path_;
  std::string format_;
  size_t events_ = 0, events_without_odin_ = 0, events_in_other_runs_ = 0;
  size_t events_with_truth_ = 0, particles_ = 0, vertices_ = 0;
  std::map<uint32_t, RunCounts> runs_;
  /// By type and version.
  std::map<std::pair<BankType, uint8_t>, BankCounts> banks_;
  DamageLog damage_;
};

}  // namespace

Inspection inspect(const std::string& name) {
  Inspection inspection;
  for (const std::filesystem::path& path : resolve_input(name)) {
    const Contents contents(path);
    inspection.text += (inspection.text.empty() ? "" : "\n") + contents.text();
    inspection.is_damaged |= contents.is_damaged();
  }
  return inspection;
}

}  // namespace blau
