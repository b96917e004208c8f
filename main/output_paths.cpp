#include "main/output_paths.hpp"

#include <unistd.h>

#include <algorithm>

#include "stream/error.hpp"

namespace blau {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  std::error_code unresolved;
  return fs::weakly_canonical(fs::absolute(path), unresolved);
}

bool is_same_file(const fs::path& left, const fs::path& right) {
  std::error_code missing;
  return fs::equivalent(left, right, missing);
}

/// Folders of geometry and of banks are made of .bin files.
bool overwrites(const fs::path& output, const fs::path& input) {
  if (!fs::is_regular_file(output)) return false;
  const fs::path file = resolved(output);
  const bool is_inside = file.string().starts_with((resolved(input) / "").string());
  return is_same_file(output, input) || (is_inside && file.extension() == ".bin");
}

void check_writable(const fs::path& path) {
  const fs::path folder = fs::absolute(path).parent_path();
  if (path == "-") throw Error("'-' is no file, and standard output has the results. Name a file or a pipe.");
  if (fs::is_directory(path)) throw Error("cannot write {}: it is a folder. Name a file.", path.string());
  if (!fs::is_directory(folder)) throw Error("cannot write {}: its folder is missing. Create it.", path.string());
  if (access((fs::exists(path) ? path : folder).c_str(), W_OK) != 0) {
    throw Error("cannot write {}: {}. Choose another place.", path.string(), std::generic_category().message(errno));
  }
}

}  // namespace

void refuse_to_replace_events(const fs::path& output) {
  const bool has_their_name = output.extension() == ".mdf" || output.extension() == ".mep";
  if (!has_their_name || !fs::is_regular_file(output) || fs::is_empty(output)) return;
  throw Error("writing {} would destroy its events. If it is the input, put the output's name before it; or delete it.",
              output.string());
}

void check_output_paths(const std::vector<fs::path>& outputs, const std::vector<fs::path>& inputs) {
  std::vector<fs::path> taken;
  for (const fs::path& output : outputs) {
    if (output.empty()) continue;
    check_writable(output);
    for (const fs::path& input : inputs) {
      if (input.empty() || !overwrites(output, input)) continue;
      throw Error("writing {} would destroy the input {}. Choose another name.", output.string(), input.string());
    }
    // Several outputs may go to a device such as /dev/null.
    if (fs::is_other(output)) continue;
    const auto clashes = [&](const fs::path& other) {
      return other == resolved(output) || is_same_file(other, output);
    };
    if (std::any_of(taken.begin(), taken.end(), clashes)) {
      throw Error("two outputs would be written to {}. Give each its own file.", output.string());
    }
    taken.push_back(resolved(output));
  }
}

}  // namespace blau
