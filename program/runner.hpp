#pragma once

// What a program needs to run its own sequence on events that it holds in memory.

#include "program/command_line.hpp"
#include "stream/engine.hpp"

namespace blau {

/// The user's choice. A zero leaves it to the program.
struct HardwareChoice {
  std::string backend = "auto";
  int device = 0;
  uint32_t streams = 0, events_per_batch = 0;

  /// --backend, --device, --threads and --events-per-slice, as `blau run` has them. They write to this object.
  std::vector<Option> options();

  bool uses_gpu() const;
  std::unique_ptr<Backend> make_backend() const;
  /// Unless the user chose: `on_gpu` there, and one for each core on the CPU.
  uint32_t stream_count(uint32_t on_gpu = 4) const;
  uint32_t batch_size(uint32_t on_gpu, uint32_t on_cpu) const;
};

/// Gets the results that hold an event, its place in them, and its index among all the events.
using EventConsumer = std::function<void(const Results& results, uint32_t event, size_t index)>;

/// On one stream, and in order.
void run_events(const Engine& engine, std::span<const EventWords> events, const EventConsumer& consume);

/// Each stream fills a batch from its own place in the events, going round them if they are too few. It then uploads
/// and processes that again and again. The clock covers the uploads, all steps, and bringing back the kept tables.
double measure_events_per_second(const Engine& engine, std::span<const EventWords> events, uint32_t streams,
                                 double seconds);

/// The yardstick for that: how often `pass` runs in a second of this thread's processor time, so that other programs
/// cannot flatter the ratio.
double measure_plain_passes_per_second(const std::function<void()>& pass);

/// The body of `main`. It prints what `work` throws, and gives the exit status: 0, or 2 for that, or 3 if the output
/// could not be written.
int run_main(int count, char** words, const std::function<void(const Arguments&)>& work);

}  // namespace blau
