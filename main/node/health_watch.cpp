#include "main/node/health_watch.hpp"

#include <fmt/format.h>

#include <utility>

#include "host/run/sums.hpp"
#include "main/command/terminal.hpp"
#include "main/run/count_warnings.hpp"

namespace blau {

void HealthWatch::add(const RunCounts& counts, const ShadowCheck* shadow) {
  counts_.add(counts);
  if (counts_.events > 0 && Clock::now() >= next_look_) look(shadow);
}

void HealthWatch::note(const Absences& absences) { add_to(absences_, absences); }

void HealthWatch::look(const ShadowCheck* shadow) {
  next_look_ = Clock::now() + std::chrono::minutes(1);
  for (const auto& [detector, events] : std::exchange(absences_, {})) {
    print_warning(absence_warning(detector, events, counts_.events));
  }
  for (const std::string& warning : count_warnings(std::exchange(counts_, {}))) print_warning(warning);
  const ShadowCounts checked = shadow != nullptr ? shadow->counts() : ShadowCounts{};
  if (std::exchange(known_differences_, checked.different) == checked.different) return;
  print_warning(fmt::format("the CPU has decided {} of {} events otherwise, first {}. Check the GPU.",
                            checked.different, checked.checked, checked.first_different));
}

}  // namespace blau
