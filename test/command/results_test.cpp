// What the command prints and writes when all is well.

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "command/command.hpp"

namespace blau::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::SizeIs;

constexpr const char* half_menu = R"({"version": 1, "base": "hlt1_pp_default", "base_lines": false,
  "lines": [{"name": "Hlt1All", "on": "event"}, {"name": "Hlt1Half", "on": "event", "prescale": 0.5}]})";

TEST_F(Command, ExplainsItself) {
  EXPECT_THAT(succeeds("--version").output, ContainsRegex("^blau [0-9]+\\.[0-9]+\\.[0-9]+\n$"));
  for (const std::string command : {"", "run", "check", "simulate", "inspect", "list"}) {
    EXPECT_THAT(succeeds(command + " --help").output, AllOf(HasSubstr("Usage: blau"), HasSubstr("Examples:\n  blau")));
  }
  const std::string list = succeeds("list").output;
  for (const char* entry :
       {"hlt1_pp_default", "find_velo_tracks", "max_scatter", "Hlt1TrackMVA", "ip_chi2", "minbias"}) {
    EXPECT_THAT(list, HasSubstr(entry));
  }
}

TEST_F(Command, TriggersOnSimulatedEventsIfGivenNone) {
  const Outcome outcome = succeeds("-n 3");
  EXPECT_THAT(outcome.errors, HasSubstr("own simulation"));
  EXPECT_THAT(outcome.errors, testing::Not(HasSubstr("warning")));
  EXPECT_THAT(outcome.output, testing::Not(ContainsRegex("decay_validator[^\n]*\n\n")));
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("velo_validator validation: 3 events"), HasSubstr("Hlt1TrackMVA:"),
                                    HasSubstr(" events/s")));
}

TEST_F(Command, TakesAllensCommandLineAndPrintsWhatItsScriptsRead) {
  succeeds("simulate -n 3 --pileup 1 -o events.mdf --write-geometry geometry");
  const Outcome outcome = succeeds(
      "--sequence velo_validation --mdf events.mdf,events.mdf -g geometry -n 4 --events-per-slice=500 -m 100 -r 3 -t 2 "
      "--device 0 -v 3 -p 0 --summary summary.json");
  EXPECT_THAT(outcome.output,
              AllOf(ContainsRegex("^ select device to use \\(--device\\): 0, [^\n]+\nProcessing complete\n"),
                    HasSubstr("velo_validator validation: 4 events"),
                    ContainsRegex("\n[0-9]+\\.[0-9]{6} events/s\nRan test for [0-9]+\\.[0-9]{6} seconds\n$")));
  EXPECT_EQ(outcome.output.find("events/s"), outcome.output.rfind("events/s"));
  EXPECT_EQ(Json::parse(read("summary.json"))["events"], 12);
}

