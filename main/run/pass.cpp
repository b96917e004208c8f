#include "main/run/pass.hpp"

#include <fmt/core.h>

#include "host/output/kept_record.hpp"

namespace blau {

Pass::Pass(const RunRequest& request, const Sequence& sequence, const Conditions& conditions, Workload workload,
           RunSettings settings)
    : settings_(std::move(settings)) {
  workload.repetitions = settings_.repetitions;
  // Decisions and reports come back even if nothing writes them, so that the throughput covers the whole job.
  EngineSettings engine{choose_batch_size(request.hardware, workload), request.hardware.pool_bytes, report_tables(),
                        request.profile};
  for (const Recorder& recorder : settings_.recorders) {
    engine.kept.insert(engine.kept.end(), recorder.tables.begin(), recorder.tables.end());
  }
  engines_ = make_engines(request.hardware, sequence, conditions, engine);
  shape_ = shape_run(request.hardware, workload, engines_.front()->plan());
  pipeline_.emplace(engines_, shape_.streams_per_device, shape_.batches);
}

std::string Pass::describe() const {
  const size_t streams = shape_.streams_per_device * engines_.size();
  return fmt::format("Running {} on {}: {} stream{} of {:.0f} MB, batches of up to {} events", engine().sequence().name,
                     engine().device_name(), streams, streams == 1 ? "" : "s",
                     std::ceil(engine().plan().pool_bytes / 1e6), engine().plan().max_events);
}

RunOutcome Pass::run(EventSource& source, Observer& observer) {
  settings_.carry_on = [&](const RunProgress& progress) { return observer.carry_on(progress); };
  RunOutcome outcome = pipeline_->run(source, settings_);
  observer.end_progress();
  return outcome;
}

}  // namespace blau
