#include "host/run/turns.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <barrier>
#include <thread>

#include "stream/error.hpp"

namespace blau::test {
namespace {

TEST(Turns, LetsExactlySoManyWorkAtOnce) {
  Turns turns(2);
  std::atomic<int> working = 0;
  // With only one turn, nobody would get past this.
  std::barrier pair(2);
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 6; ++thread) {
    threads.emplace_back([&] {
      turns.take([&] {
        EXPECT_LE(++working, 2);
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        pair.arrive_and_wait();
        --working;
      });
    });
  }
}

TEST(Turns, GetsATurnBackFromWorkThatFails) {
  Turns turns(1);
  for (int trial = 0; trial < 2; ++trial) EXPECT_THROW(turns.take([] { throw Error("it broke"); }), Error);
}

}  // namespace
}  // namespace blau::test
