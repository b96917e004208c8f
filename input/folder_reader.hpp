#pragma once

#include <filesystem>

#include "input/event_reader.hpp"

namespace blau {

/// Reads Allen's binary folders: one file for each event under banks/<detector>/, and truth under MC_info/.
/// `folder` is the one that holds banks/, or banks/ itself. Throws Error if it is neither.
std::unique_ptr<EventReader> read_folder(const std::filesystem::path& folder);

}  // namespace blau
