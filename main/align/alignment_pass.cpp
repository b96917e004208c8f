#include "main/align/alignment_pass.hpp"

#include <mutex>
#include <thread>

#include "configuration/sequences.hpp"
#include "host/conditions/make_conditions.hpp"

namespace blau {
namespace {

/// The sums take 15 MB, so each thread keeps its own from batch to batch.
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
  return {.prepare = prepare};
}

/// The host's work far outweighs a GPU's, so every core gets a stream, and small batches keep them all busy.
HardwareRequest for_all_cores(HardwareRequest hardware) {
  constexpr uint32_t events_per_batch = 50, most_streams = 64;
  if (!uses_gpu(hardware)) return hardware;
  if (hardware.streams == 0)
    hardware.streams = clamp<uint32_t>(core_count() / hardware.devices.size(), 1, most_streams);
  if (hardware.events_per_batch == 0) hardware.events_per_batch = events_per_batch;
  return hardware;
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

AlignmentPasses::AlignmentPasses(const RunRequest& request, const Sequence& sequence,
                                 const std::shared_ptr<const Geometry>& geometry, uint64_t events)
    : ranks_(*request.ranks) {
  const HardwareRequest hardware = for_all_cores(request.hardware);
  const Workload workload{.most_events = events, .likely_events = events};
  engines_ = make_engines(hardware, sequence, make_conditions(geometry, sequence),
                          {choose_batch_size(hardware, workload), hardware.pool_bytes, alignment_tables()});
  const RunShape shape = shape_run(hardware, workload, engines_.front()->plan());
  pipeline_.emplace(engines_, shape.streams_per_device, shape.batches);
}

PassSums AlignmentPasses::sum(EventSource& events, const std::shared_ptr<const Geometry>& geometry,
                              Observer& observer) {
  const Conditions conditions = make_conditions(geometry, engines_.front()->sequence());
  for (const auto& engine : engines_) engine->replace(conditions);
  const AlignedDetector detector(geometry);
  ThreadSums threads;
  const RunOutcome outcome =
      pipeline_->run(events, {.recorders = {summing_recorder(detector, threads)},
                              .carry_on = [&](const RunProgress& progress) { return observer.carry_on(progress); }});
  observer.end_progress();
  if (ranks_.any(outcome.was_cut_short)) throw Error("interrupted. Nothing was written.");
  PassSums total = threads.total();
  ranks_.add_up(total);
  return total;
}

}  // namespace blau
