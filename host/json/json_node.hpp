#pragma once

// Reads JSON that people have written, with messages that say where it is wrong.

#include <filesystem>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace blau {

/// The text of a file or pipe. Throws Error with the cause and the remedy if it is unreadable, over 4 MB, or in UTF-16.
std::string read_json_text(const std::filesystem::path& path);

/// A value, and the way to it for messages. Each accessor throws an Error unless the value is of its type.
class JsonNode {
public:
  /// Comments are allowed, and a key that stands twice is refused.
  static JsonNode parse(std::string_view text);
  static JsonNode read(const std::filesystem::path& path);

  bool is_flag() const;
  bool is_list() const;
  bool is_object() const;

  std::string text() const;
  bool flag() const;
  double number() const;
  uint32_t whole_number() const;
  std::vector<JsonNode> elements() const;

  void allow_keys(const std::vector<std::string>& known) const;
  std::optional<JsonNode> find(const std::string& key) const;
  JsonNode at(const std::string& key) const;

  /// The elements of a list, which are none if the key is absent.
  std::vector<JsonNode> elements_of(const std::string& key) const;
  /// The members of an object, likewise.
  std::map<std::string, JsonNode> members_of(const std::string& key) const;

  /// On one line, with the keys in order.
  std::string dump() const;

  /// Such as "lines[2].cut".
  std::string name() const { return place_.empty() ? "the file" : place_; }

private:
  JsonNode(std::shared_ptr<const nlohmann::json> value, std::string place)
      : value_(std::move(value)), place_(std::move(place)) {}

  const nlohmann::json& object() const;
  const nlohmann::json& expect(bool is_right, std::string_view wanted) const;

  /// It keeps the whole document alive.
  std::shared_ptr<const nlohmann::json> value_;
  std::string place_;
};

}  // namespace blau
