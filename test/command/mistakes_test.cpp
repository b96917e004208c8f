// What a user is told, and what is saved, when an option, a file or the disk is wrong.

#include <fmt/core.h>

#include <csignal>

#include "command/command.hpp"

namespace blau::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::SizeIs;

constexpr const char* keep_all =
    R"({"version": 1, "base": "hlt1_pp_forward", "lines": [{"name": "Hlt1All", "on": "event"}]})";

TEST_F(Command, NamesAMistypedOptionAndTheRemedy) {
  is_refused("chek", {"'chek'", "Did you mean 'check'?"});
  is_refused("--sequnce velo", {"'--sequnce'", "Did you mean '--sequence'?"});
  is_refused("--seq velo", {"there is no option '--seq'"});
  is_refused("--sequence vello", {"'vello'", "Did you mean 'velo'?"});
  is_refused("--dump --profile", {"--dump", "its value is missing"});
  is_refused("-n 1e3", {"--number-of-events", "'1e3'", "whole number"});
  is_refused("-t 0", {"--threads", "from 1 to 1024"});
  is_refused("--backend gpu", {"'gpu'", "auto, cuda or cpu"});
  is_refused("--event 7", {"RUN:EVENT"});
  is_refused("--mdf a.mdf,,b.mdf", {"spare comma"});
  is_refused("--reference old.json", {"blau check"});
  is_refused("--print-memory 1", {"Allen's", "--profile"});
  is_refused("--sequence velo --output-file kept.mdf", {"velo has no lines", "--dump"});
  is_refused("list line", {"Did you mean 'lines'?"});
}

TEST_F(Command, NamesAMistypedParameterOrCut) {
  is_refused("--set find_velo_track.max_scatter=1", {"Did you mean 'find_velo_tracks'?"});
  is_refused("--set find_velo_tracks.max_scater=1", {"Did you mean 'max_scatter'?"});
  is_refused("--set find_velo_tracks.max_miss=1mm", {"'1mm'", "in mm and without the unit"});
  is_refused("--set max_miss=1", {"ALGORITHM.PARAMETER=VALUE"});
  is_refused("--set find_primary_vertices.min_z=400", {"min_z is 400", "above its max_z"});
  write("menu.json", R"({"version": 1, "base": "hlt1_pp_default",
                         "lines": [{"name": "Hlt1Mine", "on": "track", "cut": "ip_chi > 4"}]})");
  is_refused("--sequence menu.json", {"menu.json", "Hlt1Mine", "ip_chi2"});
  shell("iconv -t UTF-16 menu.json >wide.json");
  is_refused("--sequence wide.json", {"wide.json", "UTF-16", "Save it as UTF-8"});
}

TEST_F(Command, RefusesWhatIsNotEventsAndWritesNothing) {
  write("picture.mdf", std::string("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", 16) + std::string(200, '\1'));
  is_refused("missing.mdf --dump out.jsonl", {"missing.mdf", "No such file", "Check its name"});
  is_refused("picture.mdf --dump out.jsonl", {"picture.mdf is not an MDF or MEP file"});
  is_refused("inspect picture.mdf", {"picture.mdf is not an MDF or MEP file"});
  is_refused("-g nowhere", {"'nowhere'", "velo_geometry.bin"});
  EXPECT_FALSE(exists("out.jsonl"));
}

TEST_F(Command, TakesAnEmptyFileAsNoEvents) {
  write("empty.mdf", "");
  EXPECT_THAT(succeeds("empty.mdf --dump out.jsonl --output-file kept.mdf").errors,
              HasSubstr("warning: empty.mdf has no events"));
  EXPECT_EQ(read("out.jsonl") + read("kept.mdf"), "");
}

TEST_F(Command, LeavesEarlierOutputsAloneIfThereAreNoEvents) {
  succeeds("simulate -n 3 --pileup 1 --sample bs_jpsiphi -o some.mdf");
  succeeds("some.mdf --dump out.jsonl --output-file kept.mdf");
  for (const auto& [option, name] : {std::pair("--dump ", "out.jsonl"), std::pair("--output-file ", "kept.mdf")}) {
    const std::string before = read(name);
    const Outcome outcome = shell(std::string("false | blau - ") + option + name);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.errors, HasSubstr(std::string("no events, so ") + name + " is left as it was"));
    EXPECT_EQ(read(name), before);
  }
}

TEST_F(Command, WritesItsSummaryThoughItCannotPrint) {
  const Outcome outcome = shell("blau -n 1 --summary summary.json >/dev/full");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.errors, HasSubstr("standard output could not be written"));
  EXPECT_THAT(read("summary.json"), HasSubstr("events_per_second"));
}

