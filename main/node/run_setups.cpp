#include "main/node/run_setups.hpp"

#include <charconv>

#include "configuration/configuration_json.hpp"
#include "main/command/python.hpp"

namespace blau {
namespace {

namespace fs = std::filesystem;

/// That of the latest run up to this one which has one.
std::optional<std::string> find_for_run(const fs::path& runs, std::optional<uint32_t> run, const char* name) {
  if (runs.empty()) return std::nullopt;
  if (!fs::is_directory(runs))
    throw Error("--runs: there is no folder {}. Make it, even if it stays empty.", runs.string());
  std::map<uint64_t, std::string> found;
  for (const fs::path& folder : fs::directory_iterator(runs)) {
    const std::string text = folder.filename();
    uint64_t first = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), first);
    if (*parsed.ptr == 0 && first <= run && fs::exists(folder / name)) found[first] = folder / name;
  }
  return found.empty() ? std::nullopt : std::optional(found.rbegin()->second);
}

}  // namespace

std::shared_ptr<const RunSetup> RunSetups::of(std::optional<uint32_t> run,
                                              std::shared_ptr<const RunSetup> current) const {
  Configuration configuration = load_sequence_or_script(find_for_run(runs, run, "menu.json").value_or(sequence));
  for (const std::string& assignment : assignments) configuration.sequence.set(assignment);
  const std::string folder = find_for_run(runs, run, "geometry").value_or(geometry);
  const bool is_same = current && current->trigger.hash == configuration_hash(configuration) &&
                       (folder.empty() ? current->is_nominal : current->files == read_geometry_files(folder));
  return is_same ? std::move(current) : std::make_shared<const RunSetup>(std::move(configuration), folder, monitors);
}

}  // namespace blau
