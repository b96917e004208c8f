#pragma once

#include <filesystem>

#include "configuration/configuration.hpp"

namespace blau {

inline constexpr uint32_t sequence_format_version = 1;

/// Reads the JSON of docs/sequences.md. Throws an Error that names the file, the place in it and the remedy.
Configuration read_sequence_file(const std::filesystem::path& path);

/// The same for the text of such a file, as the sequence of that name. Its errors name no file.
Configuration read_sequence_text(std::string_view text, const std::string& name);

/// Completes a sequence of BLAU_SEQUENCES with the text of a sequence file that has no steps.
Configuration with_settings(const Sequence& sequence, std::string_view text);

/// Applies a file of configuration/menus/, after the others there that its "include" lists.
void add_shipped_menu(Configuration& configuration, std::string_view file_name);

}  // namespace blau