TEST_F(Command, ProcessesTheEventsAroundDamage) {
  succeeds("simulate -n 3 --pileup 1 -o whole.mdf");
  succeeds("whole.mdf --sequence velo --dump whole.jsonl");
  const std::vector<std::string> whole = lines_of("whole.jsonl");
  ASSERT_THAT(whole, SizeIs(3));
  std::string bytes = read("whole.mdf");
  write("cut.mdf", bytes.substr(0, bytes.size() - 10));
  bytes[100] ^= 1;
  write("flipped.mdf", bytes);

  const Outcome outcome = shell("blau cut.mdf flipped.mdf --sequence velo --dump damaged.jsonl --summary s.json");
  EXPECT_THAT(read("s.json"), HasSubstr(R"("input_unreadable": 2)"));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("cut.mdf, byte "), HasSubstr("cut short"),
                                    HasSubstr("flipped.mdf, byte 0"), HasSubstr("checksum")));
  EXPECT_EQ(lines_of("damaged.jsonl"), (std::vector{whole[0], whole[1], whole[1], whole[2]}));
  EXPECT_EQ(shell("blau inspect cut.mdf").status, 3);
  EXPECT_EQ(shell("blau check cut.mdf --sequence velo --write-reference partial.json").status, 3);
  EXPECT_FALSE(exists("partial.json"));
}

TEST_F(Command, RefusesAnotherGeometry) {
  succeeds("simulate -n 2 --pileup 1 -o nominal.mdf --write-geometry moved");
  write("moved/beamline.bin", std::string("\0\0\0\x3f\0\0\0\0", 8));
  is_refused("--sequence velo -g moved nominal.mdf", {"nominal.mdf", "another geometry", "--any-geometry"});
  succeeds("--sequence velo -g moved nominal.mdf --any-geometry");

  succeeds("simulate -n 1 --pileup 1 -g moved -o moved.mdf");
  write("joined.mdf", read("nominal.mdf") + read("moved.mdf") + read("nominal.mdf"));
  const Outcome outcome = shell("blau --sequence velo joined.mdf --dump out.jsonl --summary s.json");
  EXPECT_THAT(read("s.json"), HasSubstr(R"("input_of_other_geometry": 1)"));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.errors, HasSubstr("number 3 in the input: it was simulated on another geometry"));
  EXPECT_THAT(lines_of("out.jsonl"), SizeIs(4));

  write("moved/ut_boards.bin", read("moved/ut_boards.bin").replace(4, 1, "\4"));
  is_refused("-g moved nominal.mdf --any-geometry", {"UT banks of version 3", "is for version 4", "-g"});
  write("moved/beamline.bin", std::string("\x09\0\0\0", 4) + std::string(36, '\0'));
  is_refused("-g moved nominal.mdf", {"moved/beamline.bin", "version", "9"});
}

TEST_F(Command, NeverOverwritesAnInput) {
  succeeds("simulate -n 1 --pileup 1 -o events.mdf --write-geometry geometry");
  write("list.txt", "events.mdf\n");
  write("menu.json", R"({"version": 1, "base": "velo"})");
  shell("ln -s events.mdf soft && ln events.mdf hard");
  const auto inputs = [&] { return shell("cksum events.mdf list.txt menu.json geometry/*").output; };
  const std::string before = inputs();

  for (const char* arguments :
       {"events.mdf --output-file ./events.mdf", "events.mdf --output-file soft", "list.txt --dump hard",
        "list.txt --dump list.txt", "events.mdf --sequence menu.json --summary menu.json",
        "events.mdf -g geometry --summary geometry/polarity.bin", "--dump events.mdf", "--output-file events.mdf"}) {
    is_refused(arguments, {"would destroy"});
  }
  is_refused("events.mdf --dump same --summary same", {"two outputs"});
  EXPECT_EQ(inputs(), before);
}

TEST_F(Command, NeverOverwritesWhatGoesWithAnInput) {
  succeeds("simulate -n 1 --pileup 1 -o events.mdf");
  write("events.mdf.lines.json", "{}");
  is_refused("events.mdf --summary events.mdf.lines.json", {"would destroy"});
  write("net.json",
        R"({"version": 1, "inputs": ["5"], "means": [0], "scales": [1], "activation": "relu", "output": "sigmoid",
    "layers": [{"weights": [[1]], "biases": [0]}]})");
  write("menu.json", R"({"version": 1, "base": "hlt1_pp_forward", "networks": {"mine": "net.json"}})");
  is_refused("events.mdf --sequence menu.json --summary net.json", {"would destroy the input"});
}

