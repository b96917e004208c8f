#include "host/json/json_node.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "stream/error.hpp"

namespace blau {
namespace {

using Json = nlohmann::json;

constexpr size_t max_file_bytes = 4'000'000;
constexpr int max_depth = 16;

}  // namespace

JsonNode JsonNode::parse(std::string_view text) {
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
    return {std::make_shared<Json>(Json::parse(text, refuse_repeats, true, true)), ""};
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw Error("{:.300}. Mend that, and save the file as JSON in UTF-8.", cause.substr(cause.find(']') + 2));
  }
}

JsonNode JsonNode::read(const std::filesystem::path& path) {
  std::error_code failure;
  const uintmax_t bytes = std::filesystem::file_size(path, failure);
  if (failure) throw Error("{}. Name a JSON file, or something from 'blau list'.", failure.message());
  if (bytes > max_file_bytes) throw Error("such a file has at most {} bytes. Name a JSON file.", max_file_bytes);
  std::ifstream file(path);
  if (!file) throw Error("{}. Make it readable.", std::generic_category().message(errno));
  return parse(std::string(std::istreambuf_iterator<char>(file), {}));
}

bool JsonNode::is_flag() const { return value_->is_boolean(); }
bool JsonNode::is_list() const { return value_->is_array(); }
bool JsonNode::is_object() const { return value_->is_object(); }

std::string JsonNode::dump() const { return value_->dump(); }

std::string JsonNode::text() const { return expect(value_->is_string(), "text in quotes").get<std::string>(); }
bool JsonNode::flag() const { return expect(is_flag(), "true or false").get<bool>(); }

double JsonNode::number() const {
  return expect(value_->is_number(), "a number, without quotes or unit").get<double>();
}

uint32_t JsonNode::whole_number() const {
  const double whole = value_->is_number() ? number() : -1;
  expect(whole >= 0 && whole <= UINT32_MAX && whole == std::floor(whole), "a whole number from 0 to 4294967295");
  return static_cast<uint32_t>(whole);
}

std::vector<JsonNode> JsonNode::elements() const {
  std::vector<JsonNode> elements;
  for (const Json& element : expect(is_list(), "a list in [ ]")) {
    elements.push_back({{value_, &element}, fmt::format("{}[{}]", place_, elements.size())});
  }
  return elements;
}

void JsonNode::allow_keys(const std::vector<std::string>& known) const {
  for (const auto& item : object().items()) {
    if (std::find(known.begin(), known.end(), item.key()) != known.end()) continue;
    throw Error("{} has the unknown key '{}'. {}", name(), item.key(), suggest(item.key(), known));
  }
}

std::optional<JsonNode> JsonNode::find(const std::string& key) const {
  if (!object().contains(key)) return std::nullopt;
  return JsonNode({value_, &value_->at(key)}, place_.empty() ? key : place_ + "." + key);
}

JsonNode JsonNode::at(const std::string& key) const {
  const std::optional<JsonNode> member = find(key);
  if (!member) throw Error("{} has no \"{}\". Add one.", name(), key);
  return *member;
}

std::vector<JsonNode> JsonNode::elements_of(const std::string& key) const {
  const std::optional<JsonNode> list = find(key);
  return list ? list->elements() : std::vector<JsonNode>();
}

std::map<std::string, JsonNode> JsonNode::members_of(const std::string& key) const {
  std::map<std::string, JsonNode> members;
  const std::optional<JsonNode> parent = find(key);
  if (!parent) return members;
  for (const auto& item : parent->object().items()) members.emplace(item.key(), parent->at(item.key()));
  return members;
}

const Json& JsonNode::object() const { return expect(is_object(), "an object in { }"); }

const Json& JsonNode::expect(bool is_right, std::string_view wanted) const {
  if (is_right) return *value_;
  const std::string found = value_->is_primitive() ? value_->dump() : std::string("an ") + value_->type_name();
  throw Error("{} is {:.80}. Give {}.", name(), found, wanted);
}

}  // namespace blau
