#include "main/run/output_paths.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "host/event/whole_file.hpp"
#include "input/input_names.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  std::error_code unresolved;
  return fs::weakly_canonical(fs::absolute(path), unresolved);
}

bool is_same_file(const fs::path& left, const fs::path& right) {
  // fs::equivalent knows nothing of pipes.
  struct stat first{}, second{};
  return stat(left.c_str(), &first) == 0 && stat(right.c_str(), &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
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
  if (path == "-") throw Error("'-' is no file. Name one, or /dev/stdout.");
  if (fs::is_directory(path)) throw Error("cannot write {}: it is a folder. Name a file.", path.string());
  if (!fs::is_directory(folder)) throw Error("cannot write {}: its folder is missing. Create it.", path.string());
  // A file is made in its folder under another name first.
  const bool is_forbidden = (fs::exists(path) && access(path.c_str(), W_OK) != 0) ||
                            (!is_stream(path) && access(resolved(path).parent_path().c_str(), W_OK) != 0);
  if (is_forbidden) {
    throw Error("cannot write {}: {}. Choose another place.", path.string(), std::generic_category().message(errno));
  }
}

bool holds_something(const fs::path& path) {
  return !is_stream(path) && fs::is_regular_file(path) && !fs::is_empty(path);
}

/// Empty if it has no events, or starts with damage.
RawEvent first_event(const fs::path& path) {
  try {
    return open_reader(path, Visit::look)->next().value_or(RawEvent{});
  } catch (const Error&) {
    return {};
  }
}

/// Damaged events are still worth keeping, so their usual names count too.
bool holds_events(const fs::path& path) {
  if (!holds_something(path)) return false;
  if (path.extension() == ".mdf" || path.extension() == ".mep") return true;
  try {
    return open_reader(path) != nullptr;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void refuse_to_replace_events(const fs::path& output) {
  if (!holds_events(output)) return;
  throw Error("writing {} would destroy its events. If it is an input, put the output's name before it; or delete it.",
              output.string());
}

void refuse_to_empty(const fs::path& output) {
  if (!holds_something(output)) return;
  throw Error("the input has no events, so {} is left as it was. Check the input, or delete that file first.",
              output.string());
}

void refuse_to_replace_all_but_simulation(const fs::path& output) {
  if (!holds_something(output)) return;
  const RawEvent event = first_event(output);
  if (has_bank(event, BankType::simulation) && !has_bank(event, BankType::decision_reports)) return;
  throw Error(
      "writing {} would destroy it, and it is not from an earlier simulation. Choose another name, or delete it.",
      output.string());
}

bool would_mix(const fs::path& output, const fs::path& other) {
  return is_same_file(output, other) && !fs::is_character_file(output);
}

std::string path_of_rank(const std::string& output, Share rank) {
  if (output.empty() || output == "-" || output == "/dev/null" || rank.count == 1) return output;
  if (is_stream(output) || fs::is_directory(output)) {
    throw Error("cannot write {}: each rank writes a file of its own, with its number in the name. Name a file.",
                output);
  }
  const std::string count = std::to_string(rank.count), ending = fs::path(output).extension();
  return fs::path(output).replace_extension(fmt::format(".{:0{}}-of-{}{}", rank.index, count.size(), count, ending));
}

std::string line_names_path(const std::string& output) {
  return output.empty() || is_stream(output) ? "" : output + ".lines.json";
}

bool is_earlier_output(const std::string& output) {
  return fs::exists(line_names_path(output)) && has_bank(first_event(output), BankType::decision_reports);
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
    const auto clashes = [&](const fs::path& other) {
      return fs::exists(output) ? would_mix(output, other) : resolved(other) == resolved(output);
    };
    if (std::any_of(taken.begin(), taken.end(), clashes)) {
      throw Error("two outputs would be written to {}. Give each its own file.", output.string());
    }
    taken.push_back(output);
  }
}

}  // namespace blau
