#include "configuration/configuration_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "configuration/sequence_file.hpp"
#include "device/selection/scalers.hpp"
#include "host/network/network_file.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

using Json = nlohmann::ordered_json;

/// What a file can leave to this version's defaults, a hash must spell out.
enum class Purpose { file, hash };

Json parameter_json(const Port& parameter, double value) {
  if (parameter.type == Port::Type::boolean) return value != 0;
  if (parameter.type == Port::Type::integer) return static_cast<int64_t>(value);
  return shortest_value(parameter, value);
}

Json step_json(const Step& step, Purpose purpose) {
  Json json{{"algorithm", step.algorithm->name}, {"name", step.name}};
  for (const Port& port : step.algorithm->ports) {
    const std::string name(port.name);
    if (port.kind == Port::Kind::parameter) {
      const Json value = parameter_json(port, step.value_of(port));
      if (purpose == Purpose::hash || value != parameter_json(port, port.default_value))
        json["parameters"][name] = value;
    } else if ((port.reads() || port.writes()) && step.table_for(port) != port.name) {
      json[port.writes() ? "outputs" : "inputs"][name] = step.table_for(port);
    }
  }
  return json;
}

/// In order of name, since the order in which they were given means nothing.
template <class Entry>
Json by_name(std::vector<Entry> entries, const auto& json_of) {
  std::ranges::sort(entries, {}, &Entry::name);
  Json json = Json::object();
  for (const Entry& entry : entries) json[entry.name] = json_of(entry);
  return json;
}

Json list_json(const CandidateList& list) {
  if (list.on.size() == 1) return {{"on", list.on[0]}, {"cut", list.cut}};
  return {{"first", list.on.at(0)}, {"second", list.on.at(1)}, {"cut", list.cut}};
}

Json line_json(const Line& line) {
  Json json{{"name", line.name}, {"on", line.on}, {"cut", line.cut}};
  if (line.prescale != 1) json["prescale"] = line.prescale;
  if (line.postscale != 1) json["postscale"] = line.postscale;
  return json;
}

Json whole_json(const Configuration& configuration, Purpose purpose) {
  const Menu& menu = configuration.menu;
  const auto network_json = [purpose](const MenuNetwork& network) {
    const NetworkFile& file = *network.file;
    return purpose == Purpose::file && !file.shipped_name.empty() ? Json(file.shipped_name) : Json::parse(file.json);
  };
  Json json{{"version", sequence_format_version},
            {"algorithms", Json::array()},
            {"definitions", by_name(menu.definitions, [](const Definition& definition) { return definition.text; })},
            {"candidates", by_name(menu.lists, list_json)},
            {"networks", by_name(menu.networks, network_json)},
            {"lines", Json::array()},
            {"routing_bits", Json::array()}};
  for (const Step& step : configuration.sequence.steps) json["algorithms"].push_back(step_json(step, purpose));
  for (const Line& line : menu.lines) json["lines"].push_back(line_json(line));
  for (const RoutingBit& routing : menu.routing_bits) {
    json["routing_bits"].push_back({{"bit", routing.bit}, {"pattern", routing.pattern}});
  }
  if (menu.tck != 0) json["tck"] = menu.tck;
  if (menu.encoding_key != 0) json["encoding_key"] = menu.encoding_key;
  return json;
}

}  // namespace

std::string configuration_json(const Configuration& configuration) {
  return whole_json(configuration, Purpose::file).dump(1);
}

std::string explicit_configuration_json(const Configuration& configuration) {
  return whole_json(configuration, Purpose::hash).dump();
}

uint64_t hash_of_text(std::string_view text) {
  uint64_t hash = 0;
  for (const unsigned char letter : text) hash = hash_with(hash, letter);
  return hash;
}

uint64_t configuration_hash(const Configuration& configuration) {
  return hash_of_text(explicit_configuration_json(configuration));
}

ReportKeys report_keys(const Menu& menu, uint64_t hash) {
  return {.tck = menu.tck != 0 ? menu.tck : static_cast<uint32_t>(hash >> 32),
          .encoding_key = menu.encoding_key != 0 ? menu.encoding_key : static_cast<uint32_t>(hash)};
}

double shortest_value(const Port& parameter, double value) {
  if (parameter.type != Port::Type::real) return value;
  const std::string digits = fmt::to_string(static_cast<float>(value));
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

std::string hash_text(uint64_t hash) { return fmt::format("{:016x}", hash); }

}  // namespace blau
