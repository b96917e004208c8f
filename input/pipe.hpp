#pragma once

#include <filesystem>

#include "input/byte_source.hpp"

namespace blau {

/// A run looks at the start of each input, to judge it, before it reads any. Only a pipe needs to know which is meant.
enum class Visit { look, read };

/// Its bytes from the first on. What a look has seen is kept for the next visit, and nothing may follow a reading.
/// Throws Error if it cannot be opened, or has been read.
std::shared_ptr<ByteSource> open_pipe(const std::filesystem::path& path, Visit visit);

}  // namespace blau
