#include "host/run/shadow_check.hpp"

#include "host/event/odin_bank.hpp"
#include "host/output/kept_record.hpp"

namespace blau {
namespace {

/// About half a second of one core.
constexpr size_t max_waiting = 256;

/// All that is compared, as words.
std::vector<uint32_t> outcome_of(const Results& results, uint32_t event) {
  const EventReport report = report_of(results, event);
  std::vector<uint32_t> words = encode_selection_reports(report);
  for (const ReportedLine& line : report.lines) words.push_back(line.passed);
  const EventStatus status = results.status(event);
  words.insert(words.end(), {static_cast<uint32_t>(status.faults), static_cast<uint32_t>(status.faults >> 32),
                             static_cast<uint32_t>(status.stop)});
  return words;
}

uint32_t next_kept(const Results& results, uint32_t event) {
  for (uint32_t later = event; later < results.end(); ++later) {
    if (results.rows<Decisions>(later).size() > 0) return later;
  }
  return event;
}

}  // namespace

ShadowCheck::ShadowCheck(const Sequence& sequence, const Conditions& conditions, double share)
    : share_(share),
      engine_(make_cpu_backend(), sequence, conditions, {.kept = report_tables()}),
      stream_(engine_.make_stream()),
      batch_(engine_.make_batch()),
      packer_(batch_.inputs()),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

std::set<uint32_t> ShadowCheck::choose(const Results& results) {
  const auto choices_among = [this](uint64_t events) {
    return static_cast<uint64_t>(static_cast<double>(events) * share_);
  };
  std::set<uint32_t> chosen;
  uint64_t seen = events_seen_.fetch_add(results.end() - results.begin());
  for (uint32_t event = results.begin(); event < results.end(); ++event, ++seen) {
    const uint64_t choice = choices_among(seen + 1);
    if (choice == choices_among(seen)) continue;
    if (choice % 2 != 0 && chosen.insert(next_kept(results, event)).second) continue;
    // This one may already stand for an earlier one, which is then still free.
    for (uint32_t other = event; !chosen.insert(other).second;) --other;
  }
  return chosen;
}

void ShadowCheck::check(const RawEvent& raw, const Results& results, uint32_t event) {
  Sample sample{.event = raw, .outcome = outcome_of(results, event)};
  const std::lock_guard lock(mutex_);
  if (waiting_.size() >= max_waiting) {
    ++counts_.skipped;
    return;
  }
  waiting_.push_back(std::move(sample));
  has_changed_.notify_all();
}

void ShadowCheck::replace(const Conditions& conditions) {
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [this] { return waiting_.empty(); });
  engine_.replace(conditions);
}

void ShadowCheck::wait_until_idle() {
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [this] { return waiting_.empty(); });
}

ShadowCounts ShadowCheck::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

void ShadowCheck::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_changed_.wait(lock, stop, [this] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    const Sample& sample = waiting_.front();
    lock.unlock();
    const RawEvent& event = sample.event;
    const bool is_same = agrees(event, sample.outcome);
    lock.lock();
    ++counts_.checked;
    if (!is_same && counts_.different++ == 0) {
      const Odin odin = find_odin(event).value_or(Odin{});
      counts_.first_different = fmt::format("{}:{}", odin.run, odin.event);
    }
    waiting_.pop_front();
    has_changed_.notify_all();
  }
}

bool ShadowCheck::agrees(const RawEvent& event, const std::vector<uint32_t>& outcome) {
  batch_.clear();
  packer_.add(event, batch_);
  bool is_same = false;
  stream_.process(batch_, [&](const Results& results) { is_same = outcome_of(results, 0) == outcome; });
  return is_same;
}

}  // namespace blau
