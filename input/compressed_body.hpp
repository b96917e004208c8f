#pragma once

#include <string_view>

#include "input/input_file.hpp"

namespace blau {

/// The algorithm of a record's compressed body, which is one block in ROOT's envelope.
/// Throws Error with the cause if this build cannot expand it.
std::string_view compression_name(Bytes body);

/// What its envelope claims, or 0 if it has none.
size_t expanded_size(Bytes body);

/// Throws Error with the cause if the body is damaged. The envelope limits the result to 16 MiB.
SharedBytes expand_body(Bytes body);

}  // namespace blau
