#include "host/run/pool.hpp"

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <barrier>
#include <memory>
#include <thread>

#include "stream/error.hpp"

namespace blau::test {
namespace {

TEST(Pool, LendsEveryThingAndEachToOneThreadAtATime) {
  Pool<int> pool(2, [next = std::make_shared<int>(0)] { return (*next)++; });
  std::array<std::atomic<int>, 2> borrowers{};
  // With only one thing lent, nobody would get past this.
  std::barrier pair(2);
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 6; ++thread) {
    threads.emplace_back([&] {
      pool.lend([&](int thing) {
        EXPECT_EQ(++borrowers.at(thing), 1);
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        pair.arrive_and_wait();
        --borrowers.at(thing);
      });
    });
  }
}

TEST(Pool, GetsAThingBackFromWorkThatFails) {
  Pool<std::unique_ptr<int>> pool(1, [] { return std::make_unique<int>(7); });
  EXPECT_THROW(pool.lend([](auto& /*thing*/) { throw Error("it broke"); }), Error);
  pool.lend([](const auto& thing) { EXPECT_EQ(*thing, 7); });
}

}  // namespace
}  // namespace blau::test