TEST_F(Command, KeepsItsMessagesOutOfItsFilesIfStandardErrorIsClosed) {
  succeeds("simulate -n 1 --pileup 1 -o events.mdf");
  succeeds("events.mdf --sequence velo --dump usual.jsonl");
  EXPECT_EQ(shell("blau events.mdf --sequence velo --dump closed.jsonl 2>&- <&-").status, 0);
  EXPECT_EQ(read("closed.jsonl"), read("usual.jsonl"));
  EXPECT_EQ(shell("blau events.mdf --sequence velo >&-").status, 3);
}

TEST_F(Command, WarnsOfADeadLayer) {
  succeeds("simulate -n 2 --pileup 12 --no-truth -o whole.mdf");
  succeeds("simulate -n 2 --pileup 12 --no-truth --dead scifi-layer:5,ut-layer:0,muon-station:3 -o dead.mdf");
  EXPECT_THAT(succeeds("whole.mdf --sequence hlt1_pp_forward").errors, testing::Not(HasSubstr("_dead")));
  EXPECT_THAT(succeeds("dead.mdf --sequence hlt1_pp_forward").errors,
              testing::AllOf(HasSubstr("2 of 2 events (scifi_layer_dead)"), HasSubstr("(ut_layer_dead)"),
                             HasSubstr("(muon_station_dead)")));
}

TEST_F(Command, ReplacesOnlyEventsThatItKeptItself) {
  succeeds("simulate -n 1 --pileup 1 -o run1.mdf");
  write("all.json", keep_all);
  shell("cp run1.mdf run2.mdf && cp run1.mdf run1.raw && touch run1.mdf.lines.json");
  is_refused("--output-file run?.mdf", {"run1.mdf would destroy its events"});
  is_refused("--output-file run1.raw run2.mdf", {"run1.raw would destroy its events"});
  is_refused("--dump run1.raw run2.mdf", {"run1.raw would destroy its events"});
  EXPECT_TRUE(read("run1.mdf") == read("run2.mdf"));

  succeeds("run1.mdf --sequence all.json --output-file kept.mdf");
  ASSERT_FALSE(read("kept.mdf").empty());
  succeeds("run2.mdf --sequence all.json --output-file kept.mdf");
  // As data that another trigger has selected.
  shell("cp kept.mdf taken.mdf");
  is_refused("--output-file taken.mdf run2.mdf", {"taken.mdf would destroy its events"});
}

TEST_F(Command, ASimulationReplacesOnlyASimulation) {
  const std::string simulate = "simulate -n 1 --pileup 0.5 --no-truth -o ";
  for (const char* name : {"events.mdf", "events.mep", "events.mdf", "events.mep"}) succeeds(simulate + name);
  write("all.json", keep_all);
  succeeds("events.mdf --sequence all.json --output-file kept.mdf");
  write("cut.mdf", read("events.mdf").substr(0, 100));
  for (const char* name : {"all.json", "kept.mdf", "cut.mdf"}) {
    const std::string before = read(name);
    is_refused(simulate + name, {name, "would destroy it", "delete it"});
    EXPECT_TRUE(read(name) == before);
  }
}

TEST_F(Command, KeepsTheOlderFileAndWholeRecordsWhenAWriteFails) {
  succeeds("simulate -n 4 --pileup 0.5 --no-truth -o events.mdf");
  write("all.json", keep_all);
  const auto runs_out_of_space = [&](size_t bytes, const std::string& arguments, const std::string& file) {
    const std::string older = read(file);
    const Outcome outcome = shell(fmt::format("prlimit --fsize={} blau {} {} >/dev/null", bytes, arguments, file));
    EXPECT_EQ(outcome.status, 3) << arguments;
    EXPECT_THAT(outcome.errors, AllOf(HasSubstr(file), HasSubstr("Free some space")));
    EXPECT_TRUE(read(file) == older) << arguments;
    return outcome.errors;
  };
  const std::string run = "events.mdf --sequence all.json --events-per-slice 1 ";
  succeeds(run + "--output-file kept.mdf --dump out.jsonl");
  EXPECT_THAT(runs_out_of_space(read("out.jsonl").size() - 1, run + "--dump", "out.jsonl"),
              testing::ContainsRegex("so far is in out.jsonl.[0-9]+.partial"));
  EXPECT_EQ(shell("head -n 3 out.jsonl | cmp - out.jsonl.*.partial").status, 0);
  runs_out_of_space(read("kept.mdf").size() - 1, run + "--output-file", "kept.mdf");
  EXPECT_THAT(succeeds("inspect kept.mdf.*.partial").output, HasSubstr("Events: 3"));

  runs_out_of_space(1000, "simulate -n 1 --pileup 0.5 -o", "events.mdf");
  succeeds("simulate -n 2 --pileup 3 -o true.mdf");
  write("reference.json", "older");
  runs_out_of_space(1000, "check true.mdf --sequence velo --write-reference", "reference.json");
  EXPECT_NE(shell("prlimit --fsize=1000 blau simulate --write-geometry geometry").status, 0);
  succeeds("simulate --write-geometry geometry");
}

