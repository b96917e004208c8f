#include "main/run/parallel_simulation.hpp"

#include <chrono>
#include <deque>
#include <future>

#include "host/run/hardware.hpp"
#include "main/command/terminal.hpp"

namespace blau {

bool simulate_on_all_cores(const Simulation& simulation, const std::function<void(RawEvent)>& take,
                           simulated::HepMcReader* hepmc) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  uint64_t events = simulation.settings().events;
  const size_t most_ahead = 2 * core_count();
  ProgressBar bar;
  std::deque<std::future<RawEvent>> ahead;
  uint64_t started = 0;
  for (uint64_t done = 0; done < events; ++done) {
    if (was_interrupted()) return false;
    while (started < events && ahead.size() < most_ahead) {
      std::optional<simulated::Collision> given = hepmc != nullptr ? hepmc->next() : std::nullopt;
      if (hepmc != nullptr && !given) {
        events = started;
      } else {
        ahead.push_back(
            std::async(std::launch::async, &Simulation::simulate, &simulation, ++started, std::move(given)));
      }
    }
    if (ahead.empty()) break;
    take(ahead.front().get());
    ahead.pop_front();
    if (done % (8 * most_ahead) != 0) continue;
    const std::chrono::duration<double> time = Clock::now() - start;
    bar.show({done, time.count(), static_cast<double>(done) / static_cast<double>(events)});
  }
  return true;
}

}  // namespace blau
