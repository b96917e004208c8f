#include "configuration/sequence_file.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "configuration/menu_checks.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

using Json = nlohmann::json;

constexpr uint32_t format_version = 1;
constexpr size_t max_file_bytes = 4'000'000;
constexpr size_t max_steps = 256;
constexpr int max_depth = 16;

/// A value, and the way to it for messages. Each accessor throws an Error unless the value is of its type.
class Node {
public:
  Node(const Json& value, std::string place) : value_(&value), place_(std::move(place)) {}

  const Json& value() const { return *value_; }

  std::string text() const { return expect(value_->is_string(), "text in quotes").get<std::string>(); }
  bool flag() const { return expect(value_->is_boolean(), "true or false").get<bool>(); }
  double number() const { return expect(value_->is_number(), "a number, without quotes or unit").get<double>(); }

  uint32_t whole_number() const {
    const double whole = value_->is_number() ? number() : -1;
    expect(whole >= 0 && whole <= UINT32_MAX && whole == std::floor(whole), "a whole number from 0 to 4294967295");
    return static_cast<uint32_t>(whole);
  }

  void allow_keys(const std::vector<std::string>& known) const {
    for (const auto& item : object().items()) {
      if (std::find(known.begin(), known.end(), item.key()) != known.end()) continue;
      throw Error("{} has the unknown key '{}'. {}", name(), item.key(), suggest(item.key(), known));
    }
  }

  std::optional<Node> find(const std::string& key) const {
    if (!object().contains(key)) return std::nullopt;
    return Node(value_->at(key), place_.empty() ? key : place_ + "." + key);
  }

  Node at(const std::string& key) const {
    const std::optional<Node> member = find(key);
    if (!member) throw Error("{} has no \"{}\". Add one.", name(), key);
    return *member;
  }

  /// The elements of a list, which are none if the key is absent.
  std::vector<Node> elements_of(const std::string& key) const {
    std::vector<Node> elements;
    const std::optional<Node> list = find(key);
    if (!list) return elements;
    for (const Json& element : list->expect(list->value_->is_array(), "a list in [ ]")) {
      elements.emplace_back(element, fmt::format("{}[{}]", list->place_, elements.size()));
    }
    return elements;
  }

  /// The members of an object, likewise.
  std::map<std::string, Node> members_of(const std::string& key) const {
    std::map<std::string, Node> members;
    const std::optional<Node> parent = find(key);
    if (!parent) return members;
    for (const auto& item : parent->object().items()) members.emplace(item.key(), parent->at(item.key()));
    return members;
  }

private:
  std::string name() const { return place_.empty() ? "the file" : place_; }
  const Json& object() const { return expect(value_->is_object(), "an object in { }"); }

  const Json& expect(bool is_right, std::string_view wanted) const {
    if (is_right) return *value_;
    const std::string found = value_->is_primitive() ? value_->dump() : std::string("an ") + value_->type_name();
    throw Error("{} is {:.80}. Give {}.", name(), found, wanted);
  }

  const Json* value_;
  std::string place_;
};

Json parse(const std::filesystem::path& path) {
  std::error_code failure;
  const uintmax_t bytes = std::filesystem::file_size(path, failure);
  if (failure) throw Error("{}. Name a JSON file, or a sequence from 'blau list'.", failure.message());
  if (bytes > max_file_bytes) throw Error("a sequence has at most {} bytes. Name a JSON file.", max_file_bytes);
  std::ifstream file(path);
  if (!file) throw Error("{}. Make it readable.", std::generic_category().message(errno));

  // The parser would keep the last of two equal keys, and silently lose the first.
  std::vector<std::set<std::string>> keys;
  const auto refuse_repeats = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > max_depth) throw Error("it is nested more than {} deep. Check its brackets.", max_depth);
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second) {
      throw Error("the key {} stands twice in one object. Merge the two.", parsed.dump());
    }
    return true;
  };
  try {
    return Json::parse(file, refuse_repeats, true, true);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw Error("{:.300}. Mend that, and save the file as JSON in UTF-8.", cause.substr(cause.find(']') + 2));
  }
}

void check_format(const Node& root) {
  if (const auto wiring = root.find("sequence"); wiring && wiring->value().contains("configured_algorithms")) {
    throw Error(
        "this is one of Allen's configurations, whose algorithms Blau does not have. Name a sequence from 'blau list', "
        "or write the cuts as lines: see docs/sequences.md.");
  }
  const std::optional<Node> version = root.find("version");
  if (version && version->whole_number() != format_version) {
    throw Error("its version is {}, and this Blau reads version {}. Use a newer Blau.", version->whole_number(),
                format_version);
  }
  root.allow_keys({"version", "base", "base_lines", "algorithms", "parameters", "definitions", "lines", "routing_bits",
                   "tck", "encoding_key"});
  if (!version) throw Error("the file has no version. Add \"version\": {}.", format_version);
}

void set_parameters(Step& step, const std::map<std::string, Node>& parameters) {
  for (const auto& [name, node] : parameters) {
    if (node.value().is_boolean()) {
      step.set(name, node.flag() ? "true" : "false");
    } else {
      step.set(name, node.number());
    }
  }
}

