#include "host/selection/cut_meaning.hpp"

#include <algorithm>

#include "device/event/masses.hpp"
#include "device/selection/cut_machine.hpp"
#include "host/network/network_file.hpp"
#include "host/selection/menu_reader.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

constexpr Quantity condition{.is_condition = true};
constexpr Quantity plain_number{};
constexpr Quantity length{.length = 1};
constexpr Quantity energy{.energy = 1};
constexpr int max_power = 8;

struct Constant {
  std::string_view name;
  Quantity quantity;
  double value;
};

constexpr Constant constants[] = {
    {"MeV", energy, 1},     {"GeV", energy, 1e3},     {"um", length, 1e-3},         {"mm", length, 1},
    {"cm", length, 10},     {"rad", plain_number, 1}, {"mrad", plain_number, 1e-3}, {"true", condition, 1},
    {"false", condition, 0}};

/// They are names only among the arguments of a mass.
constexpr Constant particle_masses[] = {{"gamma", energy, 0},         {"e", energy, masses::electron},
                                        {"mu", energy, masses::muon}, {"pi", energy, masses::pion},
                                        {"K", energy, masses::kaon},  {"p", energy, masses::proton}};

struct NamedOperation {
  std::string_view name;
  Operation operation;
};

constexpr NamedOperation operators[] = {{"+", Operation::add},      {"-", Operation::subtract},
                                        {"*", Operation::multiply}, {"/", Operation::divide},
                                        {"**", Operation::power},   {"and", Operation::minimum},
                                        {"or", Operation::maximum}, {"==", Operation::equal},
                                        {"<", Operation::less},     {"<=", Operation::less_or_equal},
                                        {">", Operation::greater},  {">=", Operation::greater_or_equal},
                                        {"!=", Operation::unequal}};

constexpr NamedOperation functions[] = {{"abs", Operation::absolute},
                                        {"sqrt", Operation::square_root},
                                        {"log", Operation::logarithm},
                                        {"exp", Operation::exponential}};

/// These join their arguments, or the values of one argument for both daughters.
constexpr NamedOperation reductions[] = {{"min", Operation::minimum},
                                         {"max", Operation::maximum},
                                         {"sum", Operation::add},
                                         {"all", Operation::minimum},
                                         {"any", Operation::maximum}};

template <class List>
auto* find_named(const List& list, std::string_view name) {
  const auto found =
      std::find_if(std::begin(list), std::end(list), [&](const auto& item) { return item.name == name; });
  return found == std::end(list) ? nullptr : &*found;
}

template <class List>
void add_names(std::vector<std::string>& names, const List& list) {
  for (const auto& item : list) names.emplace_back(item.name);
}

bool is_function(std::string_view name) { return find_named(functions, name) || find_named(reductions, name); }

std::string describe(const Quantity& quantity) {
  if (quantity.is_condition) return "a condition";
  return quantity == plain_number ? "a plain number" : "a value in " + quantity.unit();
}

bool is_whole(const Expression& value, double lowest, double highest) {
  return value.is_constant() && value.quantity == plain_number && value.constant >= lowest &&
         value.constant <= highest && value.constant == std::floor(value.constant);
}

/// In double precision where that keeps 0.3*GeV at exactly 300.
double fold(Operation operation, double left, double right) {
  if (operation == Operation::add) return left + right;
  if (operation == Operation::subtract) return left - right;
  if (operation == Operation::multiply) return left * right;
  if (operation == Operation::divide) return left / right;
  return operate(operation, static_cast<float>(left), static_cast<float>(right));
}

/// Gives meaning to the syntax of one cut.
class CutReader {
public:
  CutReader(MenuReader& menu, const std::string& name, CutText source, const CandidateShape& candidate)
      : menu_(menu), name_(name), source_(std::move(source)), subject_(&candidate) {}

  Expression whole_value() { return read(*parse_cut(source_)); }

  Expression whole_condition() {
    const SyntaxTree tree = parse_cut(source_);
    Expression cut = read(*tree);
    if (!cut.quantity.is_condition) {
      fail(*tree, "a cut must be true or false, and this is {}. Compare it with something.", describe(cut.quantity));
    }
    return cut;
  }

private:
  template <class... Values>
  [[noreturn]] void fail(const Syntax& at, fmt::format_string<Values...> format, Values&&... values) const {
    source_.fail(at.position, fmt::format(format, std::forward<Values>(values)...));
  }

  /// Whose variables the names mean here.
  std::string_view owner() const { return subject_->owner(); }

  bool is_of_daughter(const CutVariable& variable) const {
    return std::ranges::any_of(subject_->daughters,
                               [&](const auto& daughter) { return daughter.owner() == variable.owner; });
  }

  bool is_in_reach(const CutVariable& variable) const { return variable.owner == "event" || variable.owner == owner(); }

