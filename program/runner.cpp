#include "program/runner.hpp"

#include <sched.h>

#include <chrono>
#include <ctime>
#include <future>

#include "program/hardware_options.hpp"
#include "program/process.hpp"
#include "stream/error.hpp"

namespace blau {

std::vector<Option> HardwareChoice::options() {
  using Value = const std::string&;
  return {backend_option([this](Value name) { backend = name; }),
          {"device", "", "N", "Which GPU (0)", [this](Value text) { device = parse_device(text); }},
          threads_option(streams),
          batch_size_option(events_per_batch)};
}

bool HardwareChoice::uses_gpu() const {
  return backend == "auto" ? device != 0 || why_no_gpu(0).empty() : backend == "cuda";
}

std::unique_ptr<Backend> HardwareChoice::make_backend() const {
  return uses_gpu() ? make_cuda_backend(device) : make_cpu_backend();
}

uint32_t HardwareChoice::stream_count(uint32_t on_gpu) const {
  if (streams != 0) return streams;
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return uses_gpu() ? on_gpu : std::max(1, CPU_COUNT(&cores));
}

uint32_t HardwareChoice::batch_size(uint32_t on_gpu, uint32_t on_cpu) const {
  if (events_per_batch != 0) return events_per_batch;
  return uses_gpu() ? on_gpu : on_cpu;
}

void run_events(const Engine& engine, std::span<const EventWords> events, const EventConsumer& consume) {
  Stream stream = engine.make_stream();
  Batch batch = engine.make_batch();
  for (size_t first = 0; first < events.size(); first += batch.size()) {
    batch.clear();
    while (first + batch.size() < events.size() && batch.copy_event(events[first + batch.size()])) continue;
    stream.process(batch, [&](const Results& results) {
      for (uint32_t event = results.begin(); event < results.end(); ++event) consume(results, event, first + event);
    });
  }
}

double measure_events_per_second(const Engine& engine, std::span<const EventWords> events, uint32_t streams,
                                 double seconds) {
  using Clock = std::chrono::steady_clock;
  if (events.empty()) throw Error("there are no events to time. Give some.");
  std::vector<std::pair<Stream, Batch>> lanes;
  const Stream::Consumer ignore = [](const Results&) {};
  for (size_t next = 0; lanes.size() < streams;) {
    auto& [stream, batch] = lanes.emplace_back(engine.make_stream(), engine.make_batch());
    while (batch.copy_event(events[next % events.size()])) ++next;
    // The first run loads the kernels, and touches the memory.
    stream.process(batch, ignore);
  }

  const Clock::time_point start = Clock::now();
  const auto elapsed = [start] { return std::chrono::duration<double>(Clock::now() - start).count(); };
  std::vector<std::future<uint64_t>> counts;
  for (auto& lane : lanes) {
    counts.push_back(std::async(std::launch::async, [&] {
      uint64_t done = 0;
      for (; done == 0 || elapsed() < seconds; done += lane.second.size()) lane.first.process(lane.second, ignore);
      return done;
    }));
  }
  uint64_t total = 0;
  for (std::future<uint64_t>& count : counts) total += count.get();
  return static_cast<double>(total) / elapsed();
}

double measure_plain_passes_per_second(const std::function<void()>& pass) {
  constexpr double least_seconds = 0.5;
  const auto seconds = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  };
  const double start = seconds();
  uint64_t passes = 0;
  for (; passes == 0 || seconds() - start < least_seconds; ++passes) pass();
  return static_cast<double>(passes) / (seconds() - start);
}

int run_main(int count, char** words, const std::function<void(const Arguments&)>& work) {
  return run_to_exit_status("error: ", [&] {
    work({words + 1, words + count});
    return ExitStatus::done;
  });
}

}  // namespace blau
