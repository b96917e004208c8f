#include "stream/batcher.hpp"

#include <gmock/gmock.h>

#include <future>
#include <map>

#include "stream/error.hpp"
#include "stream/static_sequence.hpp"
#include "stream/toy_algorithms.hpp"
#include "support/pipeline.hpp"

namespace blau {
namespace {

using namespace std::chrono_literals;

constexpr auto toy = steps(step<KeepMultiples>(), step<SortNumbers>(), step<Summarise>());

class Batching : public testing::Test {
protected:
  /// Its smallest number tells which it is.
  static EventWords event_for(uint64_t tag) { return {std::vector<uint32_t>(1 + tag % 7, tag + 1)}; }

  void record(const Results& results, std::span<const uint64_t> tags) {
    const std::lock_guard lock(mutex);
    for (uint32_t event = results.begin(); event < results.end(); ++event) {
      EXPECT_EQ(results.rows<Statistics>(event)[0].smallest, tags[event] + 1);
      ++times_seen[tags[event]];
    }
  }

  Engine engine{test::test_backend(), checked_sequence<toy>("toy"), {}, {4, 0, {"statistics"}}};
  std::mutex mutex;
  std::map<uint64_t, int> times_seen;
};

TEST_F(Batching, LaunchesAFullBatchWithoutWaiting) {
  std::promise<size_t> size;
  Batcher batcher(engine, 2, 1h, [&](const Results&, std::span<const uint64_t> tags) { size.set_value(tags.size()); });
  for (uint64_t tag = 0; tag < 5; ++tag) batcher.add(tag, event_for(tag));
  EXPECT_EQ(size.get_future().get(), 4);
}

TEST_F(Batching, LaunchesALoneEventAtItsDeadline) {
  std::promise<Batcher::Clock::time_point> launched;
  Batcher batcher(engine, 2, 20ms, [&](const Results&, auto) { launched.set_value(Batcher::Clock::now()); });
  const auto added = Batcher::Clock::now();
  batcher.add(0, event_for(0));
  EXPECT_GE(launched.get_future().get(), added + 20ms);
}

TEST_F(Batching, GivesEachEventOfSeveralThreadsOnce) {
  Batcher batcher(engine, 3, 20us, [&](const Results& results, auto tags) { record(results, tags); });
  std::vector<std::jthread> senders;
  for (uint64_t first = 0; first < 3; ++first) {
    senders.emplace_back([&, first] {
      for (uint64_t tag = first; tag < 601; tag += 3) batcher.add(tag, event_for(tag));
    });
  }
  senders.clear();
  batcher.finish();
  EXPECT_THAT(times_seen, testing::AllOf(testing::SizeIs(601), testing::Each(testing::Pair(testing::Lt(601), 1))));
}

TEST_F(Batching, RefusesAnEventWhileThereIsNoRoom) {
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future();
  Batcher batcher(engine, 1, 1h, [&](const Results& results, auto tags) {
    released.wait();
    record(results, tags);
  });
  std::vector<EventWords> events;
  for (uint64_t tag = 0; tag < 9; ++tag) events.push_back(event_for(tag));
  std::vector<std::span<const std::byte>> tables;
  for (const EventWords& event : events) tables.push_back(std::as_bytes(std::span(event[0])));
  EXPECT_EQ(batcher.try_add(0, tables), 8);
  release.set_value();
  batcher.add(9, event_for(9));
  batcher.finish();
  EXPECT_EQ(times_seen.size(), 9);
  EXPECT_FALSE(times_seen.contains(8));
}

TEST_F(Batching, HandsOnAFailure) {
  Batcher batcher(engine, 1, 1h, [](const Results&, auto) { throw Error("it broke"); });
  batcher.add(0, event_for(0));
  EXPECT_THROW(batcher.finish(), Error);
  EXPECT_THROW(batcher.add(1, event_for(1)), Error);
}

}  // namespace
}  // namespace blau
