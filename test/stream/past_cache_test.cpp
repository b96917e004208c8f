#include "stream/past_cache.hpp"

#include <gtest/gtest.h>

#include <random>

namespace blau {
namespace {

TEST(PastCache, CopiesAnySizeToAnyPlaceAndTouchesNothingElse) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<std::byte> from(random() % 1500), found(1700, std::byte{7});
    for (std::byte& byte : from) byte = static_cast<std::byte>(random());
    const ptrdiff_t place = trial % 130;
    std::vector<std::byte> expected = found;
    std::ranges::copy(from, expected.begin() + place);
    PastCache().copy(from, &found[place]);
    ASSERT_EQ(found, expected) << from.size() << " bytes to " << place;
  }
}

}  // namespace
}  // namespace blau
