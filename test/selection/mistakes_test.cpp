// Each mistake in a menu must be refused with its cause, its place and a remedy.

#include <gmock/gmock.h>

#include "host/network/network_file.hpp"
#include "host/selection/compiled_menu.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// Empty if the menu is accepted.
std::string refusal_of(const Menu& menu) {
  try {
    compile_menu(menu);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

std::string refusal_of(const std::string& cut, const std::string& on = "track",
                       const std::vector<Definition>& definitions = {}) {
  return refusal_of(Menu{definitions, {{"Hlt1Mine", on, cut}}});
}

std::string repeated(std::string_view text, size_t times) {
  std::string all;
  for (size_t turn = 0; turn < times; ++turn) all += text;
  return all;
}

auto says(const std::string& cause, const std::string& remedy) { return AllOf(HasSubstr(cause), HasSubstr(remedy)); }

struct Mistake {
  /// An @ stands before the place that the message must point to.
  std::string cut;
  std::string cause, remedy;
  std::string on = "track";
};

void expect_refused(const std::vector<Mistake>& mistakes) {
  for (Mistake mistake : mistakes) {
    const size_t place = mistake.cut.find('@');
    const std::string message = refusal_of(mistake.cut.erase(place, 1), mistake.on);
    EXPECT_THAT(message, says(mistake.cause, mistake.remedy)) << mistake.cut;
    EXPECT_THAT(message, testing::StartsWith(fmt::format("the cut of Hlt1Mine, at character {}:", place + 1)));
    EXPECT_THAT(message, testing::EndsWith("\n  " + std::string(place, ' ') + "^"));
  }
}

// clang-format off
TEST(Mistakes, InSyntax) {
  expect_refused({
      {"is_muon @&& pt > 2*GeV", "'&' means nothing", "Write 'and'"},
      {"@|eta| < 5", "'|' means nothing", "abs(...)"},
      {"@!is_muon", "'!' means nothing", "Write 'not'"},
      {"charge @= 1", "'=' means nothing", "'=='"},
      {"eta @=> 2", "'=' means nothing", "'>='"},
      {"eta@^2 > 4", "'^' means nothing", "x**2"},
      {"@[eta > 2]", "'[' means nothing", "round brackets"},
      {"@\"eta > 2\"", "'\"' means nothing", "Remove the quotation marks"},
      {"eta > 2@;", "';' means nothing", "Remove it"},
      {"pt > 2 @GeV", "an operator is missing before 'GeV'", "2*GeV"},
      {"pt > 2@GeV", "an operator is missing before 'GeV'", "2*GeV"},
      {"is_muon @AND eta > 2", "an operator is missing before 'AND'", "'and' or 'or'"},
      {"pt > 2@,5*GeV", "a comma", "2.5"},
      {"(pt > 2@,5*GeV)", "a comma", "2.5"},
      {"eta > 2@)", "never opened", "add a '('"},
      {"abs@(eta > 2", "never closed", "Add a ')'"},
      {"eta > 2 and@", "ends where a value should follow", "Complete it"},
      {"eta > @and is_muon", "a value is missing before 'and'", "Put a number"},
      {"abs(@) > 1", "a value is missing before ')'", "Put a number"},
      {"eta > @1e999", "out of range", "1e38"},
  });
}

TEST(Mistakes, InPastedText) {
  expect_refused({
      {"z > @\u2212341*mm", "a typographic dash", "Write '-'"},
      {"z > @\u2013341*mm", "a typographic dash", "Write '-'"},
      {"eta @\u2264 5", "a less-or-equal sign", "Write '<='"},
      {"eta @\u2265 2", "a greater-or-equal sign", "Write '>='"},
      {"charge @\u2260 1", "a not-equal sign", "Write '!='"},
      {"pt > 2@\u00D7GeV", "a multiplication sign", "Write '*'"},
      {"ip_chi@\u00B2 > 4", "a raised 2", "'chi2'"},
      {"ip > 60*@\u00B5m", "a Greek mu", "'um'"},
      {"@\u03B7 > 2", "a Greek letter", "eta"},
      {"@\u201Ceta > 2\u201D", "a curly quotation mark", "Remove it"},
      {"eta@\u00A0> 2", "special space", "plain space"},
      {"@\uFEFFeta > 2", "an invisible character", "Remove it"},
      {"ip > 60*@\xB5m", "not plain ASCII", "Type it again"},
      {"eta > 2@\x1B[0m", "not plain ASCII", "Type it again"},
  });
  EXPECT_THAT(refusal_of("2 \u2264 eta\x1B"), HasSubstr("\n  2 ? eta?\n"));
  EXPECT_EQ(refusal_of("\tpt>2*GeV\r\n  and is_muon\r\n"), "");
}

TEST(Mistakes, InNames) {
  expect_refused({
      {"@PT > 2*GeV", "there is no 'PT'", "Did you mean 'pt'?"},
      {"pt > 2*@gev", "there is no 'gev'", "Did you mean 'GeV'?"},
      {"@transverse_momentum > 0", "there is no 'transverse_momentum'", "Choose from:"},
      {"@abs > 1", "abs is a function", "abs(...)"},
      {"@ip_chi2 > 4", "a variable of tracks, not of pairs", "min(ip_chi2)", "v0"},
      {"@is_muon", "a variable of tracks, not of pairs", "all(is_muon)", "v0"},
      {"@e19 > 0.6", "a variable of photons, not of pairs", "min(e19)", "photon_pair"},
      {"first.@ip > 0", "ip needs a track or pair", "Check what the line is on", "photon_pair"},
      {"@doca < 1*mm", "doca needs a pair", "Check what the line is on"},
      {"@min(ip) > 0", "the daughters of a pair", "Use its own variables"},
      {"@frist.pt > 0", "there is no daughter 'frist'", "first", "v0"},
      {"mass(@kaon, pi) > 0", "there is no particle 'kaon'", "gamma, e, mu, pi, K, p", "v0"},
      {"mass(K@+,pi-) > 0", "has no charge here", "mass(K, pi)", "v0"},
      {"mass(@494, pi) > 0", "not a daughter's mass", "a particle's name", "v0"},
      {"@mass > 1*GeV", "wrong number of arguments", "mass(K, pi)", "v0"},
      {"pt > @GeV(2)", "GeV takes no arguments", "Remove the brackets"},
      {"@abs(eta, phi) > 1", "abs takes one argument", "Remove the others"},
      {"orbit_modulo(@0) == 1", "not a divisor", "a whole number from 1"},
  });
}

TEST(Mistakes, InUnitsAndKinds) {
  expect_refused({
      {"pt @> 2000", "a value in MeV on one side and a plain number on the other", "2*GeV"},
      {"ip @+ pt > 0", "a value in mm on one side and a value in MeV on the other", "the same kind of unit"},
      {"@pt", "must be true or false", "Compare it with something"},
      {"is_muon @and pt", "'and' needs a condition", "Compare it with something"},
      {"@not eta", "'not' needs a condition", "Compare it with something"},
      {"is_muon @* 2 > 1", "'*' needs a number", "Use 'and', 'or' or 'not'"},
      {"@log(pt) > 1", "log cannot take a value in MeV", "log(pt/GeV)"},
      {"@sqrt(ip) > 0", "sqrt cannot take a value in mm", "Divide by a unit"},
      {"eta@**0.5 > 1", "a whole number from 0 to 8", "Use sqrt"},
      {"((pt**8)**8)@**2 > 0", "MeV**128", "Use lower powers"},
      {"eta > 1@/0", "infinite or undefined", "do not divide by 0"},
      {"eta > @1e39", "infinite or undefined", "below 1e38"},
  });
}
// clang-format on

TEST(Mistakes, AreShownInTheirPartOfALongCut) {
  const std::string padding = repeated("eta > 2 and ", 20);
  const std::string message = refusal_of(padding + "oops and " + padding + "true");
  const size_t last_line = message.rfind('\n');
  const size_t excerpt = message.rfind('\n', last_line - 1);
  EXPECT_THAT(message, HasSubstr("at character 241"));
  EXPECT_EQ(message.substr(excerpt + message.rfind('^') - last_line, 4), "oops");
  EXPECT_LT(last_line - excerpt, 120);
}

TEST(Mistakes, InDefinitions) {
  EXPECT_THAT(refusal_of("good", "track", {{"good", "eta > two"}}),
              says("the definition of good, as Hlt1Mine uses it, at character 7", "\n  eta > two\n"));
  EXPECT_THAT(refusal_of("true", "track", {{"unused", "eta >"}}), says("the definition of unused", "Complete it"));
  EXPECT_THAT(refusal_of("a", "track", {{"a", "b"}, {"b", "not a"}}),
              says("a is defined in terms of itself", "Break the circle"));
  EXPECT_THAT(refusal_of("a", "track", {{"a", "true"}, {"a", "false"}}), says("a is defined twice", "Rename"));
  for (const char* name : {"pt", "GeV", "K", "and", "first", "2body", "my cut", ""}) {
    EXPECT_THAT(refusal_of("true", "track", {{name, "true"}}), says("a definition cannot be called", "Choose"));
  }
}

TEST(Mistakes, InLinesAndRouting) {
  EXPECT_THAT(refusal_of(Menu{.lines = {{"My line"}}}), says("cannot be called 'My line'", "Hlt1MyLine"));
  EXPECT_THAT(refusal_of(Menu{.lines = {{"A"}, {"A"}}}), says("two lines are called A", "Rename"));
  for (const double scale : {-0.1, 100.0, std::nan("")}) {
    EXPECT_THAT(refusal_of(Menu{.lines = {{.name = "A", .prescale = scale}}}), says("prescale of A", "from 0 to 1"));
    EXPECT_THAT(refusal_of(Menu{.lines = {{.name = "A", .postscale = scale}}}), says("postscale of A", "from 0 to 1"));
  }
  EXPECT_THAT(refusal_of(Menu{.routing_bits = {{32, "A"}}}), says("no routing bit 32", "0 to 31"));
  EXPECT_THAT(refusal_of(Menu{.routing_bits = {{1, "*Lumi*"}}}), says("the pattern '*Lumi*'", "'.*Lumi'"));
  EXPECT_THAT(refusal_of("", "tracks"), says("'tracks', which is no candidate type", "Did you mean 'track'?"));
}

TEST(RoutingPatterns, WithRepeatsOfRepeatsOrDeepNestingAreMatched) {
  const std::string name(100, 'a');
  const auto matches = [&](const std::string& pattern) {
    return compile_menu({.lines = {{name}}, .routing_bits = {{0, pattern}}}).routing_masks[0] == 1;
  };
  EXPECT_TRUE(matches("a*+*+*+*+*+*+*+*+*+*+*+*+"));
  EXPECT_FALSE(matches("((a*)*|(a|aa)*)*b"));
  EXPECT_TRUE(matches("(a*){2000}"));
  EXPECT_TRUE(matches(std::string(1999, '(') + "a*" + std::string(1999, ')')));
  EXPECT_THAT(refusal_of(Menu{.routing_bits = {{1, std::string(4000, '(')}}}), says("a bracket", "'.*Lumi'"));
  EXPECT_THAT(refusal_of(Menu{.routing_bits = {{1, "((){255}){255}"}}}), says("repeats written out", "Use *"));
  for (const char* pattern : {"a{18446744073709551617}", "a{1,4294967297}"}) {
    EXPECT_THAT(refusal_of(Menu{.routing_bits = {{1, pattern}}}), says("repeats written out", "Use *"));
  }
}

TEST(Mistakes, AListIsMadeOfOneOrTwoOthers) {
  EXPECT_THAT(refusal_of(Menu{.lines = {{"Line", "mine"}}, .lists = {{"mine", {}}}}), says("mine", "made of 0 others"));
}

std::string refusal_of_lists(const std::vector<CandidateList>& lists, const std::string& on,
                             const std::string& cut = "") {
  return refusal_of(Menu{.lines = {{"Hlt1Mine", on, cut}}, .lists = lists});
}

TEST(Mistakes, InLists) {
  const CandidateList three{"three", {"v0", "track"}};
  EXPECT_THAT(refusal_of_lists({three}, "tree"), says("Hlt1Mine needs 'tree'", "Did you mean 'three'?"));
  EXPECT_THAT(refusal_of_lists({three}, "three", "mass(K, pi) > 0"), says("wrong number", "mass(K, pi, pi)"));
  EXPECT_THAT(refusal_of_lists({three}, "three", "all(is_muon)"), says("is_muon is a variable of tracks", "first."));
  EXPECT_THAT(refusal_of_lists({three}, "three", "second.first.pt > 0"), says("of type track", "its own variables"));
  EXPECT_THAT(refusal_of_lists({three}, "event", "three"), says("three is a list", "count(three)"));
  EXPECT_THAT(refusal_of_lists({three}, "event", "count(tree) > 0"), says("no list of candidates 'tree'", "'three'"));
  EXPECT_THAT(refusal_of_lists({}, "track", "count(pt > 0) > 0"), says("the name of a list", "\"candidates\""));
  EXPECT_THAT(refusal_of_lists({three, {"five", {"three", "v0"}}}, "five"), says("5 tracks", "the limit is 4"));
  EXPECT_THAT(refusal_of_lists({{"dijet", {"jet", "jet"}}}, "dijet"), says("daughter of type jet", "Use tracks"));
  EXPECT_THAT(refusal_of_lists({{"busy", {"event"}}}, "event"), says("busy is on the event", "a definition"));
  EXPECT_THAT(refusal_of_lists({{"v0", {"track"}}}, "event"), says("cannot be called 'v0'", "Choose"));
  EXPECT_THAT(refusal_of_lists({{"unused", {"track"}, "PT > 0"}}, "event"), says("the cut of unused", "'pt'"));
}

TEST(Mistakes, InCircles) {
  EXPECT_THAT(refusal_of_lists({{"a", {"b"}}, {"b", {"a", "track"}}}, "a"),
              says("the list a, then the list b", "circle"));
  EXPECT_THAT(refusal_of_lists({{"a", {"track"}, "count(a) > 1"}}, "a"), says("the list a needs itself", "circle"));
  EXPECT_THAT(refusal_of("not Hlt1Mine"), says("the line Hlt1Mine needs itself", "circle"));
  EXPECT_THAT(refusal_of("not Hlt1Mine", "event"), says("in terms of itself", "circle"));
}

TEST(Mistakes, InNetworks) {
  const auto refusal_with = [](const std::string& name, const std::string& input, const std::string& cut) {
    const auto file = std::make_shared<NetworkFile>(NetworkFile{{"eta", input}});
    const auto inner = std::make_shared<NetworkFile>(NetworkFile{{"eta"}});
    return refusal_of(Menu{.lines = {{"Hlt1Mine", "track", cut}}, .networks = {{name, file}, {"inner", inner}}});
  };
  EXPECT_EQ(refusal_with("net", "is_muon", "net > inner"), "");
  EXPECT_THAT(refusal_with("net", "pt", "net > 0"), says("input 2 of the network net is a value in MeV", "divide"));
  EXPECT_THAT(refusal_with("net", "dira", "net > 0"), says("input 2 of the network net, as Hlt1Mine", "needs a pair"));
  EXPECT_THAT(refusal_with("net", "inner", "net > 0"), says("inner is an input of another", "inputs of both"));
  EXPECT_THAT(refusal_with("net", "eta", "nett > 0"), says("there is no 'nett'", "Did you mean 'net'?"));
  EXPECT_THAT(refusal_with("pt", "eta", "true"), says("a network cannot be called 'pt'", "Choose"));
}

/// A product that is as hard as one of its depth can be.
std::string balanced(int depth) { return depth == 0 ? "eta" : fmt::format("({0} * {0})", balanced(depth - 1)); }

TEST(Limits, OnACutAreExact) {
  EXPECT_EQ(refusal_of("true" + repeated(" ", 3996)), "");
  EXPECT_THAT(refusal_of("true" + repeated(" ", 3997)), says("4001 characters, and the limit is 4000", "definitions"));
  EXPECT_EQ(refusal_of(repeated("(", 32) + "true" + repeated(")", 32)), "");
  for (const char* opening : {"(", "not ", "-", "abs(", "first.", "2**"}) {
    EXPECT_THAT(refusal_of(repeated(opening, 33) + "z"), says("nested more than 32 deep", "Simplify")) << opening;
  }
  EXPECT_EQ(refusal_of(repeated("z+", 998) + "z > 0"), "");
  EXPECT_THAT(refusal_of(repeated("z+", 999) + "z > 0"), says("over 2000 pieces", "Split the line"));
  EXPECT_EQ(refusal_of(balanced(7) + " > 0"), "");
  EXPECT_THAT(refusal_of(balanced(8) + " > 0"), says("more than 7 intermediate results", "Split it"));
}

TEST(Limits, StopDefinitionsThatDoubleAndDouble) {
  std::vector<Definition> definitions{{"d0", "is_muon"}};
  for (int level = 1; level <= 60; ++level) {
    definitions.push_back({fmt::format("d{}", level), fmt::format("d{0} or d{0}", level - 1)});
  }
  EXPECT_THAT(refusal_of("d60", "track", definitions), says("over 2000 pieces", "Split the line"));
}

TEST(Limits, OnAMenu) {
  const auto menu_of = [](size_t lines, const std::string& cut) {
    Menu menu;
    while (menu.lines.size() < lines) menu.lines.push_back({fmt::format("L{}", menu.lines.size()), "track", cut});
    return menu;
  };
  EXPECT_EQ(refusal_of(menu_of(4095, "is_muon")), "");
  EXPECT_THAT(refusal_of(menu_of(4096, "is_muon")), says("the limit is 4096", "Remove some"));
  EXPECT_THAT(refusal_of(menu_of(700, repeated("z > 0 and ", 99) + "true")), says("L655", "65536 terms"));
  EXPECT_THAT(refusal_of(Menu{.routing_bits = {{1, repeated("A", 4001)}}}), says("over 4000", "several shorter"));
}

TEST(Limits, OnLists) {
  Menu menu;
  const auto add_list = [&](const std::vector<std::string>& on) {
    const std::string name = fmt::format("list{}", menu.lists.size());
    menu.lists.push_back({name, on});
    menu.lines.insert(menu.lines.begin(), {"On_" + name, name});
  };
  while (menu.lists.size() < 256) add_list({"track", "track"});
  EXPECT_EQ(refusal_of(menu), "");
  add_list({"track", "track"});
  EXPECT_THAT(refusal_of(menu), says("257 combinations and counts", "share their lists"));

  menu = {};
  while (menu.lists.size() < 16) add_list({menu.lists.empty() ? "track" : menu.lists.back().name});
  EXPECT_EQ(refusal_of(menu), "");
  add_list({menu.lists.back().name});
  EXPECT_THAT(refusal_of(menu), says("more than 16 deep", "Merge"));
}

TEST(Mistakes, InTheLineForTooLargeEvents) {
  const Line prescaled{"Hlt1PassthroughLargeEvent", "event", "is_too_large", 0.5};
  const Line recut{"Hlt1PassthroughLargeEvent", "event", "false"};
  for (const Line& line : {prescaled, recut}) {
    EXPECT_THAT(refusal_of(Menu{.lines = {line}}), says("cannot be changed", "Leave it out"));
  }
}

}  // namespace
}  // namespace blau
