#include <gmock/gmock.h>

#include "configuration/configuration.hpp"
#include "host/output/kept_record.hpp"
#include "host/run/shadow_check.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/simulation.hpp"
#include "support/pipeline.hpp"

namespace blau::test {
namespace {

TEST(ShadowCheck, CountsTheEventsThatItDecidesOtherwise) {
  Configuration configuration = load_configuration("hlt1_pp_forward");
  configuration.add_reports();
  const auto geometry = nominal_geometry();
  Conditions conditions = make_conditions(geometry, configuration.sequence);
  conditions.add(compile_menu(configuration.menu).program);
  const Simulation simulation(*geometry, {.sample = "z_mumu", .pileup = 0});
  const std::vector events{simulation.simulate(1), simulation.simulate(2), simulation.simulate(3)};

  ShadowCheck shadow(configuration.sequence, conditions, 1);
  run_sequence(configuration.sequence, conditions, events, [&](const Results& results, uint32_t event, size_t place) {
    shadow.check(events[place], results, event);
    if (place == 1) shadow.check(events[2], results, event);
  });
  shadow.wait_until_idle();
  EXPECT_EQ(shadow.counts().checked, 4);
  EXPECT_EQ(shadow.counts().different, 1);
  EXPECT_EQ(shadow.counts().first_different, "1:3");
}

}  // namespace
}  // namespace blau::test
