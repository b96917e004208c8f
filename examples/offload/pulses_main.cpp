// blau-offload-pulses: the least that a program needs to serve a sequence of its own.

#include <random>

#include "engine_program.hpp"
#include "find_pulses.hpp"
#include "stream/error.hpp"
#include "stream/static_sequence.hpp"

namespace blau::offload {
namespace {

constexpr auto pulse_steps = steps(step<FindPulses>());

/// Noise, in which about one sample in a hundred passes the threshold. A few events lack that, and so have an error.
std::vector<EventWords> simulate_waveforms() {
  std::mt19937 random(1);
  std::vector<EventWords> events(4096, {std::vector<uint32_t>(1024), {990}});
  for (EventWords& event : events) {
    for (uint32_t& sample : event.front()) sample = random() % 1000;
    if (random() % 100 == 0) event.back().clear();
  }
  return events;
}

void run(const Arguments& arguments) {
  ServerCommand command;
  const CommandLine help{
      .usage =
          "Usage: blau-offload-pulses SOCKET [OPTIONS]\n       blau-offload-pulses benchmark [OPTIONS]\n\n"
          "Finds the pulses in the waveforms that other processes send.",
      .examples = "  blau-offload-pulses pulses.socket --wait 0.2"};
  if (!command.parse(arguments, help)) return;
  const ServedSequence served{.sequence = checked_sequence<pulse_steps>("pulses"),
                              .tables = {served_table<Pulses>()},
                              .events_per_batch = command.hardware.batch_size(4096, 256)};
  if (!command.is_benchmark) return serve_sequence(served, command);
  if (!command.operands.empty()) throw Error("the benchmark makes its own waveforms. Give it no file.");
  benchmark_sequence(served, command, simulate_waveforms(), 128);
}

}  // namespace
}  // namespace blau::offload

int main(int count, char** words) { return blau::run_main(count, words, blau::offload::run); }
