// Random cuts are made as text and as a plain C++ function together, so the expected answers owe nothing to the parser
// or the machine. Values and constants lie on one coarse grid, which makes ties, zeros, infinities and NaNs common.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <functional>

#include "input/simulation/random.hpp"
#include "selection/scenes.hpp"

namespace blau::test {
namespace {

using simulated::Random;

struct Candidate {
  const Scene& scene;
  const Particle* track;
  const TrackPair* pair;

  Candidate daughter(uint32_t row) const { return {scene, &scene.particles[row], nullptr}; }
};

enum Precedence { disjunction, conjunction, negation, comparison, sum, product, sign, power, atom };

struct Piece {
  std::string text;
  Precedence precedence;
  std::function<float(const Candidate&)> value;

  /// With brackets only if they are needed.
  std::string within(int outer) const { return precedence < outer ? "(" + text + ")" : text; }
};

using Join = float (*)(float, float);

struct Operator {
  const char* word;
  Precedence precedence;
  Join join;
};

float least(float a, float b) { return std::isnan(a) || std::isnan(b) ? NAN : std::fmin(a, b); }
float greatest(float a, float b) { return -least(-a, -b); }
float both(float a, float b) { return a != 0 && b != 0; }
float either(float a, float b) { return a != 0 || b != 0; }
float plus(float a, float b) { return a + b; }

const Operator arithmetic[] = {{"+", sum, plus},
                               {"-", sum, [](float a, float b) { return a - b; }},
                               {"*", product, [](float a, float b) { return a * b; }},
                               {"/", product, [](float a, float b) { return a / b; }},
                               {"min", atom, least},
                               {"max", atom, greatest}};
const Operator comparisons[] = {{"<", comparison, [](float a, float b) -> float { return a < b; }},
                                {"<=", comparison, [](float a, float b) -> float { return a <= b; }},
                                {">", comparison, [](float a, float b) -> float { return a > b; }},
                                {">=", comparison, [](float a, float b) -> float { return a >= b; }},
                                {"==", comparison, [](float a, float b) -> float { return a == b; }},
                                {"!=", comparison, [](float a, float b) -> float { return a != b; }}};
const Operator logic[] = {{"and", conjunction, both}, {"or", disjunction, either}};
const Operator daughter_numbers[] = {{"min", atom, least}, {"max", atom, greatest}, {"sum", atom, plus}};
const Operator daughter_conditions[] = {{"all", atom, both}, {"any", atom, either}};

float on_grid(Random& random) { return 0.5F * static_cast<float>(random.below(7)); }

Piece join(const Operator& by, const Piece& left, const Piece& right) {
  const std::string text = by.precedence == atom ? fmt::format("{}({}, {})", by.word, left.text, right.text)
                                                 : fmt::format("{} {} {}", left.within(by.precedence), by.word,
                                                               right.within(by.precedence + 1));
  return {text, by.precedence, [=](const Candidate& c) { return by.join(left.value(c), right.value(c)); }};
}

Piece apply(const std::string& text, Precedence precedence, const Piece& inner, float (*function)(float)) {
  return {text, precedence, [=](const Candidate& c) { return function(inner.value(c)); }};
}

class CutMaker {
public:
  CutMaker(Random& random, std::string_view type) : random_(random), type_(type) {}

  Piece cut() {
    Piece all = condition(static_cast<int>(random_.below(4)));
    for (uint32_t terms = random_.below(3); terms > 0; --terms) all = join(logic[0], all, condition(1));
    return all;
  }

private:
  template <class Item, size_t size>
  const Item& pick(const Item (&items)[size]) {
    return items[random_.below(size)];
  }

  bool is_pair() const { return type_ != "event" && type_ != "track"; }

  Piece constant() {
    const float value = on_grid(random_);
    return {fmt::format("{}", value), atom, [=](const Candidate&) { return value; }};
  }

  Piece variable() {
    static const Piece of_event[] = {
        {"bunch", atom, [](const Candidate& c) -> float { return c.scene.odin.value_or(Odin{}).bunch; }},
        {"track_count", atom, [](const Candidate& c) -> float { return c.scene.particles.size(); }}};
    static const Piece of_track[] = {{"pt/GeV", product, [](const Candidate& c) { return c.track->pt / 1000; }},
                                     {"ip / mm", product, [](const Candidate& c) { return c.track->ip; }},
                                     {"ip_chi2", atom, [](const Candidate& c) { return c.track->ip_chi2; }}};
    static const Piece of_pair[] = {{"doca/mm", product, [](const Candidate& c) { return c.pair->doca; }},
                                    {"vertex_chi2", atom, [](const Candidate& c) { return c.pair->vertex_chi2; }}};
    if (type_ == "event" || random_.below(8) == 0) return pick(of_event);
    if (!is_pair()) return pick(of_track);
    if (random_.below(4) > 0) return pick(of_pair);
    if (random_.below(2) == 0)
      return {"first.ip_chi2", atom, [](const Candidate& c) { return c.scene.particles[c.pair->first].ip_chi2; }};
    return {"second.ip/mm", product, [](const Candidate& c) { return c.scene.particles[c.pair->second].ip; }};
  }

  static Piece over_daughters(const Operator& by, const Piece& inner) {
    return {fmt::format("{}({})", by.word, inner.text), atom, [=](const Candidate& c) {
              return by.join(inner.value(c.daughter(c.pair->first)), inner.value(c.daughter(c.pair->second)));
            }};
  }

