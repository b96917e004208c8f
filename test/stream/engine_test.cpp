#include "stream/engine.hpp"

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "host/run/run_counts.hpp"
#include "stream/error.hpp"
#include "stream/static_sequence.hpp"
#include "stream/toy_algorithms.hpp"
#include "support/pipeline.hpp"

namespace blau {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Event = std::vector<uint32_t>;

constexpr auto toy = steps(step<KeepMultiples>(), step<SortNumbers>(), step<Summarise>());

struct Outcome {
  std::vector<Event> sorted;
  std::vector<Statistic> statistics;
  std::vector<std::vector<std::string>> errors;
  test::Totals totals;
  RunCounts counts;
  uint64_t retries = 0;
};

Outcome run(const Sequence& sequence, const std::vector<Event>& events, uint32_t batch_size, size_t pool_bytes = 0,
            const std::string& sorted_table = "sorted_numbers") {
  const Engine engine(test::test_backend(), sequence, {}, {batch_size, pool_bytes, {sorted_table, "statistics"}});
  Stream stream = engine.make_stream();
  Batch batch = engine.make_batch();
  Outcome outcome;
  const auto consume = [&](const Results& results) {
    for (const auto& total : results.totals()) outcome.totals[std::string(total.name)] += total.count;
    RunCounts part;
    part.add(results, nullptr, {});
    outcome.counts.add(part);
    for (uint32_t event = results.begin(); event < results.end(); ++event) {
      const auto sorted = results.rows<SortedNumbers>(event, sorted_table).span();
      const auto errors = results.errors(event);
      outcome.sorted.emplace_back(sorted.data(), sorted.data() + sorted.size());
      outcome.statistics.push_back(results.rows<Statistics>(event)[0]);
      outcome.errors.emplace_back(errors.begin(), errors.end());
    }
  };
  for (const Event& event : events) {
    while (!batch.copy_event(EventWords(batch.inputs().size(), event))) {
      stream.process(batch, consume);
      batch.clear();
    }
  }
  stream.process(batch, consume);
  outcome.retries = stream.retries();
  return outcome;
}

std::vector<Event> random_events() {
  std::mt19937 random(1);
  std::vector<Event> events;
  for (const size_t size : {0, 1, 2, 31, 32, 33, 2999, 127, 128, 129, 700, 0, 3000, 1500, 5, 2048}) {
    Event& event = events.emplace_back(size);
    for (uint32_t& value : event) value = random() % (size % 2 == 0 ? 1 << 20 : 300);
  }
  return events;
}

float tree_sum(const Event& values, size_t width) {
  std::vector<float> partial(width);
  for (size_t item = 0; item < values.size(); ++item) partial[item % width] += static_cast<float>(values[item]) / 3;
  for (; width > 1; width /= 2) {
    for (size_t lane = 0; lane < width / 2; ++lane) partial[lane] += partial[lane + width / 2];
  }
  return partial[0];
}

void expect_statistics(const Statistic& found, const Event& values) {
  std::set<uint32_t> digits;
  uint32_t offset = 0, weighted_offsets = 0;
  for (size_t item = 0; item < values.size(); ++item) {
    digits.insert(values[item] % 10);
    weighted_offsets += item * offset;
    offset += values[item] % 10;
  }
  EXPECT_EQ(found.count, values.size());
  EXPECT_EQ(found.smallest, values.empty() ? ~0U : *std::min_element(values.begin(), values.end()));
  EXPECT_EQ(found.distinct_digits, digits.size());
  EXPECT_EQ(found.weighted_offsets, weighted_offsets);
  EXPECT_EQ(found.narrow_sum, tree_sum(values, 4));
  EXPECT_EQ(found.wide_sum, tree_sum(values, 32));
}

TEST(Engine, GroupOperationsEqualPlainLoopsAtAnyBatchSize) {
  const auto events = random_events();
  for (const uint32_t batch_size : {1, 3, 16}) {
    Sequence sequence = checked_sequence<toy>("toy");
    sequence.set(batch_size == 3 ? "sort_numbers.use_bins=false" : "sort_numbers.use_bins=true");
    const Outcome outcome = run(sequence, events, batch_size);
    ASSERT_EQ(outcome.sorted.size(), events.size());
    for (size_t event = 0; event < events.size(); ++event) {
      Event sorted = events[event];
      std::sort(sorted.begin(), sorted.end());
      EXPECT_EQ(outcome.sorted[event], sorted);
      expect_statistics(outcome.statistics[event], events[event]);
    }
  }
}

TEST(Engine, ABatchThatOverflowsRunsInPartsAndCountsOnce) {
  const auto events = random_events();
  Sequence sequence = checked_sequence<toy>("toy");
  sequence.set("keep_multiples.divisor=2");
  test::Totals expected;
  for (const Event& event : events) {
    expected["zero"] += std::count(event.begin(), event.end(), 0);
    expected["dropped"] += std::count_if(event.begin(), event.end(), [](uint32_t value) { return value % 2 == 1; });
  }
  const Outcome alone = run(sequence, events, 1);
  const Outcome together = run(sequence, events, 16);
  EXPECT_EQ(alone.retries, 0);
  EXPECT_GT(together.retries, 0);
  EXPECT_EQ(together.totals, expected);
  EXPECT_EQ(together.sorted, alone.sorted);
  EXPECT_EQ(together.errors, alone.errors);
}

TEST(Engine, AHistogramCountsEachValueOnceAtAnyBatchSize) {
  const auto events = random_events();
  std::vector<uint64_t> expected(12);
  for (const Event& event : events) {
    for (const uint32_t value : event) ++expected[value < 50 ? 0 : std::min((value - 50) / 20 + 1, 11U)];
  }
  for (const uint32_t batch_size : {1, 16}) {
    const Outcome outcome = run(checked_sequence<toy>("toy"), events, batch_size);
    EXPECT_EQ(outcome.retries > 0, batch_size > 1);
    EXPECT_EQ(outcome.counts.histograms.at("sizes").cells, expected);
  }
}

TEST(Engine, ABatchWithoutRawDataLeavesOutTheIdleStepsAlone) {
  const Engine engine(test::test_backend(), checked_sequence<toy>("toy"), {}, {2});
  Batch batch = engine.make_batch();
  const auto work = [&] { return std::array{batch.has_work_for(0), batch.has_work_for(1), batch.has_work_for(2)}; };
  batch.add_event(std::array<size_t, 1>{0});
  EXPECT_THAT(work(), ElementsAre(false, false, true));
  batch.add_event(std::array<size_t, 1>{1});
  EXPECT_THAT(work(), ElementsAre(true, true, true));
  batch.clear();
  EXPECT_THAT(work(), ElementsAre(false, false, true));
}

TEST(Engine, AnEventPastALimitIsTooLargeAndHarmsNoOther) {
  const Outcome outcome = run(checked_sequence<toy>("toy"), {{2, 1}, Event(3001, 1), Event(4001, 1), {0, 3}}, 4);
  EXPECT_THAT(outcome.sorted, ElementsAre(Event{1, 2}, Event{}, Event{}, Event{0, 3}));
  EXPECT_THAT(outcome.errors, ElementsAre(ElementsAre(), ElementsAre("event_too_large"), ElementsAre("event_too_large"),
                                          ElementsAre("zero")));
  EXPECT_EQ(outcome.totals.at("event_too_large"), 2);
}

TEST(Engine, TheSmallestPoolGivesTheSameResults) {
  const Sequence sequence = checked_sequence<toy>("toy");
  size_t too_small = 1, enough = 1 << 30;
  while (enough - too_small > 1) {
    const size_t bytes = (too_small + enough) / 2;
    try {
      EXPECT_LE(make_plan(sequence, 16, bytes, {"sorted_numbers", "statistics"}).pool_bytes, bytes);
      enough = bytes;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("Give each stream at least"));
      too_small = bytes;
    }
  }
  EXPECT_EQ(run(sequence, random_events(), 16, enough).sorted, run(sequence, random_events(), 16).sorted);
}

