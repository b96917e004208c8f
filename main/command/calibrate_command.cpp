#include "host/conditions/changed_geometry.hpp"
#include "main/calibrate/calibration.hpp"
#include "main/command/commands.hpp"
#include "main/command/refit_options.hpp"
#include "main/command/terminal.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

using Value = const std::string&;

constexpr const char* usage = R"(Usage: blau calibrate -o DIR [OPTIONS] FILE...

Sets the ECAL's gains from the pi0 peak, and writes a new geometry folder.)";

constexpr const char* examples = R"(  blau calibrate -g geometry/ pi0.mdf -o calibrated/
  blau calibrate -g geometry/ pi0.mdf -o calibrated/ --max-cell-error 4)";

struct CalibrateOptions : RefitOptions {
  double max_cell_error = 0.02;
};

double parse_cell_error(Value text) {
  const double error = parse_number(text) / 100;
  if (error >= 0.01 && error <= GainFit::largest_cell_error) return error;
  throw Error("'{}' is out of range. Give a percentage from 1 to {:g}.", text, 100 * GainFit::largest_cell_error);
}

CommandLine describe_options(CalibrateOptions& chosen) {
  return refit_command_line(
      chosen, usage, examples,
      {{"max-cell-error", "", "PERCENT", "A cell that is known less well goes with its region (2)",
        [&](Value text) { chosen.max_cell_error = parse_cell_error(text); }}});
}

}  // namespace

ExitStatus calibrate_command(const Arguments& arguments) {
  CalibrateOptions options;
  if (!describe_options(options).parse(arguments)) return ExitStatus::done;
  options.check("calibrate");
  const NewGeometryFolder folder(options.folder);
  Terminal terminal;
  const Sequence sequence = calibration_sequence();
  RunInput input(options, sequence, terminal);
  const EcalGeometry& ecal = input.geometry()->ecal;
  if (!ecal.exists()) throw Error("{} has no ECAL to calibrate. Add ecal_geometry.bin to it.", options.geometry);

  catch_interruptions();
  const PionSample sample = find_pions(options, sequence, input, terminal);
  for (const std::string& message : input.damage()) print_error(message);
  if (sample.candidates.empty()) {
    throw Error("too few events: none of {} has a pair of photons, so nothing was written. Give some with ECAL banks.",
                sample.events);
  }
  const Calibration calibration(ecal, sample, options.max_cell_error, terminal);
  const std::string text = calibration.text();
  folder.write(changed_geometry(input.geometry_files(), {.gain_factors = calibration.factors()}),
               {{"calibration.txt", text}, {"calibration.json", calibration.json()}}, options.geometry);
  fmt::print("{}\nWrote the geometry to {}\n", text, options.folder);
  return input.damage().empty() ? ExitStatus::done : ExitStatus::incomplete;
}

}  // namespace blau
