#include "command/command.hpp"

namespace blau::test {
namespace {

class SequenceFile : public Command {
protected:
  std::string dump_with(const std::string& json) const {
    write("sequence.json", json);
    succeeds("events.mdf --sequence sequence.json --dump out.jsonl");
    return read("out.jsonl");
  }

  void is_wrong(const std::string& json, std::vector<std::string> parts) const {
    write("sequence.json", json);
    parts.emplace_back("sequence.json");
    is_refused("--sequence sequence.json", parts);
  }
};

TEST_F(SequenceFile, ArrangesAndSetsAsTheShippedSequencesAndOptionsDo) {
  succeeds("simulate -n 2 --sample bs_phiphi -o events.mdf");
  succeeds("events.mdf --sequence pv --dump plain.jsonl");
  succeeds("events.mdf --sequence pv --dump narrow.jsonl --set find_velo_tracks.max_miss=0.03");
  ASSERT_TRUE(read("plain.jsonl") != read("narrow.jsonl"));

  // As a Windows editor saves it.
  EXPECT_TRUE(read("plain.jsonl") ==
              dump_with("\xEF\xBB\xBF{\"version\": 1, // Vertices too.\r\n\"base\": \"velo\",\r\n"
                        R"("algorithms": [{"algorithm": "find_primary_vertices"}]})"));
  EXPECT_TRUE(read("narrow.jsonl") ==
              dump_with(R"({"version": 1, "base": "pv", "parameters": {"find_velo_tracks": {"max_miss": 0.03}}})"));
  // A second search, which finds nothing, leaves the first one's vertices alone.
  EXPECT_TRUE(read("plain.jsonl") == dump_with(R"({"version": 1, "base": "pv", "algorithms": [
      {"algorithm": "find_primary_vertices", "name": "find_far_vertices", "before": "find_primary_vertices",
       "parameters": {"min_z": 290}, "outputs": {"primary_vertices": "far_vertices"}}]})"));
}

TEST_F(SequenceFile, ChangesAndAddsLines) {
  succeeds("simulate -n 1 --sample bs_phiphi -o events.mdf");
  const std::string dump = dump_with(R"({"version": 1, "base": "hlt1_pp_default", "definitions": {"always": "1 < 2"},
      "lines": [{"name": "Hlt1Passthrough", "prescale": 1}, {"name": "Hlt1Mine", "on": "event", "cut": "always"},
                {"name": "Hlt1Never", "on": "event", "cut": "not always"}]})");
  const std::string lines = dump.substr(0, dump.find("velo_tracks"));
  EXPECT_THAT(lines, testing::ContainsRegex(R"("Hlt1Passthrough".*"Hlt1Mine"\])"));
}

TEST_F(SequenceFile, BuildsCandidatesAndCallsNetworks) {
  succeeds("simulate -n 1 --sample bs_phiphi -o events.mdf");
  write("net.json", R"({"version": 1, "inputs": ["pt/GeV"], "activation": "relu", "output": "plain",
                        "layers": [{"weights": [[2]], "biases": [0]}]})");
  const std::string dump = dump_with(R"({"version": 1, "base": "hlt1_pp_default", "base_lines": false,
      "networks": {"my_net": "net.json"},
      "candidates": {"my_pair": {"first": "my_track", "second": "my_track", "cut": "charge == 0"},
                     "my_track": {"on": "track", "cut": ["pt > 1*GeV or false", "p > 5*GeV"]}},
      "lines": [{"name": "Hlt1Pair", "on": "my_pair", "cut": "min(my_net) > 2"
},
                {"name": "Hlt1Never", "on": "my_pair", "cut": "min(my_net) <= 2"}]
})");
  EXPECT_THAT(dump, testing::HasSubstr(R"("lines": ["Hlt1Pair"])"));
}

TEST_F(SequenceFile, RefusesALineWhoseCandidatesNothingMakes) {
  const auto with_line_on = [](const std::string& type) {
    return R"({"version": 1, "base": "forward", "algorithms": [{"algorithm": "select_events"}],
               "lines": [{"name": "Hlt1A", "on": ")" +
           type + R"("}]})";
  };
  is_wrong(with_line_on("track"), {"Hlt1A", "Add make_particles before"});
  is_wrong(with_line_on("v0"), {"Add make_track_pairs before"});
  is_wrong(with_line_on("photon_pair"), {"Add make_photon_pairs before"});
  is_wrong(R"({"version": 1, "base": "pv", "algorithms": [{"algorithm": "select_events"}],
               "lines": [{"name": "Hlt1A", "on": "event", "cut": "count(velo_track) > 1"}]})",
           {"Hlt1A uses count, which would always be 0", "Add combine_candidates before"});
  write("sequence.json", with_line_on("velo_track"));
  succeeds("-n 1 --sequence sequence.json");
}

