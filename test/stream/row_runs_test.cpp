#include <gtest/gtest.h>

#include <random>

#include "stream/engine.hpp"
#include "stream/static_sequence.hpp"
#include "stream/window_algorithms.hpp"
#include "support/pipeline.hpp"

namespace blau {
namespace {

constexpr auto scanning = steps(step<ScanWindow>());

TEST(RowRuns, VisitsWhatAPlainLoopDoesInTablesOfAnySize) {
  const Engine engine(test::test_backend(), checked_sequence<scanning>("scanning"), {}, {1, 0, {"visits"}});
  Stream stream = engine.make_stream();
  Batch batch = engine.make_batch();
  std::mt19937 random(1);
  for (uint32_t trial = 0; trial < 400; ++trial) {
    const uint32_t count = 1 + trial % 40;
    std::vector<uint32_t> words(count), expected;
    for (uint32_t& value : words) value = random() % 40;
    for (int run = 0; run < 2; ++run) {
      const uint32_t begin = random() % (count + 1), size = random() % (count - begin + 1);
      words.insert(words.end(), {begin, size});
      for (uint32_t row = begin; row < begin + size; ++row) {
        if (words[row] % 2 == 1 && words[row] > 10) expected.insert(expected.end(), {row, words[row]});
      }
    }
    expected.resize(size_t{4} * count);
    batch.clear();
    batch.copy_event(EventWords{words});
    std::vector<uint32_t> found;
    stream.process(batch, [&](const Results& results) {
      const auto visits = results.rows<Visits>(0).span();
      found.assign(visits.data(), visits.data() + visits.size());
    });
    ASSERT_EQ(found, expected) << "in trial " << trial;
  }
}

}  // namespace
}  // namespace blau
