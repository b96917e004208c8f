#pragma once

#include <filesystem>

#include "configuration/configuration.hpp"

namespace blau {

/// Reads the JSON of docs/sequences.md. Throws an Error that names the file, the place in it and the remedy.
Configuration read_sequence_file(const std::filesystem::path& path);

}  // namespace blau
