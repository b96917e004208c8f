#include "input/inspect.hpp"
#include "input/open_events.hpp"
#include "main/command/commands.hpp"
#include "stream/error.hpp"

namespace blau {

ExitStatus inspect_command(const Arguments& arguments) {
  std::vector<std::string> names;
  const CommandLine command{"Usage: blau inspect FILE...\n\nSays what each input holds, and what is wrong with it.",
                            "  blau inspect events.mdf",
                            {},
                            [&](const std::string& name) { names.push_back(name); }};
  if (!command.parse(arguments)) return ExitStatus::done;
  if (names.empty()) throw Error("there is nothing to inspect. Name a file or a folder of banks.");
  // A bad name is refused before any long file is read.
  open_events(names);

  ExitStatus status = ExitStatus::done;
  for (const std::string& name : names) {
    const Inspection inspection = inspect(name);
    fmt::print("{}", inspection.text);
    if (inspection.is_damaged) status = ExitStatus::incomplete;
  }
  return status;
}

}  // namespace blau
