#pragma once

// The keys of a sequence file that make up its menu.

#include "configuration/configuration.hpp"
#include "host/json/json_node.hpp"

namespace blau {

std::vector<std::string> menu_keys();

/// Adds to the menu, where an entry replaces or changes an earlier one of its name. Networks are found from `folder`.
void read_menu(Menu& menu, const JsonNode& root, const std::filesystem::path& folder);

}  // namespace blau