constexpr auto twice =
    steps(toy, step<KeepMultiples>("keep_threes").writes<Numbers>("threes"),
          step<SortNumbers>("sort_threes").reads<Numbers>("threes").writes<SortedNumbers>("sorted_threes"));

TEST(Engine, AnAlgorithmRunsTwiceUnderTwoNames) {
  Sequence sequence = checked_sequence<twice>("twice");
  sequence.set("keep_threes.divisor=3");
  const Outcome outcome = run(sequence, {{9, 4, 3, 5}}, 1, 0, "sorted_threes");
  EXPECT_THAT(outcome.sorted, ElementsAre(Event{3, 9}));
  EXPECT_EQ(outcome.statistics[0].count, 4);
  EXPECT_EQ(outcome.counts.histograms.at("sizes").cells[0], 2 * 4);
}

TEST(Plan, AHistogramWithImpossibleOrConflictingBinsIsRefused) {
  const auto refusal = [](const Histogram& histogram) {
    return [port = histogram.describe()] {
      const AlgorithmInfo algorithm{.ports = {&port, 1}};
      Sequence sequence = checked_sequence<toy>("toy");
      sequence.steps.push_back({&algorithm, "mine"});
      make_plan(sequence, 1, 0, {});
    };
  };
  for (const Histogram& histogram : {Histogram("new", "", "", 0, 0, 1), Histogram("new", "", "", 10001, 0, 1),
                                     Histogram("new", "", "", 5, 1, 1), Histogram("new", "", "", 5, 0, infinity)}) {
    EXPECT_THAT(refusal(histogram), ThrowsMessage<Error>(HasSubstr("Give it 1 to 10000")));
  }
  EXPECT_THAT(refusal({"sizes", "", "", 11, 49.5F, 249.5F}), ThrowsMessage<Error>(HasSubstr("of mine has other bins")));
}

