#include "main/node/run_setups.hpp"

#include <charconv>

#include "configuration/configuration_json.hpp"
#include "main/command/python.hpp"

namespace blau {
namespace {

namespace fs = std::filesystem;

/// The folders of the runs up to this one, the latest first.
std::map<uint32_t, fs::path, std::greater<>> changes_up_to(const fs::path& runs, uint32_t run) {
  std::map<uint32_t, fs::path, std::greater<>> changes;
  std::error_code no_folder;
  for (const fs::path& folder : fs::directory_iterator(runs, no_folder)) {
    const std::string text = folder.filename();
    uint32_t first = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), first);
    if (parsed.ec == std::errc() && *parsed.ptr == 0 && first <= run) changes[first] = folder;
  }
  return changes;
}

std::optional<std::string> find_for_run(const fs::path& runs, uint32_t run, const char* name) {
  for (const auto& [first, folder] : changes_up_to(runs, run)) {
    if (fs::exists(folder / name)) return folder / name;
  }
  return std::nullopt;
}

void check_folder(const fs::path& runs) {
  if (runs.empty() || fs::is_directory(runs)) return;
  throw Error("--runs: there is no folder {}. Make it, even if it stays empty.", runs.string());
}

Configuration load(const std::string& sequence, std::span<const std::string> assignments) {
  Configuration configuration = load_sequence_or_script(sequence);
  for (const std::string& assignment : assignments) configuration.sequence.set(assignment);
  return configuration;
}

}  // namespace

std::shared_ptr<const RunSetup> RunSetups::first() const {
  check_folder(runs);
  return std::make_shared<const RunSetup>(load(sequence, assignments), geometry, monitors);
}

std::shared_ptr<const RunSetup> RunSetups::of(uint32_t run, const RunSetup& first,
                                              std::shared_ptr<const RunSetup> current) const {
  check_folder(runs);
  const std::optional<std::string> menu = find_for_run(runs, run, "menu.json");
  const std::optional<std::string> folder = find_for_run(runs, run, "geometry");
  Configuration configuration = menu ? load(*menu, assignments) : first.given;
  if (folder && (current->is_nominal || current->files != read_geometry_files(*folder))) {
    return std::make_shared<const RunSetup>(std::move(configuration), *folder, monitors);
  }
  const RunSetup& of_geometry = folder ? *current : first;
  const bool is_same =
      of_geometry.geometry == current->geometry && current->trigger.hash == configuration_hash(configuration);
  return is_same ? std::move(current)
                 : std::make_shared<const RunSetup>(std::move(configuration), of_geometry, monitors);
}

std::optional<uint32_t> RunSetups::before_change(uint32_t run) const {
  const auto changes = changes_up_to(runs, run);
  if (changes.empty() || changes.begin()->first == 0) return std::nullopt;
  return changes.begin()->first - 1;
}

}  // namespace blau