TEST_F(Command, DumpsElectronsAndSaysWhenTheGeometryHasNoCalorimeter) {
  succeeds("simulate -n 4 --sample bu_jpsik_ee -o events.mdf --write-geometry geometry");
  EXPECT_THAT(succeeds("check events.mdf --dump all.jsonl").output, HasSubstr("Electrons identified"));
  EXPECT_THAT(read("all.jsonl"), AllOf(HasSubstr(R"("is_electron": true)"), HasSubstr(R"("is_electron": false)")));
  succeeds("events.mdf --sequence forward --dump tracks.jsonl");
  EXPECT_THAT(read("tracks.jsonl"), AllOf(HasSubstr("long_tracks"), testing::Not(HasSubstr(R"("is_)"))));

  shell("rm geometry/ecal_geometry.bin");
  EXPECT_THAT(succeeds("events.mdf -g geometry --any-geometry").errors, HasSubstr("lacks ecal_geometry.bin"));
}

TEST_F(Command, WritesTheSameBytesForAnyBatchSizeAndThreadCount) {
  succeeds("simulate -n 9 --sample bs_jpsiphi -o events.mdf");
  succeeds("events.mdf --backend cpu -t 1 --events-per-slice 1 --dump first.jsonl --output-file first.mdf");
  ASSERT_THAT(lines_of("first.jsonl"), SizeIs(9));
  for (const std::string shape : {"-t 3 --events-per-slice 2", "-t 2 --events-per-slice 100 -r 2 --resident"}) {
    succeeds("events.mdf --dump again.jsonl --output-file again.mdf " + shape);
    EXPECT_TRUE(read("again.jsonl") == read("first.jsonl")) << shape;
    EXPECT_TRUE(read("again.mdf") == read("first.mdf")) << shape;
  }

  const std::vector<std::string> all = lines_of("first.jsonl");
  const uint32_t run = Json::parse(all[0])["run"];
  const Outcome chosen = succeeds(fmt::format("events.mdf --event {0}:8,{0}:2,{0}:77 --dump chosen.jsonl", run));
  EXPECT_TRUE(lines_of("chosen.jsonl") == (std::vector{all[1], all[7]}));
  EXPECT_THAT(chosen.errors, HasSubstr(":77 was not found"));
}

TEST_F(Command, KeepsTheOrderWhenBatchesEndAmongTheEventsOfOneWorker) {
  constexpr size_t events = 150;
  succeeds(fmt::format("simulate -n {} --sample pbpb_upc -o events.mdf", events));
  succeeds("events.mdf --sequence velo -t 1 --events-per-slice 1 --dump single.jsonl");
  succeeds("events.mdf --sequence velo -t 3 --events-per-slice 47 --dump batched.jsonl");
  const std::vector<std::string> lines = lines_of("batched.jsonl");
  ASSERT_THAT(lines, SizeIs(events));
  for (size_t index = 0; index < events; ++index) EXPECT_EQ(Json::parse(lines[index])["event"], index + 1);
  EXPECT_TRUE(lines == lines_of("single.jsonl"));
}

TEST_F(Command, CountsTheSameEventsInEveryOutput) {
  constexpr int events = 20;
  succeeds(fmt::format("simulate -n {} --pileup 0.5 -o events.mdf", events));
  write("menu.json", half_menu);
  const Outcome outcome =
      succeeds("events.mdf --sequence menu.json --dump all.jsonl --summary summary.json --output-file kept.mdf");
  int half = 0, number = 0;
  for (const std::string& line : lines_of("all.jsonl")) {
    const Json event = Json::parse(line);
    EXPECT_EQ(event["event"], ++number);
    EXPECT_EQ(event["lines"][0], "Hlt1All");
    if (event["lines"].back() == "Hlt1Half") ++half;
  }
  EXPECT_THAT(half, AllOf(testing::Gt(0), testing::Lt(events)));

  const Json summary = Json::parse(read("summary.json"));
  EXPECT_EQ(summary["events"], events);
  EXPECT_EQ(summary["selected"], events);
  EXPECT_EQ(summary["errors"], Json::object());
  EXPECT_EQ(summary["lines"]["Hlt1Half"]["count"], half);
  EXPECT_DOUBLE_EQ(summary["lines"]["Hlt1Half"]["rate_hz"], 30e6 * half / events);
  EXPECT_THAT(outcome.output, AllOf(ContainsRegex(fmt::format("Hlt1Half: +{}/ +{}, ", half, events)),
                                    testing::EndsWith("Wrote 20/20 events to kept.mdf\n")));
  EXPECT_EQ(Json::parse(read("kept.mdf.lines.json"))["Hlt1SelectionID"]["2"], "Hlt1HalfDecision");

  // Kept events are input like any other, and a prescale picks the same ones again.
  write("half.json", R"({"version": 1, "base": "hlt1_pp_default", "base_lines": false,
                         "lines": [{"name": "Hlt1Half", "on": "event", "prescale": 0.5}]})");
  succeeds("kept.mdf --sequence half.json --output-file half.mdf");
  EXPECT_THAT(succeeds("inspect half.mdf").output, HasSubstr(fmt::format("Events: {}\n", half)));
}

TEST_F(Command, GivesExclusiveRatesAndTheBandwidthOfTheRecordsItWrites) {
  constexpr int events = 12;
  succeeds(fmt::format("simulate -n {} --pileup 0.5 -o events.mdf", events));
  write("menu.json", half_menu);
  succeeds("events.mdf --sequence menu.json --summary written.json --output-file kept.mdf");
  succeeds("events.mdf --sequence menu.json --summary counted.json -r 2 -t 2 --events-per-slice 5");
  const Json written = Json::parse(read("written.json")), counted = Json::parse(read("counted.json"));
  const int half = written["lines"]["Hlt1Half"]["count"];
  EXPECT_DOUBLE_EQ(counted["lines"]["Hlt1All"]["exclusive_rate_hz"], 30e6 * (events - half) / events);
  EXPECT_EQ(counted["lines"]["Hlt1Half"]["exclusive_rate_hz"], 0);

  // The file, less the truth, the simulation's own bank and the selection reports.
  const std::string file = read("kept.mdf");
  size_t bytes = file.size();
  for (size_t place = 0, record_end = 0; place < file.size();) {
    const auto byte = [&](size_t offset) -> size_t { return static_cast<uint8_t>(file[place + offset]); };
    if (place == record_end) {
      record_end += byte(0) + (byte(1) << 8) + (byte(2) << 16);
      place += 48;
    }
    const size_t length = (byte(2) + (byte(3) << 8) + 3) / 4 * 4, type = byte(4);
    if (type == 32 || type == 33 || type == 250 || type == 54) bytes -= length;
    place += length;
  }
  for (const Json& summary : {written, counted}) {
    EXPECT_DOUBLE_EQ(summary["all_lines"]["bytes_per_second"], 30e6 * bytes / events);
  }
}

TEST_F(Command, TellsDecisionsOnTheSignalFromOthers) {
  write("menu.json", R"({"version": 1, "base": "hlt1_pp_default", "base_lines": false, "lines": [
    {"name": "Hlt1Soft", "on": "track", "cut": "pt < 1*GeV and pt > 0.9*GeV"},
    {"name": "Hlt1Hard", "on": "track", "cut": "pt > 15*GeV"},
    {"name": "Hlt1Photon", "on": "photon", "cut": "pt > 2*GeV"}]})");
  const auto check = [&](const std::string& sample) {
    succeeds(fmt::format("simulate -n 8 --pileup 1 --sample {0} -o {0}.mdf", sample));
    succeeds(fmt::format("check {}.mdf --sequence menu.json --summary summary.json", sample));
    return Json::parse(read("summary.json"))["physics"];
  };
  const Json muons = check("z_mumu"), photons = check("bs_gammagamma");
  EXPECT_GT(muons["signal/Hlt1Soft/efficiency"]["numerator"], 2);
  EXPECT_EQ(muons["signal/Hlt1Soft/tos_efficiency"]["numerator"], 0);
  EXPECT_GT(muons["signal/Hlt1Hard/tos_efficiency"]["numerator"], 4);
  EXPECT_EQ(photons["signal/Hlt1Photon/tos_efficiency"]["denominator"], 8);
  EXPECT_GT(photons["signal/Hlt1Photon/tos_efficiency"]["numerator"], 2);
}

