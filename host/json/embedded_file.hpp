#pragma once

#include <string_view>
#include <vector>

namespace blau {

/// A file that is built into the program. blau_embed in cmake/embed.cmake defines a function that lists a
/// folder's, as std::vector<EmbeddedFile>.
struct EmbeddedFile {
  /// Without the folder and the extension.
  std::string_view name;
  std::string_view text;
};

}  // namespace blau
