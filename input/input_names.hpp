#pragma once

#include <filesystem>

#include "input/event_reader.hpp"
#include "input/pipe.hpp"

namespace blau {

/// The files and folders that a name stands for: itself, or the entries of a list file. "-" is standard input.
/// Throws Error if one of them is missing or holds no events in a known format.
std::vector<std::filesystem::path> resolve_input(const std::string& name);

/// The reader that the content of a file or folder calls for. Throws Error if there is none.
std::unique_ptr<EventReader> open_reader(const std::filesystem::path& path, Visit visit = Visit::read);

}  // namespace blau
