#include "configuration/sequence_file.hpp"

#include <algorithm>

#include "configuration/menu_checks.hpp"
#include "configuration/menu_file.hpp"
#include "configuration/sequences.hpp"
#include "host/json/embedded_file.hpp"
#include "stream/error.hpp"

namespace blau {

/// Those in configuration/menus/.
std::vector<EmbeddedFile> shipped_menu_files();

namespace {

constexpr size_t max_steps = 256;

void allow_keys(const JsonNode& root, std::vector<std::string> beside_menu) {
  std::ranges::copy(menu_keys(), std::back_inserter(beside_menu));
  root.allow_keys(beside_menu);
}

void check_format(const JsonNode& root) {
  if (const auto wiring = root.find("sequence");
      wiring && wiring->is_object() && wiring->find("configured_algorithms")) {
    throw Error(
        "this is one of Allen's configurations, whose algorithms Blau does not have. Name a sequence from 'blau list', "
        "or write the cuts as lines: see docs/sequences.md.");
  }
  const std::optional<JsonNode> version = root.find("version");
  if (version && version->whole_number() != sequence_format_version) {
    throw Error("its version is {}, and this Blau reads version {}. Use a newer Blau.", version->whole_number(),
                sequence_format_version);
  }
  allow_keys(root, {"version", "base", "base_lines", "steps_of", "algorithms", "parameters"});
  if (!version) throw Error("the file has no version. Add \"version\": {}.", sequence_format_version);
}

void set_parameters(Step& step, const std::map<std::string, JsonNode>& parameters) {
  for (const auto& [name, node] : parameters) {
    if (node.is_flag()) {
      step.set(name, node.flag() ? "true" : "false");
    } else {
      step.set(name, node.number());
    }
  }
}

void add_step(Sequence& sequence, const JsonNode& entry) {
  entry.allow_keys({"algorithm", "name", "before", "parameters", "inputs", "outputs"});
  const JsonNode algorithm = entry.at("algorithm");
  Step step{&compiled_algorithm(algorithm.text()), entry.find("name").value_or(algorithm).text()};
  if (step.name.empty() || step.name.find_first_of(".=") != std::string::npos) {
    throw Error("--set could not reach a step called '{}'. Give it a name without '.' and '='.", step.name);
  }
  set_parameters(step, entry.members_of("parameters"));
  for (const auto& [port, table] : entry.members_of("inputs")) step.read_from(port, table.text());
  for (const auto& [port, table] : entry.members_of("outputs")) step.write_to(port, table.text());

  if (sequence.steps.size() == max_steps) throw Error("a sequence has at most {} steps. Remove some.", max_steps);
  const std::optional<JsonNode> before = entry.find("before");
  const size_t place = before ? &sequence.step_named(before->text()) - sequence.steps.data() : sequence.steps.size();
  sequence.steps.insert(sequence.steps.begin() + static_cast<ptrdiff_t>(place), step);
}

void set_parameters(Sequence& sequence, const JsonNode& root) {
  for (const auto& member : root.members_of("parameters")) {
    set_parameters(sequence.step_named(member.first), root.at("parameters").members_of(member.first));
  }
}

/// Notes what the file brings to its base's menu, and drops what it does not want of that.
void prepare_menu(Configuration& configuration, const JsonNode& root) {
  Menu& menu = configuration.menu;
  if (const auto keeps = root.find("base_lines"); keeps && !keeps->flag()) menu.lines.clear();
  for (const auto& member : root.members_of("definitions")) {
    if (std::ranges::find(menu.definitions, member.first, &Definition::name) == menu.definitions.end()) {
      configuration.new_definitions.push_back(member.first);
    }
  }
  for (const auto& [name, list] : root.members_of("candidates")) {
    const bool is_of_base = std::ranges::find(menu.lists, name, &CandidateList::name) != menu.lists.end();
    if (is_of_base && !menu.lines.empty() && (list.find("on") || list.find("first"))) {
      configuration.replaced_lists.push_back(name);
    }
  }
  configuration.has_own_routing = root.find("routing_bits").has_value();
  if (configuration.has_own_routing) menu.routing_bits.clear();
}

Configuration starting_point(const JsonNode& root) {
  const std::optional<JsonNode> base = root.find("base"), steps_of = root.find("steps_of");
  if (base && steps_of) throw Error(R"(it has both "base" and "steps_of". Remove one.)");
  if (base) return shipped_configuration(base->text());
  return steps_of ? Configuration{shipped_sequence(steps_of->text())} : Configuration{};
}

Configuration changed_by(const JsonNode& root, const std::filesystem::path& path, Configuration configuration) {
  Sequence& sequence = configuration.sequence;
  sequence.name = path.filename();
  for (const JsonNode& entry : root.elements_of("algorithms")) add_step(sequence, entry);
  set_parameters(sequence, root);
  sequence.validate();

  if (root.find("base")) prepare_menu(configuration, root);
  read_menu(configuration.menu, root, path.parent_path());
  if (!configuration.menu.lines.empty() && !configuration.makes_decisions()) {
    throw Error(R"(no algorithm applies its lines. End "algorithms" with {{"algorithm": "select_events"}}.)");
  }
  check_candidates_are_made(configuration);
  return configuration;
}

Configuration read(const JsonNode& root, const std::filesystem::path& path) {
  check_format(root);
  return changed_by(root, path, starting_point(root));
}

}  // namespace

Configuration read_sequence_file(const std::filesystem::path& path) {
  try {
    return read(JsonNode::read(path), path);
  } catch (const Error& error) {
    throw Error("{}: {}", path.string(), error.what());
  }
}

Configuration read_sequence_text(std::string_view text, const std::string& name) {
  return read(JsonNode::parse(text), name);
}

Configuration with_settings(const Sequence& sequence, std::string_view text) {
  try {
    const JsonNode root = JsonNode::parse(text);
    check_format(root);
    allow_keys(root, {"version", "parameters"});
    return changed_by(root, sequence.name, {sequence});
  } catch (const Error& error) {
    throw Error("the built-in sequence {}: {}", sequence.name, error.what());
  }
}

void add_shipped_menu(Configuration& configuration, std::string_view file_name) {
  const std::vector<EmbeddedFile> files = shipped_menu_files();
  const auto file = std::ranges::find(files, std::filesystem::path(file_name).stem().string(), &EmbeddedFile::name);
  try {
    if (file == files.end()) throw Error("it is not in configuration/menus/. Add it there.");
    const JsonNode root = JsonNode::parse(file->text);
    allow_keys(root, {"include", "parameters"});
    for (const JsonNode& part : root.elements_of("include")) add_shipped_menu(configuration, part.text());
    set_parameters(configuration.sequence, root);
    read_menu(configuration.menu, root, {});
  } catch (const Error& error) {
    throw Error("{}: {}", file_name, error.what());
  }
}

}  // namespace blau