TEST_F(SequenceFile, WarnsOfDefinitionsAndPatternsThatDoNothing) {
  using testing::HasSubstr;
  write("idle.json", R"({"version": 1, "base": "hlt1_pp_default", "definitions": {"d0_mas": "1865*MeV"},
      "routing_bits": [{"bit": 3, "pattern": "Hlt1TrackMVB"}, {"bit": 3, "pattern": "Muon"}]})");
  EXPECT_THAT(
      succeeds("-n 1 --sequence idle.json").errors,
      testing::AllOf(HasSubstr("'d0_mas', and it replaces none. Did you mean 'd0_mass'?"),
                     HasSubstr("Did you mean 'Hlt1TrackMVA'?"), HasSubstr("'Muon' of routing bit 3 matches no line")));
  write("sound.json", R"({"version": 1, "base": "hlt1_pp_default", "base_lines": false,
      "definitions": {"high_drell_yan": "true", "limit": "2*GeV", "is_hard": "pt > limit"},
      "lines": [{"name": "Hlt1Mine", "on": "hadron_pair", "cut": "first.is_hard"}]})");
  EXPECT_THAT(succeeds("-n 1 --sequence sound.json").errors, testing::Not(HasSubstr("warning")));
}

TEST_F(SequenceFile, WarnsOfAListThatReplacesTheBasesOrIsTooLong) {
  write("loose.json", R"({"version": 1, "base": "hlt1_pp_forward_then_matching",
      "candidates": {"ks": {"on": "v0"}, "two": {"first": "track", "second": "track"}, "three": {"first": "two", "second": "track"}},
      "lines": [{"name": "Hlt1Three", "on": "three"}]})");
  EXPECT_THAT(
      succeeds("-n 2 --sequence loose.json").errors,
      testing::AllOf(testing::HasSubstr("'ks' replaces the base's"), testing::HasSubstr("(combinations_left_out)")));
  EXPECT_THAT(succeeds("list lines --sequence loose.json").output, testing::HasSubstr("Hlt1Three, on three"));
}

TEST_F(SequenceFile, NamesEachMistakeAndItsPlace) {
  const auto with = [](const std::string& members) { return R"({"version": 1, "base": "pv", )" + members + "}"; };
  is_wrong("", {"line 1"});
  is_wrong("{\"version\": 1,\n\"base\": \"pv\",\n}", {"line 3"});
  is_wrong(std::string(100000, '['), {"nested"});
  is_wrong(R"({"base": "pv"})", {R"(Add "version": 1)"});
  is_wrong(R"({"version": 2, "future": true})", {"version is 2", "newer Blau"});
  is_wrong(R"({"sequence": {"configured_algorithms": []}})", {"Allen's"});
  is_wrong(R"({"version": 1, "algorithms": [{"algorithm": "find_velo_tracks"}]})", {"velo_hits", "nothing produces"});
  is_wrong(with(R"("base": "velo")"), {"\"base\" stands twice"});
  is_wrong(with(R"("\u001b[2J": 1)"), {R"('\x1b[2J')"});
  is_wrong(with(R"("parameter": {})"), {"Did you mean 'parameters'?"});
  is_wrong(with(R"("algorithms": [{"algorithm": "find_primary_vertex"}])"), {"Did you mean 'find_primary_vertices'?"});
  is_wrong(with(R"("parameters": {"find_velo_tracks": {"max_miss": "1 mm"}})"),
           {"parameters.find_velo_tracks.max_miss", "without quotes or unit"});
  is_wrong(with(R"("candidates": {"mine": {"cut": "true"}})"), {"candidates.mine", R"(either "on", or "first")"});
  is_wrong(with(R"("candidates": {"mine": {"first": "track"}})"), {"candidates.mine has no \"second\""});
  is_wrong(with(R"("networks": {"mine": "missing.json"})"), {"missing.json", "No such file"});
  is_wrong(with(R"("lines": [{"name": "Hlt1Mine"}])"), {"Hlt1Mine", "\"on\""});
  is_wrong(with(R"("lines": [{"name": "Hlt1Mine", "on": "event"}])"), {"select_events"});
  is_wrong(R"({"version": 1, "base": "hlt1_pp_default", "lines": [{"name": "Hlt1TrackMVA", "prescale": 10}]})",
           {"Hlt1TrackMVA", "prescale"});
}

}  // namespace
}  // namespace blau::test
