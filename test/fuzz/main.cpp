// For scripts/fuzz.
//   blau-fuzz list                             names the targets, each with its number of runs for CI
//   blau-fuzz seed FOLDER TARGET...            writes their seeds in FOLDER/TARGET/inputs
//   blau-fuzz TARGET [OPTION...] FOLDER|FILE   fuzzes with libFuzzer's options, or tries one input again

#include <algorithm>

#include "fuzz/target.hpp"

namespace blau::fuzz {
namespace {

Trial trial;

std::vector<Target> all_targets() {
  std::vector<Target> targets;
  for (const auto list : {file_targets, node_targets, geometry_targets, bank_targets, menu_targets}) {
    std::ranges::copy(list(), std::back_inserter(targets));
  }
  return targets;
}

Target target_named(std::string_view name) {
  std::vector<std::string> names;
  for (const Target& target : all_targets()) {
    if (target.name == name) return target;
    names.push_back(target.name);
  }
  fmt::print(stderr, "There is no target '{}'. {}\n", name, suggest(name, names));
  std::exit(2);
}

void write_seeds(const Target& target, const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  size_t number = 0;
  for (const Buffer& seed : target.make_seeds()) write_file(folder / fmt::format("seed-{}", ++number), seed);
  require(number > 0, "each target has seeds");
}

/// Returns only if libFuzzer is to go on.
void start(const std::vector<std::string>& arguments) {
  const std::string command = arguments.empty() ? "" : arguments[0];
  if (command == "list") {
    for (const Target& target : all_targets()) fmt::print("{} {}\n", target.name, target.quick_runs);
  } else if (command == "seed" && arguments.size() > 2) {
    for (const std::string& name : std::span(arguments).subspan(2)) {
      write_seeds(target_named(name), std::filesystem::path(arguments[1]) / name / "inputs");
    }
  } else {
    trial = target_named(command).prepare();
    return;
  }
  std::exit(0);
}

}  // namespace
}  // namespace blau::fuzz

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  blau::fuzz::start({*arguments + 1, *arguments + *count});
  // libFuzzer would take the target's name for a folder.
  (*arguments)[1] = (*arguments)[0];
  ++*arguments;
  --*count;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  blau::fuzz::trial(std::as_bytes(std::span(data, size)));
  return 0;
}
// NOLINTEND(readability-identifier-naming)