  Expression read(const Syntax& syntax) {
    if (++pieces_ > max_cut_pieces) {
      fail(syntax, "with its definitions and daughters written out, the cut has over {} pieces. Split the line.",
           max_cut_pieces);
    }
    if (syntax.kind == Syntax::Kind::number) return constant(syntax, plain_number, syntax.number);
    if (syntax.kind == Syntax::Kind::operation) return syntax.parts.size() == 1 ? prefix(syntax) : infix(syntax);
    if (syntax.kind == Syntax::Kind::member) return member(syntax);
    if (syntax.kind == Syntax::Kind::call && is_function(syntax.word)) return call(syntax);
    return name(syntax);
  }

  Expression constant(const Syntax& at, const Quantity& quantity, double value) const {
    if (!(std::abs(value) <= std::numeric_limits<float>::max())) {
      fail(at, "this is infinite or undefined. Keep numbers below 1e38, and do not divide by 0.");
    }
    return {quantity, value};
  }

  template <class... Parts>
  Expression combine(const Syntax& at, Operation operation, const Quantity& quantity, Parts&&... parts) const {
    Expression result{.quantity = quantity, .operation = operation};
    (result.parts.push_back(std::forward<Parts>(parts)), ...);
    if (!result.parts.front().is_constant() || !result.parts.back().is_constant()) return result;
    return constant(at, quantity, fold(operation, result.parts.front().constant, result.parts.back().constant));
  }

  void expect(const Syntax& at, const Expression& value, bool is_condition) const {
    if (value.quantity.is_condition == is_condition) return;
    if (!is_condition) fail(at, "'{}' needs a number, and is given a condition. Use 'and', 'or' or 'not'.", at.word);
    fail(at, "'{}' needs a condition, and is given {}. Compare it with something.", at.word, describe(value.quantity));
  }

  /// The quantity of two values that must agree. A plain 0 agrees with any unit.
  Quantity shared_quantity(const Syntax& at, const Expression& left, const Expression& right) const {
    if (left.quantity == right.quantity) return left.quantity;
    if (is_whole(left, 0, 0) && !right.quantity.is_condition) return right.quantity;
    if (is_whole(right, 0, 0) && !left.quantity.is_condition) return left.quantity;
    fail(at, "'{}' has {} on one side and {} on the other. Give both the same kind of unit, as in 2*GeV or 0.1*mm.",
         at.word, describe(left.quantity), describe(right.quantity));
  }

  Expression prefix(const Syntax& at) {
    Expression value = read(*at.parts[0]);
    const Quantity quantity = value.quantity;
    expect(at, value, at.word == "not");
    if (at.word == "not") return combine(at, Operation::equal, condition, std::move(value), Expression{condition, 0});
    return combine(at, Operation::multiply, quantity, std::move(value), Expression{{}, at.word == "-" ? -1.0 : 1.0});
  }

  Expression infix(const Syntax& at) {
    Expression left = read(*at.parts[0]);
    Expression right = read(*at.parts[1]);
    const Operation operation = find_named(operators, at.word)->operation;
    const Quantity quantity = quantity_of(at, operation, left, right);
    constexpr int largest = max_power * max_power;
    if (abs(quantity.length) > largest || abs(quantity.energy) > largest) {
      fail(at, "the unit of this is {}. Use lower powers.", quantity.unit());
    }
    return combine(at, operation, quantity, std::move(left), std::move(right));
  }

  Quantity quantity_of(const Syntax& at, Operation operation, const Expression& left, const Expression& right) const {
    if (operation != Operation::equal && operation != Operation::unequal) {
      expect(at, left, at.word == "and" || at.word == "or");
      expect(at, right, at.word == "and" || at.word == "or");
    }
    const Quantity& first = left.quantity;
    if (operation == Operation::multiply || operation == Operation::divide) {
      const int sign = operation == Operation::multiply ? 1 : -1;
      return {false, first.length + sign * right.quantity.length, first.energy + sign * right.quantity.energy};
    }
    if (operation == Operation::power) {
      if (!is_whole(right, 0, max_power)) {
        fail(at, "a power must be a whole number from 0 to {}. Use sqrt or a division for others.", max_power);
      }
      const auto power = static_cast<int>(right.constant);
      return {false, first.length * power, first.energy * power};
    }
    const Quantity shared = shared_quantity(at, left, right);
    return operation == Operation::add || operation == Operation::subtract ? shared : condition;
  }

