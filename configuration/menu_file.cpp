#include "configuration/menu_file.hpp"

#include <algorithm>
#include <set>

#include "device/selection/menu_program.hpp"
#include "host/network/network_file.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

/// The entry of that name, which is made if there is none.
template <class Entry>
Entry& entry_named(std::vector<Entry>& entries, const std::string& name) {
  const auto found = std::ranges::find(entries, name, &Entry::name);
  return found == entries.end() ? entries.emplace_back(Entry{name}) : *found;
}

std::map<std::string, JsonNode> members_up_to(size_t limit, const JsonNode& root, const std::string& key) {
  std::map<std::string, JsonNode> members = root.members_of(key);
  if (members.size() > limit) throw Error("a menu has at most {} entries under \"{}\". Remove some.", limit, key);
  return members;
}

/// A list stands for its elements joined by `and`, since JSON cannot break a text across lines.
std::string cut_text(const JsonNode& cut) {
  if (!cut.is_list()) return cut.text();
  std::string text;
  for (const JsonNode& term : cut.elements()) text += (text.empty() ? "(" : " and (") + term.text() + ")";
  return text;
}

void check_is_known(const Menu& menu, const std::string& name) {
  std::vector<std::string> known;
  for (const Line& line : menu.lines) known.push_back(line.name);
  if (std::ranges::find(known, name) != known.end()) return;
  const std::string hint = suggest(name, known);
  throw Error(R"(the new line {} has no "on". Say what its cut applies to, such as "track" or "event". {})", name,
              hint.ends_with('?') ? hint : "");
}

void read_lines(Menu& menu, const std::vector<JsonNode>& entries) {
  if (entries.size() > max_lines) throw Error("a menu has at most {} lines. Remove some.", max_lines);
  std::set<std::string> names;
  for (const JsonNode& entry : entries) {
    entry.allow_keys({"name", "on", "cut", "prescale", "postscale"});
    const std::string name = entry.at("name").text();
    if (!names.insert(name).second) throw Error("the line {} stands twice. Give the second another name.", name);
    if (!entry.find("on")) check_is_known(menu, name);
    Line& line = entry_named(menu.lines, name);
    if (const auto on = entry.find("on")) line.on = on->text();
    if (const auto cut = entry.find("cut")) line.cut = cut_text(*cut);
    if (const auto share = entry.find("prescale")) line.prescale = share->number();
    if (const auto share = entry.find("postscale")) line.postscale = share->number();
  }
}

void read_list(CandidateList& list, const JsonNode& entry) {
  entry.allow_keys({"on", "first", "second", "cut"});
  const auto on = entry.find("on");
  const bool combines = entry.find("first") || entry.find("second");
  if (combines ? on.has_value() : !on && list.on.empty()) {
    throw Error(R"({} must say what it is made of. Give either "on", or "first" and "second".)", entry.name());
  }
  if (on) list.on = {on->text()};
  if (combines) list.on = {entry.at("first").text(), entry.at("second").text()};
  if (const auto cut = entry.find("cut")) list.cut = cut_text(*cut);
}

NetworkFile find_network(const JsonNode& entry, const std::filesystem::path& folder) {
  if (entry.is_object()) return network_of(entry);
  return is_path(entry.text()) ? read_network_file(folder / entry.text()) : shipped_network(entry.text());
}

NetworkFile read_network(const JsonNode& entry, const std::filesystem::path& folder) {
  NetworkFile file = find_network(entry, folder);
  if (file.is_for_kernel) {
    throw Error("the network {} is for an algorithm, not for cuts. Use its variable.",
                entry.is_object() ? entry.name() : entry.text());
  }
  return file;
}

}  // namespace

std::vector<std::string> menu_keys() {
  return {"definitions", "candidates", "networks", "lines", "routing_bits", "tck", "encoding_key"};
}

void read_menu(Menu& menu, const JsonNode& root, const std::filesystem::path& folder) {
  for (const auto& [name, text] : members_up_to(max_lines, root, "definitions"))
    entry_named(menu.definitions, name).text = cut_text(text);
  for (const auto& [name, entry] : members_up_to(max_lines, root, "candidates"))
    read_list(entry_named(menu.lists, name), entry);
  for (const auto& [name, file] : members_up_to(max_menu_networks, root, "networks")) {
    MenuNetwork& network = entry_named(menu.networks, name);
    network.file = std::make_shared<NetworkFile>(read_network(file, folder));
    network.path = !file.is_object() && is_path(file.text()) ? folder / file.text() : "";
  }
  read_lines(menu, root.elements_of("lines"));
  const std::vector<JsonNode> patterns = root.elements_of("routing_bits");
  if (patterns.size() > max_lines) throw Error("a menu has at most {} routing patterns. Merge some.", max_lines);
  for (const JsonNode& entry : patterns) {
    entry.allow_keys({"bit", "pattern"});
    menu.routing_bits.push_back({entry.at("bit").whole_number(), entry.at("pattern").text()});
  }
  if (const auto key = root.find("tck")) menu.tck = key->whole_number();
  if (const auto key = root.find("encoding_key")) menu.encoding_key = key->whole_number();
}

}  // namespace blau
