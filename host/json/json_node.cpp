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
constexpr size_t max_depth = 16;

/// Refuses deep nesting, and a key that stands twice, of which the parser would silently keep the last. It is a pass of
/// its own, since a parser with a callback takes time as the square of a list's length.
class StructureCheck : public nlohmann::json_sax<Json> {
public:
  bool start_object(size_t /*size*/) override { return enter(); }
  bool start_array(size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(std::string& name) override {
    if (keys_.back().insert(name).second) return true;
    throw Error("the key {} stands twice in one object. Merge the two.", Json(name).dump());
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(int64_t /*value*/) override { return true; }
  bool number_unsigned(uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(Json::binary_t& /*value*/) override { return true; }
  /// The parser proper will meet it too.
  bool parse_error(size_t /*place*/, const std::string& /*token*/, const Json::exception& /*cause*/) override {
    return false;
  }

private:
  bool enter() {
    if (keys_.size() == max_depth) throw Error("it is nested more than {} deep. Check its brackets.", max_depth);
    keys_.emplace_back();
    return true;
  }

  bool leave() {
    keys_.pop_back();
    return true;
  }

  /// For each object or list that is open.
  std::vector<std::set<std::string>> keys_;
};

}  // namespace

std::string read_json_text(const std::filesystem::path& path) {
  std::string text(max_file_bytes + 1, 0);
  std::ifstream file(path);
  if (!file.read(text.data(), std::ssize(text)) && !file.eof()) {
    throw Error("{}. Name a readable JSON file.", std::generic_category().message(errno));
  }
  text.resize(file.gcount());
  if (text.size() > max_file_bytes) throw Error("such a file has at most {} bytes. Name a JSON file.", max_file_bytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw Error("it is text in UTF-16, which Windows calls Unicode. Save it as UTF-8.");
  }
  return text;
}

JsonNode JsonNode::parse(std::string_view text) {
  StructureCheck check;
  Json::sax_parse(text, &check, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  try {
    return {std::make_shared<Json>(Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true)),
            ""};
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw Error("{:.300}. Mend that, and save the file as JSON in UTF-8.", cause.substr(cause.find(']') + 2));
  }
}

JsonNode JsonNode::read(const std::filesystem::path& path) { return parse(read_json_text(path)); }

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