  Expression of_daughter(const Syntax& at, bool is_second) {
    if (subject_->daughters.empty()) {
      fail(at, "'{}' looks at the daughters of a pair, and here the candidate is of type {}. Use its own variables.",
           at.word, owner());
    }
    const CandidateShape* parent = std::exchange(subject_, &subject_->daughters[is_second ? 1 : 0]);
    // The bit that ends the path moves up, and leaves the step in its place.
    const DaughterPath parent_path = std::exchange(path_, path_ + ((is_second ? 2U : 1U) << highest_bit(path_)));
    Expression value = read(*at.parts[0]);
    subject_ = parent;
    path_ = parent_path;
    return value;
  }

  Expression member(const Syntax& at) {
    if (at.word != "first" && at.word != "second") {
      fail(at, "there is no daughter '{}'. {}", at.word, suggest(at.word, {"first", "second"}));
    }
    return of_daughter(at, at.word == "second");
  }

  Expression call(const Syntax& at) {
    if (const auto* reduction = find_named(reductions, at.word)) return reduce(at, reduction->operation);
    if (at.parts.size() != 1) fail(at, "{} takes one argument. Remove the others.", at.word);
    const Operation operation = find_named(functions, at.word)->operation;
    Expression value = read(*at.parts[0]);
    expect(at, value, false);
    Quantity quantity = value.quantity;
    if (operation == Operation::square_root && quantity.length % 2 == 0 && quantity.energy % 2 == 0) {
      quantity = {false, quantity.length / 2, quantity.energy / 2};
    } else if (operation != Operation::absolute && quantity != plain_number) {
      fail(at, "{} cannot take {}. Divide by a unit first, as in {}(pt/GeV).", at.word, describe(quantity), at.word);
    }
    return combine(at, operation, quantity, std::move(value));
  }

  Expression reduce(const Syntax& at, Operation operation) {
    const bool over_daughters = at.parts.size() == 1;
    Expression result = over_daughters ? of_daughter(at, false) : read(*at.parts[0]);
    expect(at, result, at.word == "all" || at.word == "any");
    for (size_t part = 1; part < std::max<size_t>(at.parts.size(), 2); ++part) {
      Expression next = over_daughters ? of_daughter(at, true) : read(*at.parts[part]);
      const Quantity quantity = shared_quantity(at, result, next);
      result = combine(at, operation, quantity, std::move(result), std::move(next));
    }
    return result;
  }

  Expression name(const Syntax& at) {
    for (const CutVariable& known : cut_variables()) {
      if (known.name == at.word && is_in_reach(known)) return variable(at, known);
    }
    const auto* known = find_named(constants, at.word);
    const auto* definition = menu_.definition(at.word);
    const MenuNetwork* network = menu_.network(at.word);
    const Line* line = menu_.line(at.word);
    if (known == nullptr && definition == nullptr && network == nullptr && line == nullptr) fail_unknown(at);
    if (!at.parts.empty()) fail(at, "{} takes no arguments. Remove the brackets.", at.word);
    if (known != nullptr) return {known->quantity, known->value};
    if (definition != nullptr) return expand(at, "the definition of " + at.word, *definition);
    return network != nullptr ? apply(at, *network) : passes(at, *line);
  }

  [[noreturn]] void fail_unknown(const Syntax& at) const {
    const std::string& word = at.word;
    if (is_function(word)) fail(at, "{} is a function. Write {}(...).", word, word);
    std::vector<std::string> names;
    std::string owners;
    for (const CutVariable& known : cut_variables()) {
      if (is_in_reach(known)) names.emplace_back(known.name);
      if (known.name != word) continue;
      if (is_of_daughter(known)) {
        fail(at, "{0} is a variable of {2}s, not of pairs. Write first.{0}, second.{0} or {1}({0}).", word,
             known.quantity.is_condition ? "all" : "min", known.owner);
      }
      owners += fmt::format("{}{}", owners.empty() ? "" : " or ", known.owner);
    }
    if (!owners.empty()) {
      fail(at, "{} needs a {}, and here the candidate is of type {}. Check what the line is on.", word, owners,
           owner());
    }
    if (const auto lists = menu_.list_names(); std::ranges::find(lists, word) != lists.end()) {
      fail(at, "{0} is a list of candidates. Put the line on it, or write count({0}).", word);
    }
    std::ranges::copy(menu_.names(), std::back_inserter(names));
    add_names(names, constants);
    add_names(names, functions);
    add_names(names, reductions);
    fail(at, "there is no '{}' for candidates of type {}. {}", word, owner(), suggest(word, names));
  }

  /// Reads other text in place of a name.
  Expression expand(const Syntax& at, const std::string& title, const MenuReader::Parsed& other) {
    if (std::ranges::find(expanding_, at.word) != expanding_.end()) {
      fail(at, "{} is defined in terms of itself. Break the circle.", at.word);
    }
    expanding_.push_back(at.word);
    CutText outer = std::exchange(source_, {fmt::format("{}, as {} uses it", title, name_), other.text});
    Expression value = read(other.tree ? *other.tree : *parse_cut(source_));
    source_ = std::move(outer);
    expanding_.pop_back();
    return value;
  }

