#include "host/run/workers.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>

static bool is_child = false;

/// A child abandons its parent's threads, which the sanitizer would call a leak.
extern "C" __attribute__((visibility("default"))) int __lsan_is_turned_off() { return is_child ? 1 : 0; }  // NOLINT

namespace blau::test {
namespace {

/// As Python's multiprocessing does. A test that expects an exit runs its statement in a forked child.
TEST(Workers, AForkedChildStartsItsOwnAndCanExit) {
  ASSERT_EQ(start_job(getpid).get(), getpid());
  const auto exit_with = [](auto status) {
    // A child that hangs is ended by this.
    alarm(20);
    is_child = true;
    std::exit(status());
  };
  EXPECT_EXIT(exit_with([] { return start_job([] { return 7; }).get(); }), testing::ExitedWithCode(7), "");
  EXPECT_EXIT(exit_with([] { return 8; }), testing::ExitedWithCode(8), "");
  EXPECT_EQ(start_job(getpid).get(), getpid());
}

}  // namespace
}  // namespace blau::test
