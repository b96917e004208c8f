#include "main/command/refit_options.hpp"

#include "main/command/hardware_options.hpp"
#include "stream/error.hpp"

namespace blau {

void RefitOptions::check(std::string_view command) const {
  if (inputs.empty()) throw Error("{} has no events. Name their files.", command);
  if (folder.empty()) throw Error("{} has nowhere to write. Name a new folder with -o.", command);
}

CommandLine refit_command_line(RefitOptions& chosen, const std::string& usage, const std::string& examples,
                               const std::vector<Option>& own) {
  using Value = const std::string&;
  std::vector<Option> options{
      {"output", "o", "DIR", "A new folder, for the whole geometry and the report",
       [&](Value name) { chosen.folder = name; }},
      {"geometry", "g", "DIR", "The geometry to start from; simulated nominal events need none",
       [&](Value name) { chosen.geometry = name; }},
      {"any-geometry", "", "", "Accept events that were simulated on another geometry",
       [&](Value) { chosen.any_geometry = true; }},
      {"number-of-events", "n", "N", "Events to read (0, the default: all)",
       [&](Value text) { chosen.events = parse_count(text); }},
  };
  options.insert(options.end(), own.begin(), own.end());
  for (const Option& option : hardware_options(chosen.hardware)) options.push_back(option);
  return {usage, examples, options, [&](Value name) { chosen.inputs.push_back(name); }};
}

}  // namespace blau
