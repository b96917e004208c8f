#include "host/conditions/changed_geometry.hpp"
#include "main/align/alignment_report.hpp"
#include "main/command/mpi_job.hpp"
#include "main/command/refit_options.hpp"

namespace blau {
namespace {

using Value = const std::string&;

struct AlignOptions : RefitOptions {
  uint32_t max_passes = 15;
  bool uses_mpi = is_started_by_mpirun();
};

CommandLine describe_options(AlignOptions& chosen) {
  return refit_command_line(
      chosen,
      "Usage: blau align -o DIR [OPTIONS] FILE...\n\n"
      "Fits the positions of the VELO's modules, the UT's layers and the SciFi's modules to the events' tracks.",
      "  blau align -g geometry/ kept/alignment_*.mdf -o runs/1235/geometry\n"
      "  blau simulate --misalign wrong.json -n 5000 -o wrong.mdf && blau align wrong.mdf -o aligned/",
      {
          {"max-passes", "", "N",
           fmt::format("Refuse if the constants have not settled by then ({})", chosen.max_passes),
           [&](Value text) { chosen.max_passes = parse_count(text, 1, 100); }},
          {"mpi", "", "", "Share the events among the ranks that srun has started; mpirun needs no telling",
           [&](Value) { chosen.uses_mpi = true; }},
          {"no-mpi", "", "", "Run alone, even under mpirun", [&](Value) { chosen.uses_mpi = false; }},
      });
}

ExitStatus align_share(AlignOptions& options) {
  Ranks& ranks = *options.ranks;
  if (options.uses_mpi) take_place(ranks, "align", options.hardware);
  std::optional<NewGeometryFolder> folder;
  if (ranks.is_first()) folder.emplace(options.folder);
  catch_interruptions();
  RankTerminal terminal(ranks);
  const Alignment alignment = align(options, options.max_passes, terminal);
  if (!folder) return ExitStatus::done;

  for (const std::string& message : alignment.damage) print_error(message);
  const std::string text = alignment_text(alignment);
  folder->write(alignment.files, {{"alignment.txt", text}, {"alignment.json", alignment_json(alignment)}},
                options.geometry);
  fmt::print("{}\nWrote the geometry to {}\n", text, options.folder);
  return alignment.damage.empty() ? ExitStatus::done : ExitStatus::incomplete;
}

}  // namespace

ExitStatus align_command(const Arguments& arguments) {
  AlignOptions options;
  if (!describe_options(options).parse(arguments)) return ExitStatus::done;
  options.check("align");
  if (options.uses_mpi) options.ranks = std::make_shared<Ranks>(start_mpi());
  return complete_together(*options.ranks, [&] { return align_share(options); });
}

}  // namespace blau
