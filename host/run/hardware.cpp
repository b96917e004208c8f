#include "host/run/hardware.hpp"

#include <algorithm>
#include <thread>

namespace blau {
namespace {

// The defaults. docs/command.md states them.
constexpr uint32_t gpu_streams = 8, gpu_events_per_batch = 2000;
constexpr uint32_t cpu_events_per_batch = 8;
/// Batches besides those that the streams work on: one being filled, and one being committed.
constexpr uint32_t spare_batches = 2;

uint64_t parts_of(uint64_t total, uint64_t part) { return total / part + (total % part == 0 ? 0 : 1); }

uint32_t at_most(uint32_t wanted, uint64_t useful) { return std::clamp<uint64_t>(useful, 1, wanted); }

}  // namespace

uint32_t core_count() { return std::max(1U, std::thread::hardware_concurrency()); }

bool uses_gpu(const HardwareRequest& request) {
  if (request.backend != BackendChoice::automatic) return request.backend == BackendChoice::cuda;
  return request.devices != std::vector{0} || why_no_gpu(0).empty();
}

std::vector<std::unique_ptr<Backend>> make_backends(const HardwareRequest& request) {
  std::vector<std::unique_ptr<Backend>> backends;
  if (uses_gpu(request)) {
    for (const int device : request.devices) backends.push_back(make_cuda_backend(device));
  } else {
    backends.push_back(make_cpu_backend());
  }
  return backends;
}

RunShape shape_run(const HardwareRequest& request, const Workload& workload) {
  const bool is_gpu = uses_gpu(request);
  RunShape shape{is_gpu ? gpu_streams : core_count(), is_gpu ? gpu_events_per_batch : cpu_events_per_batch, 0};
  if (request.streams != 0) shape.streams_per_device = request.streams;
  if (request.events_per_batch != 0) shape.events_per_batch = request.events_per_batch;
  if (workload.most_events) {
    const bool spreads_over_cores = !is_gpu && request.events_per_batch == 0;
    const uint64_t useful = parts_of(*workload.most_events, spreads_over_cores ? shape.streams_per_device : 1);
    shape.events_per_batch = at_most(shape.events_per_batch, useful);
  }

  // A CPU's memory costs nothing until it is touched. Its batches differ much in time, so more wait to be committed.
  if (!is_gpu) {
    shape.batches = 2 * shape.streams_per_device + spare_batches;
    return shape;
  }
  const uint64_t likely_batches = parts_of(workload.likely_events.value_or(UINT32_MAX), shape.events_per_batch);
  if (request.streams == 0) shape.streams_per_device = at_most(gpu_streams, likely_batches * workload.repetitions);
  shape.batches = at_most(shape.streams_per_device * request.devices.size() + spare_batches, likely_batches + 1);
  return shape;
}

}  // namespace blau
