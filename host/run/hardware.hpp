#pragma once

// Where a run takes place, and how it is cut into streams and batches.

#include <optional>

#include "host/run/cores.hpp"
#include "stream/engine.hpp"

namespace blau {

enum class BackendChoice { automatic, cuda, cpu };

/// What the user asks for. A zero leaves the choice to us.
struct HardwareRequest {
  BackendChoice backend = BackendChoice::automatic;
  std::vector<int> devices{0};
  /// For each device.
  uint32_t streams = 0;
  uint32_t events_per_batch = 0;
  size_t pool_bytes = 0;
  /// Otherwise the ranks of a machine take its GPUs in turn.
  bool names_devices = false;
};

/// What is known of the input's length before the run.
struct Workload {
  /// It has no more than so many events.
  std::optional<uint64_t> most_events;
  std::optional<uint64_t> likely_events;
  uint64_t repetitions = 1;
};

struct RunShape {
  uint32_t streams_per_device, batches;
};

/// An automatic choice falls back on the CPU, unless the request names a GPU other than the first.
bool uses_gpu(const HardwareRequest& request);

/// One for each GPU, or the CPU's. Throws Error if a GPU cannot be used.
std::vector<std::unique_ptr<Engine>> make_engines(const HardwareRequest& request, const Sequence& sequence,
                                                  const Conditions& conditions, const EngineSettings& settings);

/// For NearDevice, before there are engines.
std::string first_device_folder(const HardwareRequest& request);

// These fill in the defaults, and leave out the memory that a short input could not use.
uint32_t choose_batch_size(const HardwareRequest& request, const Workload& workload);
RunShape shape_run(const HardwareRequest& request, const Workload& workload, const Plan& plan);

}  // namespace blau
