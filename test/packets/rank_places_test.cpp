#include "host/run/rank_places.hpp"

#include <gmock/gmock.h>

namespace blau::test {
namespace {

using testing::ElementsAre;

/// Dealt to two machines in turn. On the second, the ranks are bound to two sockets.
const std::vector<RankPlace> places{{"feed", "a", 0xFF}, {"node", "b", 0x0F}, {"node", "a", 0xFF},
                                    {"node", "b", 0xF0}, {"node", "a", 0xFF}, {"node", "b", 0x0F}};

TEST(RankPlaces, NodesTakeTheGpusOfTheirMachineInTurn) {
  std::vector<int> gpus;
  for (uint32_t rank = 1; rank < places.size(); ++rank) gpus.push_back(gpu_in_turn(places, rank, 2));
  EXPECT_THAT(gpus, ElementsAre(0, 0, 1, 1, 0));
  EXPECT_EQ(gpu_in_turn(places, 5, 0), 0);
}

TEST(RankPlaces, CoresAreSharedOnlyWithRanksThatMayUseThem) {
  std::vector<uint32_t> sharers;
  for (uint32_t rank = 0; rank < places.size(); ++rank) sharers.push_back(ranks_on_its_cores(places, rank));
  EXPECT_THAT(sharers, ElementsAre(3, 2, 3, 1, 3, 2));
}

}  // namespace
}  // namespace blau::test
