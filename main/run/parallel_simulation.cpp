#include "main/run/parallel_simulation.hpp"

#include <chrono>
#include <deque>
#include <future>

#include "host/run/cores.hpp"

namespace blau {

bool simulate_on_all_cores(const Simulation& simulation, Observer& observer, const std::function<void(RawEvent)>& take,
                           simulated::HepMcReader* hepmc, Share share) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  const uint64_t skipped = share.start(simulation.settings().events);
  uint64_t events = share.end(simulation.settings().events) - skipped;
  const size_t most_ahead = 2 * core_count();
  bool carries_on = true;
  std::deque<std::future<RawEvent>> ahead;
  uint64_t started = 0;
  for (uint64_t done = 0; done < events && carries_on; ++done) {
    while (started < events && ahead.size() < most_ahead) {
      std::optional<simulated::Collision> given = hepmc != nullptr ? hepmc->next() : std::nullopt;
      if (hepmc != nullptr && !given) {
        events = started;
      } else {
        ahead.push_back(
            std::async(std::launch::async, &Simulation::simulate, &simulation, skipped + ++started, std::move(given)));
      }
    }
    if (ahead.empty()) break;
    take(ahead.front().get());
    ahead.pop_front();
    const std::chrono::duration<double> time = Clock::now() - start;
    carries_on =
        observer.carry_on({done + 1, time.count(), static_cast<double>(done + 1) / static_cast<double>(events)});
  }
  observer.end_progress();
  return carries_on;
}

}  // namespace blau