TEST_F(Command, ReadsPipesAsFiles) {
  succeeds("simulate -n 3 --pileup 0.5 --format run3 -o 'my events.mdf'");
  succeeds("simulate -n 3 --pileup 0.5 --format run3 --packing-factor 2 -o events.mep");
  write("menu.json", R"({"version": 1, "base": "velo"})");
  succeeds("'my events.mdf' --sequence menu.json --dump file.jsonl");
  ASSERT_THAT(lines_of("file.jsonl"), SizeIs(3));
  for (const std::string start :
       {"cat my* | blau check - --sequence velo", "ls my* | blau /dev/stdin --sequence velo",
        "blau - --sequence velo <events.mep", "blau <(cat events.mep) --sequence <(cat menu.json)"}) {
    const Outcome outcome = shell("rm -f out; bash -c '" + start + " --dump out' && cmp out file.jsonl");
    EXPECT_EQ(outcome.status, 0) << start << outcome.errors;
  }
  EXPECT_THAT(shell("cat my* | blau inspect -").output, HasSubstr("Events: 3"));
  EXPECT_THAT(shell("cat my* | blau replay -").errors, HasSubstr("reads its input twice"));
}

TEST_F(Command, LeavesStandardOutputToAnOutputThatGoesThere) {
  succeeds("simulate -n 2 --pileup 0.5 -o events.mdf");
  write("all.json", keep_all);
  succeeds("events.mdf --sequence all.json --output-file kept.mdf");
  const Outcome piped = shell(
      "blau simulate -n 2 --pileup 0.5 -o /dev/stdout | blau - --sequence all.json --output-file /dev/stdout | cat");
  EXPECT_TRUE(piped.output == read("kept.mdf"));
  EXPECT_THAT(piped.errors, AllOf(HasSubstr("Wrote 2 events"), HasSubstr("Wrote 2/2 events"), HasSubstr("Hlt1All")));

  const std::string run = "blau events.mdf --sequence velo --dump /dev/stdout ";
  write("log", "older\n");
  EXPECT_EQ(shell(run + ">>log").status, 0);
  EXPECT_THAT(lines_of("log"), testing::ElementsAre("older", testing::EndsWith("}"), testing::EndsWith("}")));
  EXPECT_THAT(shell(run + "--summary /dev/fd/1 | cat").errors, HasSubstr("two outputs"));
}

TEST_F(Command, TakesThePoolSizeThatItPrints) {
  succeeds("simulate -n 1 --pileup 1 -o event.mdf");
  for (const std::string sequence : {"velo", "forward", "hlt1_pp_default"}) {
    const std::string run = "event.mdf --sequence " + sequence, note = succeeds(run).errors;
    const size_t end = note.find(" MB"), start = note.rfind(' ', end - 1);
    succeeds(run + " -m" + note.substr(start, end - start));
  }
}

TEST_F(Command, SaysWhenLhcbEventsMeetTheWrongGeometry) {
  SKIP_WITHOUT_SAMPLES();
  const std::string events = " '" + sample("lhcb/events/minbias-2018.mdf").string() + "'";
  succeeds("simulate -n 1 --pileup 1 -o simulated.mdf");
  const Outcome joined = shell("cat simulated.mdf" + events + " >joined.mdf; blau check joined.mdf --sequence velo");
  EXPECT_EQ(joined.status, 3);
  EXPECT_THAT(joined.errors, AllOf(HasSubstr("10 events were skipped"), HasSubstr("folder with -g")));

  const std::string check = "check --sequence veloUT -g '" + sample("lhcb/geometry").string() + "'";
  EXPECT_THAT(succeeds(check + events).errors, testing::Not(HasSubstr("UT IDs")));
  const Outcome older = succeeds(check + " '" + sample("lhcb/events/older/superpixel.mdf").string() + "'");
  EXPECT_THAT(older.errors, HasSubstr("in 10 events the truth's UT IDs belong to another geometry"));
  EXPECT_THAT(older.output, AllOf(HasSubstr("- clones"), testing::Not(HasSubstr("50.00 clones"))));
}