TEST_F(Command, SummarisesACheckForPlots) {
  succeeds("simulate -n 8 --pileup 1 --sample z_mumu -o events.mdf");
  succeeds("check events.mdf --profile -t 2 --events-per-slice 3 --summary parts.json");
  succeeds("check events.mdf -t 1 --summary whole.json");
  const Json parts = Json::parse(read("parts.json")), whole = Json::parse(read("whole.json"));
  for (const char* key : {"binned", "binned_resolutions", "histograms", "line_overlaps", "losses"}) {
    EXPECT_FALSE(whole.at(key).empty()) << key;
    EXPECT_EQ(parts.at(key), whole.at(key)) << key;
  }
  EXPECT_GT(parts.at("step_seconds").at("find_velo_tracks"), 0);
  EXPECT_FALSE(whole.contains("step_seconds"));
  EXPECT_EQ(whole["physics"]["long/ghost_rate"]["better"], "lower");
  for (const auto& [line, shared] : whole["line_overlaps"].items())
    EXPECT_EQ(shared[line], whole["lines"][line]["count"]);
}

TEST_F(Command, DumpsOnlyWhatTheSequenceMakes) {
  succeeds("simulate -n 1 --sample z_mumu -o event.mdf");
  const Outcome outcome = succeeds("event.mdf --sequence pv --dump event.jsonl --profile");
  const Json event = Json::parse(read("event.jsonl"));
  EXPECT_GE(event["velo_tracks"][0]["ids"].size(), 3);
  EXPECT_LT(std::abs(event["primary_vertices"][0]["z"].get<double>()), 300);
  EXPECT_FALSE(event.contains("long_tracks"));
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("Memory plan"), ContainsRegex("find_primary_vertices +[0-9.]+ +[0-9.]+%")));
}

