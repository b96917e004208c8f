// What must not matter, on events that are intact, damaged and too large.

#include <gmock/gmock.h>
#include <zstd.h>

#include "faults/bench.hpp"
#include "faults/damage.hpp"
#include "host/event/mdf_record.hpp"
#include "host/event/output_file.hpp"
#include "input/open_events.hpp"
#include "input/packet_builder.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/simulation.hpp"
#include "support/samples.hpp"

namespace blau::test {
namespace {

using simulated::Random;

std::vector<RawEvent> mixed_events(const Geometry& geometry) {
  const Simulation simulation(geometry, {.sample = "bs_jpsiphi", .pileup = 0.3});
  std::vector<RawEvent> events{simulation.simulate(1), simulation.simulate(2)};
  Random random(2, 0);
  for (size_t copy = 0; copy < 4; ++copy) events.push_back(damaged(events[copy % 2], random));

  // Which of two banks with one source is used must not depend on their order either.
  RawEvent repeated = events[0], large = events[1];
  for (const RawBank& bank : events[1].banks) {
    if (bank.type == BankType::scifi) repeated.banks.push_back(bank);
  }
  for (RawBank& bank : large.banks) {
    if (bank.type == BankType::ut) set_payload(large, bank, Buffer(2000));
  }
  repeated.storage = std::make_shared<std::array<RawEvent, 2>>(std::array{events[0], events[1]});
  events.insert(events.begin() + 3, {repeated, large});
  return events;
}

RawEvent with_stuck_sensors(RawEvent event) {
  for (const uint16_t source : {40, 60}) {
    set_payload(event, event.banks.emplace_back(RawBank{BankType::velo_clusters, 4, source}),
                Buffer(64000, std::byte{1}));
  }
  return event;
}

Buffer records_of(const std::vector<RawEvent>& events) {
  Buffer records;
  for (const RawEvent& event : events) append_mdf_record(records, event.banks, {});
  return records;
}

Buffer compressed(const Buffer& plain) {
  Buffer packed(ZSTD_compressBound(plain.size()));
  packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1));
  return packed;
}

class Invariance : public testing::Test {
protected:
  DecidedRun decide_file(const Buffer& content) const {
    OutputFile file(folder / "events");
    file.write(content);
    file.close();
    return bench.decide(*open_events({folder / "events"}, BankLists::abridged));
  }

  /// As the refusal of a smaller one names it.
  size_t smallest_pool(uint32_t events_per_batch) const {
    try {
      bench.decide(events, {.events_per_batch = events_per_batch, .pool_bytes = 1});
    } catch (const Error& error) {
      const std::string message = error.what(), before = "at least ";
      return std::stoul(message.substr(message.find(before) + before.size())) * 1000000;
    }
    throw std::logic_error("a pool of one byte was accepted");
  }

  TemporaryFolder folder;
  std::shared_ptr<const Geometry> geometry = nominal_geometry(-1, run_3_geometry);
  Bench bench{geometry};
  std::vector<RawEvent> events = mixed_events(*geometry);
};

TEST_F(Invariance, OfTheOrderOfEventsAndBanksAndOfBatchesAndStreams) {
  DecidedRun expected = bench.decide(events, {.events_per_batch = 1});
  ASSERT_GT(expected.events[0].rows["long_tracks"], 0);
  ASSERT_THAT(expected.events[3].errors, testing::Contains("bank_repeated"));
  ASSERT_THAT(expected.events[4].errors, testing::Contains("event_too_large"));
  Random random(1, 0);
  for (const Shape& shape : {Shape{2, 4}, Shape{5, 2}}) {
    for (size_t size = events.size(); size > 0; --size) {
      const size_t other = random.below(size);
      std::swap(events[size - 1], events[other]);
      std::swap(expected.events[size - 1], expected.events[other]);
      shuffle_banks(events[size - 1], random);
    }
    expect_same(bench.decide(events, shape), expected);
  }
  // The reader indexes a record's banks in its own way.
  expect_same(decide_file(records_of(events)), expected);
}

TEST_F(Invariance, OfTheContainerAndItsCompression) {
  const DecidedRun expected = bench.decide(events);
  expect_same(decide_file(compressed(records_of(events))), expected);
  expect_same(decide_file(build_packet(events)), expected);
}

TEST_F(Invariance, OfThePoolDownToTheSmallest) {
  // That pool has room for the VELO hits of one event at the limit, and each of these has over half as many.
  for (const size_t index : {0, 1}) events.push_back(with_stuck_sensors(events[index]));
  const size_t bytes = smallest_pool(10);
  EXPECT_THROW(bench.decide(events, {10, 1, bytes - 1000000}), Error);
  const DecidedRun cramped = bench.decide(events, {10, 1, bytes}), roomy = bench.decide(events, {10, 1, 4 * bytes});
  EXPECT_GT(cramped.outcome.retries, roomy.outcome.retries);
  expect_same(cramped, roomy);
}

}  // namespace
}  // namespace blau::test