TEST_F(Command, ReportsOutputThatCannotBeWritten) {
  succeeds("simulate -n 12 -o events.mdf");
  const std::string run = "events.mdf --sequence velo ";
  is_refused(run + "--dump nowhere/out.jsonl", {"nowhere/out.jsonl", "Create it"});

  const Outcome full = shell("blau " + run + "-n 1 --summary /dev/full");
  EXPECT_EQ(full.status, 3);
  EXPECT_THAT(full.errors, AllOf(HasSubstr("/dev/full"), HasSubstr("Free some space")));
  EXPECT_THAT(full.output, HasSubstr("events/s"));

  const Outcome closed = shell("mkfifo pipe; head -c 1 pipe & blau " + run + "--dump pipe");
  EXPECT_EQ(closed.status, 3);
  EXPECT_THAT(closed.errors, HasSubstr("Let it read to the end"));
  EXPECT_EQ(shell("blau list >/dev/full").status, 3);
}

TEST_F(Command, NamesAnInputThatShrinksUnderIt) {
  succeeds("simulate -n 2 --pileup 1 -o events.mdf");
  // It opens its outputs in turn, after a look at the events and before it packs them. Each pipe makes it wait.
  const Outcome outcome = shell(R"(
      mkfifo dump kept
      blau events.mdf --dump dump --output-file kept &
      exec 3<dump; : >events.mdf; exec 4<kept
      wait $!)");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.errors, HasSubstr("events.mdf became shorter while it was read"));
}

/// Starts a run that would not end. It says that it is running once it has begun to catch signals.
constexpr const char* endless_run = R"(
    blau events.mdf -r 4000000000 --dump out.jsonl --output-file kept.mdf 2>notes &
    while kill -0 $! && ! grep -qs Running notes; do sleep 0.1; done
)";

TEST_F(Command, KeepsItsOutputApartWhenInterrupted) {
  succeeds("simulate -n 2 --pileup 1 -o events.mdf");
  write("out.jsonl", "older");
  // The shell would pass on a SIGHUP that the tests were started to ignore.
  const auto inherited = std::signal(SIGHUP, SIG_DFL);
  for (const std::string signal : {"TERM", "HUP"}) {
    const Outcome outcome = shell("rm -f notes *.partial" + (endless_run + ("kill -" + signal)) + " $! && wait $!");
    EXPECT_EQ(outcome.status, 3) << signal;
    EXPECT_THAT(read("notes"), AllOf(HasSubstr("interrupted"), HasSubstr("so far is in out.jsonl.")));
    EXPECT_THAT(outcome.output, testing::ContainsRegex("events to kept.mdf.[0-9]+.partial"));
    EXPECT_EQ(shell("cp out.jsonl.*.partial so_far.jsonl").status, 0);
    EXPECT_THAT(lines_of("so_far.jsonl"), testing::Each(testing::EndsWith("}")));
  }
  std::signal(SIGHUP, inherited);

  // As under nohup. Only the last signal ends this run.
  const Outcome killed =
      shell(std::string("rm notes; trap '' HUP") + endless_run + "kill -HUP $!; sleep 0.5; kill -KILL $!; wait $!");
  EXPECT_EQ(killed.status, 128 + SIGKILL);
  EXPECT_EQ(read("out.jsonl"), "older");
  EXPECT_FALSE(exists("kept.mdf"));
}

TEST_F(Command, TheOtherPolarityIsAGeometryOfItsOwn) {
  succeeds("simulate -n 1 --pileup 1 --polarity up --write-geometry up -o up.mdf");
  EXPECT_EQ(read("up/polarity.bin"), std::string("\0\0\x80\x3F", 4));
  succeeds("simulate -n 1 --pileup 1 -g up -o again.mdf");
  EXPECT_TRUE(read("up.mdf") == read("again.mdf"));
  is_refused("run up.mdf", {"geometry", "-g", "--polarity", "--write-geometry"});
  is_refused("simulate --polarity sideways -o events.mdf", {"sideways", "down, up or off"});
  write("up/magfield.bin", "a map");
  is_refused("simulate -g up --polarity down -o events.mdf", {"field map"});
}

}  // namespace
}  // namespace blau::test