TEST_F(Command, FailsItsCheckWhenASearchWindowIsNarrowed) {
  succeeds("simulate -n 8 -o events.mdf");
  const std::string check = "check events.mdf --sequence velo ";
  succeeds(check + "--write-reference good.json --summary summary.json");
  const Json efficiency = Json::parse(read("summary.json"))["physics"]["velo/02_long/efficiency"];
  EXPECT_GT(efficiency["numerator"].get<double>(), 0.95 * efficiency["denominator"].get<double>());
  const Json binned = Json::parse(read("summary.json"))["binned"]["velo/02_long/efficiency/eta"];
  const std::vector<int> found = binned["numerators"];
  EXPECT_EQ(std::accumulate(found.begin(), found.end(), 0), efficiency["numerator"]);
  EXPECT_THAT(binned["edges"], SizeIs(found.size() + 1));
  EXPECT_THAT(succeeds(check + "--reference good.json").output, HasSubstr("Passed: 0 of"));

  const std::string reference = read("good.json");
  const Outcome narrowed = shell("blau " + check + "--reference good.json --write-reference good.json " +
                                 "--set find_velo_tracks.max_miss=0.03");
  EXPECT_EQ(narrowed.status, 1);
  EXPECT_THAT(narrowed.output, AllOf(ContainsRegex("velo/02_long/efficiency [^\n]*REGRESSION"), HasSubstr("FAILED")));
  EXPECT_EQ(read("good.json"), reference);
}

TEST_F(Command, FailsItsCheckWhenALineLosesEvents) {
  succeeds("simulate -n 20 --pileup 0.5 -o events.mdf");
  write("menu.json", half_menu);
  succeeds("check events.mdf --sequence menu.json --write-reference good.json");
  const Outcome tighter =
      shell("sed -i s/0.5/0.01/ menu.json && blau check events.mdf --sequence menu.json --reference good.json");
  EXPECT_EQ(tighter.status, 1);
  EXPECT_THAT(tighter.output, ContainsRegex("lines/Hlt1Half/efficiency [^\n]*REGRESSION"));
}

TEST_F(Command, RunsOnEveryLhcbSample) {
  SKIP_WITHOUT_SAMPLES();
  const auto quoted = [](const std::string& name) { return " '" + sample(name).string() + "'"; };
  const std::string geometry = "-g" + quoted("lhcb/geometry");
  std::string files;
  for (const char* name : {"minbias-2018.mdf", "older/superpixel.mdf", "older/zlib.mdf", "older/plain.mep",
                           "older/binary-folders", "older/retina.mep", "hlt1-output-2025.mdf"}) {
    files += quoted(std::string("lhcb/events/") + name);
  }
  files += quoted("lhcb-extra/tracking-2018.mdf") + quoted("lhcb-extra/velo-ut-2018.mdf");
  files += quoted("lhcb-velo/minbias.mdf") + quoted("lhcb-velo/bsphiphi.mdf");
  const Outcome outcome = succeeds(geometry + files + " --dump all.jsonl --summary summary.json");
  EXPECT_EQ(Json::parse(read("summary.json"))["errors"], Json::object());
  EXPECT_THAT(outcome.errors, HasSubstr("312 of 382 events have no SciFi banks"));

  // The second to fifth inputs hold the same banks, each in another container, but the fifth lacks the ECAL's.
  const std::vector<std::string> events = lines_of("all.jsonl");
  ASSERT_EQ(events.size(), 382);
  for (size_t event = 20; event < 40; ++event) EXPECT_TRUE(events[event] == events[10 + event % 10]) << event;
  for (size_t event = 40; event < 50; ++event) {
    Json expected = Json::parse(events[10 + event % 10]), found = Json::parse(events[event]);
    for (Json& track : expected["long_tracks"]) track["is_electron"] = false;
    // The muon network looks at the ECAL too.
    for (Json* dump : {&expected, &found}) {
      for (Json& track : (*dump)["long_tracks"]) track.erase("is_muon");
    }
    expected.erase("lines");
    found.erase("lines");
    EXPECT_TRUE(found == expected) << event;
  }

  is_refused(quoted("lhcb/events/minbias-2018.mdf"), {"minbias-2018.mdf", "-g"});
  is_refused("check " + geometry + quoted("lhcb/events/older/zlib.mdf"), {"no Monte Carlo truth", "blau run"});
}

}  // namespace
}  // namespace blau::test
