#include <nlohmann/json.hpp>

#include "command/command.hpp"
#include "input/simulation/hepmc.hpp"

namespace blau::test {
namespace {

using testing::HasSubstr;

std::string hepmc_of_muons(int events) {
  std::string text = "HepMC::Asciiv3-START_EVENT_LISTING\n";
  for (int event = 0; event < events; ++event) {
    text += "E 0 1 2\nU GEV MM\nP 1 0 2212 0 0 6800 6800 0.938 4\nP 2 1 13 1 2 40 40.06 0.106 1\n";
  }
  return text + "HepMC::Asciiv3-END_EVENT_LISTING\n";
}

TEST_F(Command, SimulatesEachEventOfAHepMcFileOrLeavesNoOutput) {
  if (!simulated::can_read_hepmc()) GTEST_SKIP() << "Install libhepmc3-dev to run this";
  const std::string text = hepmc_of_muons(70);
  write("whole.hepmc3", text);
  EXPECT_THAT(succeeds("simulate --hepmc whole.hepmc3 --pileup 0 -o out.mdf").output, HasSubstr("Wrote 70 events"));
  const std::string events = read("out.mdf");
  EXPECT_THAT(succeeds("simulate --hepmc whole.hepmc3 --pileup 0 -n 71 -o out.mdf").errors, HasSubstr("only 70"));

  write("cut.hepmc3", text.substr(0, text.rfind("P 2")));
  is_refused("simulate --hepmc cut.hepmc3 --pileup 0 -o new.mdf", {"cut.hepmc3, line 280", "ends without"});
  is_refused("simulate --hepmc cut.hepmc3 --pileup 0 -o out.mdf", {"cut.hepmc3"});
  is_refused("simulate --hepmc whole.hepmc3 -o whole.hepmc3", {"destroy"});
  is_refused("simulate --hepmc whole.hepmc3 --sample z_mumu -o new.mdf", {"--hepmc and --sample"});
  is_refused("simulate --hepmc missing.hepmc3 -o new.mdf", {"missing.hepmc3", "No such file"});
  is_refused("simulate --sample bs_phipi -o new.mdf", {"bs_phiphi"});
  is_refused("simulate --pileup 101 -o new.mdf", {"impossible"});
  EXPECT_TRUE(read("out.mdf") == events);
  EXPECT_EQ(shell("ls | grep -c mdf").output, "1\n");
}

TEST_F(Command, SimulatesTheSameBytesOnOneCoreAndIntoAPipe) {
  succeeds("simulate -n 6 --sample ds_kkpi --pileup 1 -o all.mdf");
  const Outcome outcome = shell(
      "core=$(taskset -cp $$ | grep -o '[0-9]*$'); "
      "taskset -c $core blau simulate -n 6 --sample ds_kkpi --pileup 1 -o /dev/fd/3 3>&1 >/dev/null | cmp - all.mdf");
  EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
}

TEST_F(Command, SimulatesTheSameEventsAsPacketsAndAsRecords) {
  succeeds("simulate -n 5 --pileup 1 -o events.mdf");
  succeeds("simulate -n 5 --pileup 1 -o events.mep --packing-factor 2");
  EXPECT_THAT(succeeds("inspect events.mep").output, HasSubstr("MEP of Run 3"));
  succeeds("check events.mdf --dump records.jsonl");
  succeeds("check events.mep --dump packets.jsonl");
  EXPECT_EQ(lines_of("packets.jsonl").size(), 5);
  EXPECT_TRUE(read("packets.jsonl") == read("records.jsonl"));
  is_refused("simulate -o events.mep --packing-factor 65536", {"1 to 65535"});
  is_refused("simulate -o events.mdf --packing-factor 2", {".mep"});
}

TEST_F(Command, RepeatedCollisionsWidenTheErrorsOfRates) {
  succeeds("simulate -n 12 --sample bs_jpsiphi --pileup 0 -o once.mdf");
  succeeds("run once.mdf --summary once.json");
  ASSERT_EQ(shell("cat once.mdf once.mdf once.mdf >thrice.mdf").status, 0);
  EXPECT_THAT(succeeds("run thrice.mdf --summary thrice.json").errors, HasSubstr("each of 12 collisions 3.0 times"));
  const auto once = nlohmann::json::parse(read("once.json")), thrice = nlohmann::json::parse(read("thrice.json"));
  EXPECT_EQ(once["collision_reuse"], 1);
  EXPECT_EQ(thrice["collision_reuse"], 3);
  double largest_error = 0;
  for (const auto& [name, line] : once["lines"].items()) {
    const double error = line["rate_error_hz"];
    EXPECT_NEAR(thrice["lines"][name]["rate_error_hz"], error, 1) << name;
    largest_error = std::max(largest_error, error);
  }
  EXPECT_GT(largest_error, 0);
}

}  // namespace
}  // namespace blau::test
