#include "input/simulation/misalignment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/event/units.hpp"
#include "host/json/json_node.hpp"
#include "input/simulation/random.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

using simulated::Random;

constexpr uint32_t format_version = 1;
const std::string gains_key = "ecal_gains", random_key = "random";

/// Further than this, VELO modules could change their order in z, and the simulation would miss sensors.
constexpr double largest_velo_shift = 3 * mm, largest_shift = 10 * mm, largest_turn = 0.01;
constexpr double largest_gain_factor = 10, largest_gain_spread = 0.5;

Movement read_movement(const JsonNode& node, const PartKind& kind) {
  node.allow_keys({freedom_names.begin(), freedom_names.end()});
  Movement movement;
  for (size_t freedom = 0; freedom < freedom_count; ++freedom) {
    if (const auto amount = node.find(freedom_names[freedom])) {
      movement.amounts[freedom] = amount->number() * movement_file_unit;
    }
  }
  if (kind.first == scifi_modules.first && (movement.amounts[about_x] != 0 || movement.amounts[about_y] != 0)) {
    throw Error("{} turns about x or y, but the fibres of a SciFi layer all lean alike. Give only rz_mrad.",
                node.name());
  }
  return movement;
}

void check_size(const Movement& movement, uint32_t part) {
  for (size_t freedom = 0; freedom < freedom_count; ++freedom) {
    const double limit = freedom >= about_x       ? largest_turn
                         : part < ut_layers.first ? largest_velo_shift
                                                  : largest_shift;
    if (abs(movement.amounts[freedom]) <= limit) continue;
    throw Error("{}.{}.{} comes to {:.6g}, and at most {:g} can be simulated. Give less.", kind_of(part).name,
                part_name(part), freedom_names[freedom], movement.amounts[freedom] / movement_file_unit,
                limit / movement_file_unit);
  }
}

/// A name that is nearly the same means another part, so none is suggested.
void allow_names(const JsonNode& root, const std::string& section, const std::vector<std::string>& names) {
  for (const auto& [key, value] : root.members_of(section)) {
    if (key == random_key || std::ranges::find(names, key) != names.end()) continue;
    throw Error("{} has no part '{}'. Give '{}', or a name from '{}' to '{}', as docs/simulation.md lists them.",
                section, key, random_key, names.front(), names.back());
  }
}

/// Each part has random numbers of its own, so that one entry of the file does not change what another gives.
void read_parts(const JsonNode& root, const PartKind& kind, uint32_t seed, Movements& movements) {
  std::vector<std::string> names;
  for (uint32_t part = kind.first; part < kind.end(); ++part) names.push_back(part_name(part));
  allow_names(root, kind.name, names);
  const JsonNode section = root.at(kind.name);
  const auto movement_at = [&](const std::string& key) {
    const std::optional<JsonNode> node = section.find(key);
    return node ? read_movement(*node, kind) : Movement{};
  };
  const Movement widths = movement_at(random_key);
  for (uint32_t part = kind.first; part < kind.end(); ++part) {
    Random random(seed, part);
    Movement& movement = movements[part] = movement_at(part_name(part));
    for (size_t freedom = 0; freedom < freedom_count; ++freedom) {
      movement.amounts[freedom] += widths.amounts[freedom] * random.normal();
    }
    check_size(movement, part);
  }
}

double number_between(const JsonNode& node, double lowest, double highest) {
  if (node.number() >= lowest && node.number() <= highest) return node.number();
  throw Error("{} is {}. Give a number from {} to {}, and not a percentage.", node.name(), node.number(), lowest,
              highest);
}

void read_gains(const JsonNode& root, uint32_t seed, std::vector<double>& factors) {
  std::vector<std::string> names;
  for (uint32_t cell = 0; cell < factors.size(); ++cell) names.push_back(std::to_string(cell));
  allow_names(root, gains_key, names);
  const JsonNode section = root.at(gains_key);
  const std::optional<JsonNode> width = section.find(random_key);
  const double spread = width ? number_between(*width, 0, largest_gain_spread) : 0;
  for (uint32_t cell = 0; cell < factors.size(); ++cell) {
    const std::optional<JsonNode> given = section.find(std::to_string(cell));
    if (given) factors[cell] = number_between(*given, 1 / largest_gain_factor, largest_gain_factor);
    if (spread > 0) factors[cell] *= exp(static_cast<float>(spread * Random(seed, part_count + cell).normal()));
  }
}

GeometryChanges read_changes(const JsonNode& root) {
  if (!root.find("version")) throw Error("the file has no version. Add \"version\": {}.", format_version);
  if (const uint32_t version = root.at("version").whole_number(); version != format_version) {
    throw Error("its version is {}, and this Blau reads version {}. Mend that, or use a newer Blau.", version,
                format_version);
  }
  std::vector<std::string> keys{"version", "seed", gains_key};
  for (const PartKind& kind : part_kinds) keys.emplace_back(kind.name);
  root.allow_keys(keys);

  const uint32_t seed = root.find("seed") ? root.at("seed").whole_number() : 1;
  GeometryChanges changes;
  for (const PartKind& kind : part_kinds) {
    if (root.find(kind.name)) read_parts(root, kind, seed, changes.movements);
  }
  if (root.find(gains_key)) read_gains(root, seed, changes.gain_factors);
  return changes;
}

std::string movement_json(const Movement& movement) {
  std::vector<std::string> members;
  for (size_t freedom = 0; freedom < freedom_count; ++freedom) {
    if (movement.amounts[freedom] == 0) continue;
    members.push_back(
        fmt::format("\"{}\": {}", freedom_names[freedom], movement.amounts[freedom] / movement_file_unit));
  }
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

std::string section_json(std::string_view name, const std::vector<std::string>& members) {
  if (members.empty()) return "";
  return fmt::format(",\n  \"{}\": {{\n    {}\n  }}", name, fmt::join(members, ",\n    "));
}

}  // namespace

GeometryChanges read_misalignment(const std::filesystem::path& path) {
  try {
    return read_changes(JsonNode::read(path));
  } catch (const Error& error) {
    throw Error("{}: {}", path.string(), error.what());
  }
}

std::string misalignment_json(const GeometryChanges& changes) {
  std::string text = fmt::format("{{\n  \"version\": {}", format_version);
  for (const PartKind& kind : part_kinds) {
    std::vector<std::string> parts;
    for (uint32_t part = kind.first; part < kind.end(); ++part) {
      const Movement& movement = changes.movements[part];
      if (!movement.is_none()) parts.push_back(fmt::format("\"{}\": {}", part_name(part), movement_json(movement)));
    }
    text += section_json(kind.name, parts);
  }
  std::vector<std::string> cells;
  for (size_t cell = 0; cell < changes.gain_factors.size(); ++cell) {
    if (changes.gain_factors[cell] != 1) cells.push_back(fmt::format("\"{}\": {}", cell, changes.gain_factors[cell]));
  }
  return text + section_json(gains_key, cells) + "\n}\n";
}

}  // namespace blau
