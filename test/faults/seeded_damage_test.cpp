// Simulated events with seeded damage. scripts/test-faults runs this with far more of them than CI can.

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <future>

#include "faults/bench.hpp"
#include "faults/damage.hpp"
#include "host/run/cores.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/simulation.hpp"

namespace blau::test {
namespace {

/// Each of the two formats gets half.
uint64_t share_of(const char* variable, uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return (text == nullptr ? otherwise : std::stoull(text)) / 2;
}

/// The first few are small, so that a short run is quick. Every third has only super-pixels, if it has any.
std::vector<RawEvent> simulate_originals(const Geometry& geometry, size_t count) {
  const Simulation quiet(geometry, {.sample = "bs_jpsiphi", .pileup = 0.3});
  const std::array usual{Simulation(geometry, {.sample = "bs_jpsiphi"}), Simulation(geometry, {.sample = "minbias"})};
  const Simulation lead(geometry, {.sample = "pbpb"});
  std::vector<RawEvent> events(count);
  const auto simulate_from = [&](size_t first) {
    for (size_t index = first; index < count; index += core_count()) {
      events[index] = (index < 3 ? quiet : (index % 100 == 99 ? lead : usual[index % 2])).simulate(index + 1);
      std::vector<RawBank>& banks = events[index].banks;
      if (index % 3 != 2 || std::ranges::count(banks, BankType::velo_pixels, &RawBank::type) == 0) continue;
      std::erase_if(banks, [](const RawBank& bank) { return bank.type == BankType::velo_clusters; });
    }
  };
  std::vector<std::future<void>> jobs;
  for (size_t core = 0; core < core_count(); ++core)
    jobs.push_back(std::async(std::launch::async, simulate_from, core));
  for (std::future<void>& job : jobs) job.get();
  return events;
}

void expect_damage_is_harmless(const GeometryVersions& versions) {
  const uint64_t count = share_of("BLAU_DAMAGED_EVENTS", 64);
  const uint64_t compared = std::min(count, share_of("BLAU_COMPARED_EVENTS", 32));
  const auto geometry = nominal_geometry(-1, versions);
  const Bench bench(geometry);
  // With no factor of five in their number, each of them comes both intact and damaged.
  const std::vector<RawEvent> originals = simulate_originals(*geometry, std::min<uint64_t>(count / 100, 200) * 5 + 3);
  const Shape shape = is_testing_gpu() ? Shape{500, 8} : Shape{7, core_count()};
  const std::vector<Decided> intact = bench.decide(originals, shape).events;

  DamagedEvents events(originals, count);
  uint64_t position = 0, with_errors = 0;
  const RunOutcome outcome = bench.run(events, shape, [&](const Decided& event) {
    if (DamagedEvents::is_intact(position)) {
      EXPECT_EQ(event, intact[position % intact.size()]) << "at position " << position;
    }
    with_errors += event.errors.empty() ? 0 : 1;
    ++position;
  });
  EXPECT_EQ(position, events.size());
  EXPECT_GT(with_errors, count / 4);
  fmt::print("{} damaged and {} intact events ran in {:.1f} s. {} raised faults: {}\n", count, position - count,
             outcome.seconds, with_errors, outcome.all.errors);

  DamagedEvents tested(originals, compared), on_cpu(originals, compared);
  expect_same(bench.decide(tested, shape), bench.decide(on_cpu, {4, core_count(), 0, false}));
  fmt::print("The first {} damaged events were compared with the CPU's.\n", compared);
}

TEST(SeededDamage, IsHarmlessInTheFormatsOf2018) { expect_damage_is_harmless({}); }

TEST(SeededDamage, IsHarmlessInTheFormatsOfRun3) { expect_damage_is_harmless(run_3_geometry); }

}  // namespace
}  // namespace blau::test
