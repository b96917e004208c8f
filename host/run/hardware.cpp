#include "host/run/hardware.hpp"

#include <algorithm>

namespace blau {
namespace {

// The defaults. docs/command.md states them.
constexpr uint32_t gpu_streams = 12, gpu_events_per_batch = 2000;
/// For all the pools of a GPU. With the driver's own needs that stays under 8 GB.
constexpr uint64_t gpu_pool_bytes = 7'300'000'000;
constexpr uint32_t cpu_events_per_batch = 8;
/// Batches besides those that the streams work on: one being filled, and one being committed.
constexpr uint32_t cpu_spare_batches = 2;
/// To fill a batch, or to write its kept events, takes longer than a GPU needs for one. So two are at each of those.
constexpr uint32_t gpu_spare_batches = 4;

uint64_t parts_of(uint64_t total, uint64_t part) { return total / part + (total % part == 0 ? 0 : 1); }

uint32_t at_most(uint32_t wanted, uint64_t useful) { return std::clamp<uint64_t>(useful, 1, wanted); }

uint32_t cpu_streams(const HardwareRequest& request) { return request.streams != 0 ? request.streams : core_count(); }

/// A small or shared card has less, and the kernels need some of it too.
uint64_t room_for_pools(const HardwareRequest& request) {
  uint64_t room = gpu_pool_bytes;
  for (const int device : request.devices) room = std::min<uint64_t>(room, free_gpu_bytes(device) / 10 * 9);
  return room;
}

}  // namespace

bool uses_gpu(const HardwareRequest& request) {
  if (request.backend != BackendChoice::automatic) return request.backend == BackendChoice::cuda;
  return request.devices != std::vector{0} || why_no_gpu(0).empty();
}

std::vector<std::unique_ptr<Engine>> make_engines(const HardwareRequest& request, const Sequence& sequence,
                                                  const Conditions& conditions, const EngineSettings& settings) {
  std::vector<std::unique_ptr<Engine>> engines;
  const auto add = [&](std::unique_ptr<Backend> backend) {
    engines.push_back(std::make_unique<Engine>(std::move(backend), sequence, conditions, settings));
  };
  if (uses_gpu(request)) {
    for (const int device : request.devices) add(make_cuda_backend(device));
  } else {
    add(make_cpu_backend());
  }
  return engines;
}

std::string first_device_folder(const HardwareRequest& request) {
  return uses_gpu(request) ? make_cuda_backend(request.devices.front())->device_folder() : "";
}

uint32_t choose_batch_size(const HardwareRequest& request, const Workload& workload) {
  const uint64_t most_events = workload.most_events.value_or(UINT32_MAX);
  if (request.events_per_batch != 0) return at_most(request.events_per_batch, most_events);
  if (uses_gpu(request)) return at_most(gpu_events_per_batch, most_events);
  return at_most(cpu_events_per_batch, parts_of(most_events, cpu_streams(request)));
}

RunShape shape_run(const HardwareRequest& request, const Workload& workload, const Plan& plan) {
  // A CPU's memory costs nothing until it is touched. Its batches differ much in time, so more wait to be committed.
  if (!uses_gpu(request)) return {cpu_streams(request), 2 * cpu_streams(request) + cpu_spare_batches};

  const uint64_t likely_batches = parts_of(workload.likely_events.value_or(UINT32_MAX), plan.max_events);
  const uint64_t useful_streams =
      std::min(likely_batches * workload.repetitions, room_for_pools(request) / plan.pool_bytes);
  const uint32_t streams = request.streams != 0 ? request.streams : at_most(gpu_streams, useful_streams);
  return {streams, at_most(streams * request.devices.size() + gpu_spare_batches, likely_batches + 1)};
}

}  // namespace blau
