// blau-offload: serves LHCb's trigger.

#include "trigger_benchmark.hpp"
#include "trigger_service.hpp"

namespace blau::offload {
namespace {

online::Hardware hardware_for(const HardwareChoice& choice) {
  const online::Backend backend = choice.backend == "cpu"    ? online::Backend::cpu
                                  : choice.backend == "cuda" ? online::Backend::cuda
                                                             : online::Backend::automatic;
  return {backend, {choice.device}, choice.streams, choice.events_per_batch};
}

void run(const Arguments& arguments) {
  using Value = const std::string&;
  online::Setup setup;
  const CommandLine program{
      .usage =
          "Usage: blau-offload SOCKET [OPTIONS]\n       blau-offload benchmark FILE [OPTIONS]\n\n"
          "Runs LHCb's trigger on the packets and records that other processes send.",
      .examples =
          "  blau-offload trigger.socket -g geometry/\n"
          "  blau simulate --no-truth -n 4000 --packing-factor 200 -o requests.mep\n"
          "  blau-offload benchmark requests.mep",
      .options = {{"sequence", "", "NAME|FILE", "A shipped sequence, or a JSON file (hlt1_pp_default)",
                   [&](Value name) { setup.sequence = name; }},
                  {"geometry", "g", "DIR", "The geometry and conditions (the simulation's nominal ones)",
                   [&](Value folder) { setup.geometry = folder; }}}};
  ServerCommand command;
  if (!command.parse(arguments, program)) return;
  const online::Hardware hardware = hardware_for(command.hardware);
  if (command.is_benchmark) return benchmark_trigger(setup, hardware, command);
  TriggerService service(setup, hardware, command.longest_wait);
  serve(service, command);
}

}  // namespace
}  // namespace blau::offload

int main(int count, char** words) { return blau::run_main(count, words, blau::offload::run); }
