#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <set>
#include <thread>

#include "host/event/bank_packer.hpp"
#include "stream/engine.hpp"

namespace blau {

struct ShadowCounts {
  uint64_t checked = 0, different = 0;
  /// Chosen, but passed over because the check's thread was behind.
  uint64_t skipped = 0;
  /// As RUN:EVENT.
  std::string first_different;
};

/// Runs a share of the events again on one CPU core, from their banks, and compares the decisions, the reports and the
/// errors bit for bit. It never holds the trigger up. Any thread may call it.
class ShadowCheck {
public:
  ShadowCheck(const Sequence& sequence, const Conditions& conditions, double share);

  /// Most events fire nothing, and so have little to compare. Every second choice moves on to one that is kept.
  std::set<uint32_t> choose(const Results& results);
  /// The event must own its bytes.
  void check(const RawEvent& raw, const Results& results, uint32_t event);

  /// These two first finish the events that are waiting.
  void replace(const Conditions& conditions);
  void wait_until_idle();

  ShadowCounts counts() const;

private:
  struct Sample {
    RawEvent event;
    std::vector<uint32_t> outcome;
  };

  void work(const std::stop_token& stop);
  bool agrees(const RawEvent& event, const std::vector<uint32_t>& outcome);

  double share_;
  std::atomic<uint64_t> events_seen_ = 0;
  Engine engine_;
  Stream stream_;
  Batch batch_;
  BankPacker packer_;

  mutable std::mutex mutex_;
  std::condition_variable_any has_changed_;
  /// The first is being worked on.
  std::deque<Sample> waiting_;
  ShadowCounts counts_;
  std::jthread thread_;
};

}  // namespace blau
