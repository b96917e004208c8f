#include "host/run/run_counts.hpp"

namespace blau {

void RunCounts::add(const Results& results) {
  events += results.end() - results.begin();
  for (const Results::Total& total : results.totals()) {
    (total.is_fault ? errors : counters)[std::string(total.name)] += total.count;
  }
}

void RunCounts::add(const RunCounts& other) {
  events += other.events;
  for (const auto& [name, count] : other.errors) errors[name] += count;
  for (const auto& [name, count] : other.counters) counters[name] += count;
}

}  // namespace blau