void add_step(Sequence& sequence, const Node& entry) {
  entry.allow_keys({"algorithm", "name", "before", "parameters", "inputs", "outputs"});
  const Node algorithm = entry.at("algorithm");
  Step step{&compiled_algorithm(algorithm.text()), entry.find("name").value_or(algorithm).text()};
  if (step.name.empty() || step.name.find_first_of(".=") != std::string::npos) {
    throw Error("--set could not reach a step called '{}'. Give it a name without '.' and '='.", step.name);
  }
  set_parameters(step, entry.members_of("parameters"));
  for (const auto& [port, table] : entry.members_of("inputs")) step.read_from(port, table.text());
  for (const auto& [port, table] : entry.members_of("outputs")) step.write_to(port, table.text());

  if (sequence.steps.size() == max_steps) throw Error("a sequence has at most {} steps. Remove some.", max_steps);
  const std::optional<Node> before = entry.find("before");
  const size_t place = before ? &sequence.step_named(before->text()) - sequence.steps.data() : sequence.steps.size();
  sequence.steps.insert(sequence.steps.begin() + static_cast<ptrdiff_t>(place), step);
}

/// The entry for which `is_it` holds, which is made if there is none.
template <class Entry>
Entry& find_or_add(std::vector<Entry>& entries, const auto& is_it) {
  const auto found = std::find_if(entries.begin(), entries.end(), is_it);
  return found == entries.end() ? entries.emplace_back() : *found;
}

void read_lines(Menu& menu, const std::vector<Node>& entries) {
  if (entries.size() > max_lines) throw Error("a menu has at most {} lines. Remove some.", max_lines);
  std::set<std::string> names;
  for (const Node& entry : entries) {
    entry.allow_keys({"name", "on", "cut", "prescale", "postscale"});
    const std::string name = entry.at("name").text();
    if (!names.insert(name).second) throw Error("the line {} stands twice. Give the second another name.", name);
    std::vector<std::string> known;
    for (const Line& line : menu.lines) known.push_back(line.name);
    Line& line = find_or_add(menu.lines, [&](const Line& other) { return other.name == name; });
    if (line.name.empty() && !entry.find("on")) {
      const std::string hint = suggest(name, known);
      throw Error("the new line {} has no \"on\". Say what its cut applies to, such as \"track\" or \"event\". {}",
                  name, hint.ends_with('?') ? hint : "");
    }
    line.name = name;
    if (const auto on = entry.find("on")) line.on = candidate_type_named(on->text());
    if (const auto cut = entry.find("cut")) line.cut = cut->text();
    if (const auto share = entry.find("prescale")) line.prescale = share->number();
    if (const auto share = entry.find("postscale")) line.postscale = share->number();
  }
}

void read_menu(Configuration& configuration, const Node& root) {
  Menu& menu = configuration.menu;
  if (const auto keeps = root.find("base_lines"); keeps && !keeps->flag()) menu.lines.clear();
  std::map<std::string, Node> definitions = root.members_of("definitions");
  for (const auto& definition : definitions) {
    const auto is_earlier = [&](const Definition& other) { return other.name == definition.first; };
    if (std::none_of(menu.definitions.begin(), menu.definitions.end(), is_earlier)) {
      configuration.new_definitions.push_back(definition.first);
    }
  }
  std::erase_if(menu.definitions, [&](const Definition& earlier) { return definitions.contains(earlier.name); });
  for (const auto& [name, text] : definitions) menu.definitions.push_back({name, text.text()});

  read_lines(menu, root.elements_of("lines"));

  configuration.has_own_routing = root.find("routing_bits").has_value();
  if (configuration.has_own_routing) menu.routing_bits.clear();
  for (const Node& entry : root.elements_of("routing_bits")) {
    entry.allow_keys({"bit", "pattern"});
    menu.routing_bits.push_back({entry.at("bit").whole_number(), entry.at("pattern").text()});
  }
  if (const auto key = root.find("tck")) menu.tck = key->whole_number();
  if (const auto key = root.find("encoding_key")) menu.encoding_key = key->whole_number();
}

Configuration read(const std::filesystem::path& path) {
  const Json json = parse(path);
  const Node root(json, "");
  check_format(root);

  Configuration configuration;
  if (const auto base = root.find("base")) configuration = shipped_configuration(base->text());
  Sequence& sequence = configuration.sequence;
  sequence.name = path.filename();
  for (const Node& entry : root.elements_of("algorithms")) add_step(sequence, entry);
  for (const auto& member : root.members_of("parameters")) {
    set_parameters(sequence.step_named(member.first), root.at("parameters").members_of(member.first));
  }
  sequence.validate();

  read_menu(configuration, root);
  if (!configuration.menu.lines.empty() && !configuration.makes_decisions()) {
    throw Error(R"(no algorithm applies its lines. End "algorithms" with {{"algorithm": "select_events"}}.)");
  }
  check_candidates_are_made(configuration);
  return configuration;
}

}  // namespace

Configuration read_sequence_file(const std::filesystem::path& path) {
  try {
    return read(path);
  } catch (const Error& error) {
    throw Error("{}: {}", path.string(), error.what());
  }
}

}  // namespace blau
