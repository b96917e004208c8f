#include "main/align/alignment_pass.hpp"

#include <mutex>
#include <thread>

#include "configuration/sequences.hpp"
#include "host/conditions/make_conditions.hpp"
#include "main/run/pass.hpp"

namespace blau {
namespace {

/// The sums take 12 MB, so each thread keeps its own from batch to batch.
class ThreadSums {
public:
  PassSums& own() {
    const std::lock_guard lock(mutex_);
    return by_thread_[std::this_thread::get_id()];
  }

  PassSums total() const {
    PassSums total;
    for (const auto& [thread, sums] : by_thread_) add_to(total, sums);
    return total;
  }

private:
  std::mutex mutex_;
  std::map<std::thread::id, PassSums> by_thread_;
};

Recorder summing_recorder(const AlignedDetector& detector, ThreadSums& threads) {
  const auto prepare = [&](const Results& results, const BatchContents& /*batch*/) -> Recorder::Commit {
    PassSums& sums = threads.own();
    for (uint32_t event = results.begin(); event < results.end(); ++event) {
      sums.quality.add(results, event, add_event(sums.equations, detector, results, event));
    }
    return [] {};
  };
  return {.tables = alignment_tables(), .prepare = prepare};
}

/// The host's work far outweighs a GPU's, so every core gets a stream, and small batches keep them all busy.
RunRequest for_all_cores(RunRequest request) {
  constexpr uint32_t events_per_batch = 200;
  HardwareRequest& hardware = request.hardware;
  if (!uses_gpu(hardware)) return request;
  if (hardware.streams == 0) hardware.streams = max<uint32_t>(1, core_count() / hardware.devices.size());
  if (hardware.events_per_batch == 0) hardware.events_per_batch = events_per_batch;
  return request;
}

}  // namespace

Sequence alignment_sequence() {
  Sequence sequence = shipped_sequence("hlt1_pp_forward");
  sequence.name = "alignment";
  sequence.steps.erase(std::ranges::find(sequence.steps, "make_track_pairs", &Step::name) + 1, sequence.steps.end());
  const std::vector<std::string> needless{"rate_ghosts",        "decode_ecal", "sum_ecal",
                                          "find_ecal_clusters", "match_ecal",  "make_photon_pairs"};
  std::erase_if(sequence.steps, [&](const Step& step) { return std::ranges::count(needless, step.name) > 0; });
  sequence.validate();
  return sequence;
}

PassSums sum_events(const RunRequest& request, const Sequence& sequence, EventSource& events, Workload workload,
                    const std::shared_ptr<const Geometry>& geometry, Observer& observer) {
  const AlignedDetector detector(geometry);
  const Conditions conditions = make_conditions(geometry, sequence);
  ThreadSums threads;
  Pass pass(for_all_cores(request), sequence, conditions, workload,
            {.recorders = {summing_recorder(detector, threads)}});
  if (request.ranks->any(pass.run(events, observer).was_cut_short)) throw Error("interrupted. Nothing was written.");
  PassSums total = threads.total();
  request.ranks->add_up(total);
  return total;
}

}  // namespace blau