  /// One side is never constant, because the compiler works out constants in higher precision.
  Piece of_numbers(const Operator& by, int depth) {
    const Piece varying = number(depth);
    const Piece other = random_.below(2) == 0 ? constant() : number(depth);
    return random_.below(3) > 0 ? join(by, varying, other) : join(by, other, varying);
  }

  Piece function_of(const Piece& inner) {
    // clang-format off
    switch (random_.below(6)) {
      case 0: return apply("-" + inner.within(sign), sign, inner, [](float x) { return -x; });
      case 1: return apply(inner.within(atom) + "**3", power, inner, [](float x) { return x * x * x; });
      case 2: return apply("abs(" + inner.text + ")", atom, inner, [](float x) { return std::fabs(x); });
      case 3: return apply("sqrt(" + inner.text + ")", atom, inner, [](float x) { return std::sqrt(x); });
      case 4: return apply("log(" + inner.text + ")", atom, inner, blau::log);
      default: return apply("exp(" + inner.text + ")", atom, inner, blau::exp);
    }
    // clang-format on
  }

  Piece number(int depth) {
    const uint32_t choice = random_.below(6);
    if (depth <= 0 || choice == 0) return variable();
    if (choice == 1) return function_of(number(depth - 1));
    if (choice > 2 || !is_pair()) return of_numbers(pick(arithmetic), depth - 1);
    const Piece inner = CutMaker(random_, "track").number(depth - 1);
    return over_daughters(pick(daughter_numbers), inner);
  }

  Piece chain(int depth) {
    const Piece low = constant(), middle = number(depth), high = constant();
    const Operator &first = pick(comparisons), &second = pick(comparisons);
    return {fmt::format("{} {} {} {} {}", low.text, first.word, middle.text, second.word, high.text), comparison,
            join(logic[0], join(first, low, middle), join(second, middle, high)).value};
  }

  Piece condition(int depth) {
    const uint32_t choice = random_.below(10);
    if (choice == 0 && type_ == "track") {
      return {"is_muon", atom, [](const Candidate& c) -> float { return c.track->is_muon; }};
    }
    if (choice == 1) return chain(depth);
    if (depth <= 0 || choice < 6) return of_numbers(pick(comparisons), depth);
    if (choice == 6 && is_pair()) {
      const Piece inner = CutMaker(random_, "track").condition(depth - 1);
      return over_daughters(pick(daughter_conditions), inner);
    }
    const Piece inner = condition(depth - 1);
    if (choice == 7) return apply("not " + inner.within(negation), negation, inner, [](float x) { return 1 - x; });
    const Piece other = condition(depth - 1);
    return join(pick(logic), inner, other);
  }

  Random& random_;
  std::string_view type_;
};

Scene random_scene(Random& random) {
  Scene scene{.odin = Odin{.bunch = random.below(4)}};
  const uint32_t tracks = random.below(5);
  for (uint32_t row = 0; row < tracks; ++row) {
    scene.particles.push_back(
        {.pt = 1000 * on_grid(random), .ip = on_grid(random), .ip_chi2 = on_grid(random), .is_muon = random.below(2)});
    if (row == 0) continue;
    scene.pairs.push_back({.first = row,
                           .second = random.below(row),
                           .kinds = 1 + random.below(7),
                           .vertex_chi2 = on_grid(random),
                           .doca = on_grid(random)});
  }
  return scene;
}

uint32_t count_passing(const Scene& scene, std::string_view type, const Piece& cut) {
  if (type == "event") return cut.value({scene}) != 0;
  uint32_t count = 0;
  if (type == "track") {
    for (const Particle& track : scene.particles) count += cut.value({scene, &track}) != 0;
    return count;
  }
  const uint32_t kind = type == "v0" ? v0_pair : type == "muon_pair" ? muon_pair : hadron_pair;
  for (const TrackPair& pair : scene.pairs)
    count += (pair.kinds & kind) != 0 && cut.value({scene, nullptr, &pair}) != 0;
  return count;
}

TEST(RandomCuts, AgreeWithPlainFunctions) {
  constexpr const char* types[] = {"event", "track", "hadron_pair", "muon_pair", "v0"};
  Random random(2023, 0);
  Menu menu;
  std::vector<Piece> cuts;
  for (uint32_t line = 0; line < 2000; ++line) {
    const char* type = types[random.below(std::size(types))];
    cuts.push_back(CutMaker(random, type).cut());
    menu.lines.push_back({fmt::format("Line{}", line), type, cuts.back().text});
  }
  std::vector<Scene> scenes(60);
  for (Scene& scene : scenes) scene = random_scene(random);

  const std::vector<Outcome> outcomes = run_scenes(menu, scenes);
  size_t fired = 0;
  for (size_t event = 0; event < scenes.size(); ++event) {
    std::vector<uint32_t> passed(cuts.size());
    for (const ReportedLine& line : outcomes[event].report.lines) passed.at(line.line) = line.passed;
    for (size_t number = 0; number < cuts.size(); ++number) {
      const Line& line = menu.lines[number];
      const uint32_t expected = count_passing(scenes[event], line.on, cuts[number]);
      ASSERT_EQ(outcomes[event].lines.contains(line.name), expected > 0) << line.cut << " in event " << event;
      ASSERT_EQ(passed[number], expected) << line.cut << " in event " << event;
    }
    fired += outcomes[event].lines.size();
  }
  EXPECT_NEAR(static_cast<double>(fired) / (cuts.size() * scenes.size()), 0.3, 0.2);
}

}  // namespace
}  // namespace blau::test