  Expression apply(const Syntax& at, const MenuNetwork& network) {
    if (std::exchange(is_in_network_, true)) {
      fail(at, "the network {} is an input of another. Give that one the inputs of both instead.", at.word);
    }
    Expression output{.constant = static_cast<double>(menu_.number_of(network)), .operation = Operation::apply_network};
    for (const std::string& text : network.file->inputs) {
      const std::string title = fmt::format("input {} of the network {}", output.parts.size() + 1, at.word);
      const Quantity quantity = output.parts.emplace_back(expand(at, title, {text})).quantity;
      if (!quantity.is_condition && quantity != plain_number) {
        fail(at, "{} is {}. In its file, divide it by the unit that it was trained with.", title, describe(quantity));
      }
    }
    is_in_network_ = false;
    return output;
  }

  /// Whether the event passes another line's cut.
  Expression passes(const Syntax& at, const Line& line) {
    if (line.on == "event") return expand(at, "the cut of " + line.name, {line.cut});
    const Expression count{.variable = find_named(cut_variables(), "count"),
                           .arguments = {static_cast<float>(menu_.count_line(line))}};
    return combine(at, Operation::greater, condition, count, Expression{});
  }

  Expression variable(const Syntax& at, const CutVariable& known) {
    using enum VariableArguments;
    const size_t wanted = known.takes == masses ? subject_->parts : (known.takes == none ? 0 : 1);
    if (at.parts.size() != wanted) {
      constexpr std::string_view examples[] = {"(K, pi)", "(K, pi, pi)", "(K, pi, pi, pi)"};
      fail(at, "{} has the wrong number of arguments. Write it as {}{}.", at.word, at.word,
           known.takes == masses ? examples[wanted - 2] : known.arguments);
    }
    Expression value{.quantity = known.quantity, .variable = &known};
    if (known.owner != "event") value.path = path_;
    for (size_t part = 0; part < wanted; ++part) {
      const Syntax& given = *at.parts[part];
      value.arguments.at(part) =
          known.takes == masses ? mass(given) : (known.takes == list ? recipe(given) : whole_divisor(given));
    }
    return value;
  }

  float recipe(const Syntax& at) {
    std::vector<std::string> names = menu_.list_names();
    std::erase(names, "event");
    if (at.kind != Syntax::Kind::name) {
      fail(at, R"(count takes the name of a list. Put this cut in one, under "candidates".)");
    }
    if (std::ranges::find(names, at.word) == names.end()) {
      fail(at, "there is no list of candidates '{}'. {}", at.word, suggest(at.word, names));
    }
    return static_cast<float>(menu_.count_list(at.word));
  }

  float mass(const Syntax& at) {
    if (at.kind == Syntax::Kind::name && menu_.definition(at.word) == nullptr) {
      if (const auto* particle = find_named(particle_masses, at.word)) return static_cast<float>(particle->value);
      std::vector<std::string> names;
      add_names(names, particle_masses);
      fail(at, "there is no particle '{}'. {}", at.word, suggest(at.word, names));
    }
    const Expression value = read(at);
    if (!value.is_constant() || value.quantity != energy || value.constant < 0 || value.constant > 1e6) {
      fail(at, "this is not a daughter's mass. Give a particle's name, or a constant from 0*MeV to 1000*GeV.");
    }
    return static_cast<float>(value.constant);
  }

  float whole_divisor(const Syntax& at) {
    const Expression value = read(at);
    if (!is_whole(value, 1, 1e7)) fail(at, "this is not a divisor. Give a whole number from 1 to 10000000.");
    return static_cast<float>(value.constant);
  }

  MenuReader& menu_;
  const std::string& name_;
  CutText source_;
  /// The candidate or daughter whose variables the names mean here, and the way to it.
  const CandidateShape* subject_;
  DaughterPath path_ = 1;
  std::vector<std::string_view> expanding_;
  bool is_in_network_ = false;
  size_t pieces_ = 0;
};

}  // namespace

bool is_reserved_in_cuts(std::string_view name) {
  return is_function(name) || find_named(constants, name) || find_named(particle_masses, name) ||
         find_named(operators, name) || find_named(cut_variables(), name) || name == "not" || name == "first" ||
         name == "second";
}

Expression read_cut(MenuReader& menu, const std::string& name, std::string_view cut, const CandidateShape& candidate) {
  return CutReader(menu, name, {"the cut of " + name, cut}, candidate).whole_condition();
}

Expression read_value(MenuReader& menu, const std::string& name, std::string_view text,
                      const CandidateShape& candidate) {
  return CutReader(menu, name, {"a value of " + name, text}, candidate).whole_value();
}

}  // namespace blau
