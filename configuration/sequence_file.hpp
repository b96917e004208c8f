#pragma once

#include <filesystem>

#include "configuration/configuration.hpp"

namespace blau {

/// Reads the JSON of docs/sequences.md. Throws an Error that names the file, the place in it and the remedy.
Configuration read_sequence_file(const std::filesystem::path& path);

/// Applies a file of configuration/menus/, after the others there that its "include" lists.
void add_shipped_menu(Configuration& configuration, std::string_view file_name);

}  // namespace blau