constexpr auto without_numbers = steps(step<Summarise>());

TEST(Engine, AnOptionalInputThatNothingProducesIsEmpty) {
  expect_statistics(run(checked_sequence<without_numbers>("alone"), {{1, 2}}, 1).statistics.at(0), {});
}

TEST(Plan, TablesShareMemoryOnlyIfTheirLifetimesDoNotOverlap) {
  const Plan plan = make_plan(checked_sequence<twice>("twice"), 100, 0, {"statistics"});
  size_t sharing = 0;
  for (const PlannedTable& one : plan.tables) {
    EXPECT_LE(one.columns + one.bytes(), plan.pool_bytes);
    for (const PlannedTable& other : plan.tables) {
      if (&one == &other || one.columns > other.columns || one.columns + one.bytes() <= other.columns) continue;
      EXPECT_TRUE(one.last_step < other.first_step || other.last_step < one.first_step)
          << one.name << " " << other.name;
      ++sharing;
    }
  }
  EXPECT_GT(sharing, 0);
  EXPECT_EQ(plan.find("statistics")->last_step, 4);
}

// The compiler runs the same planner.
constexpr FlowFault without_producer = [] { return FlowFault(trace_data_flow(steps(step<SortNumbers>())).fault); }();
static_assert(without_producer.kind == FlowFault::Kind::not_produced && without_producer.table == "numbers");

TEST(Sequence, ABrokenDataFlowIsRefusedByName) {
  const auto refusal = [](const auto& list) {
    Sequence sequence{"broken"};
    for (const StaticStep& step : list) sequence.steps.push_back(step.plain());
    return [sequence] { sequence.validate(); };
  };
  EXPECT_THAT(refusal(steps(step<SortNumbers>(), step<KeepMultiples>())),
              ThrowsMessage<Error>(HasSubstr("sort_numbers reads numbers, which nothing produces")));
  EXPECT_THAT(refusal(steps(toy, step<Summarise>("again"))),
              ThrowsMessage<Error>(HasSubstr("again writes statistics")));
  EXPECT_THAT(refusal(steps(toy, step<Summarise>())), ThrowsMessage<Error>(HasSubstr("two steps called summarise")));
  EXPECT_THAT(refusal(steps(toy, step<SortNumbers>("again").reads<Numbers>("statistics"))),
              ThrowsMessage<Error>(HasSubstr("holds other rows")));
}

TEST(Sequence, AMistypedParameterGetsItsRemedy) {
  const auto setting = [](const char* text) { return [text] { checked_sequence<toy>("toy").set(text); }; };
  EXPECT_THAT(setting("keep_multiple.divisor=2"), ThrowsMessage<Error>(HasSubstr("Did you mean 'keep_multiples'?")));
  EXPECT_THAT(setting("keep_multiples.divider=2"), ThrowsMessage<Error>(HasSubstr("Did you mean 'divisor'?")));
  EXPECT_THAT(setting("divisor=2.5"), ThrowsMessage<Error>(HasSubstr("ALGORITHM.PARAMETER=VALUE")));
  for (const char* text : {"keep_multiples.divisor=0", "keep_multiples.divisor=2.5", "keep_multiples.divisor=two",
                           "keep_multiples.divisor=nan", "keep_multiples.divisor="}) {
    EXPECT_THAT(setting(text), ThrowsMessage<Error>(HasSubstr("Give a whole number from 1 up to 100")));
  }
}

}  // namespace
}  // namespace blau
