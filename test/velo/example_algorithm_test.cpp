#include <gmock/gmock.h>

#include "configuration/sequences.hpp"
#include "find_steep_tracks.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "support/pipeline.hpp"

namespace blau {
namespace {

TEST(ManualsAlgorithm, ListsTheSteepTracks) {
  Sequence sequence = shipped_sequence("velo");
  sequence.steps.push_back({&algorithm_info<FindSteepTracks>, "steep", {{"min_slope", 0.25}}});
  const auto geometry = nominal_geometry();
  size_t total = 0;
  const auto compare = [&](const Results& results, uint32_t event, size_t /*position*/) {
    const auto states = results.rows<VeloEndStates>(event);
    std::vector<uint32_t> expected;
    for (uint32_t track = 0; track < states.size(); ++track) {
      if (std::hypot(states[track].tx, states[track].ty) > 0.25) expected.push_back(track);
    }
    const auto found = results.rows<SteepTracks>(event);
    ASSERT_EQ(found.size(), expected.size());
    for (uint32_t row = 0; row < found.size(); ++row) EXPECT_EQ(found[row], expected[row]);
    total += found.size();
  };
  test::run_sequence(sequence, geometry, test::simulate_events(*geometry, 2), compare);
  EXPECT_GT(total, 0);
}

}  // namespace
}  // namespace blau
