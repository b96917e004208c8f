#include "main/command/mpi_job.hpp"

#include <dlfcn.h>

#include <algorithm>

namespace blau {
namespace {

/// Unless it is told otherwise, mpirun gives each of one or two ranks a single core, of one or two hardware threads.
void warn_of_idle_cores(std::span<const RankPlace> places) {
  const size_t used = cores_of_all_ranks(places, 0).count(), all = std::thread::hardware_concurrency();
  if (places.front().cores.count() > 2 || used >= all) return;
  print_warning(fmt::format(
      "the ranks may use only {} of the {} cores of {}. Give mpirun --bind-to none, or srun --cpus-per-task.", used,
      all, places.front().machine));
}

}  // namespace

bool is_started_by_mpirun() {
  const char* ranks = std::getenv("OMPI_COMM_WORLD_SIZE");
  return ranks != nullptr && std::string_view(ranks) != "1";
}

std::unique_ptr<Messenger> start_mpi() {
  // Without a launcher MPI would make each process a job of its own, and each would do all the work.
  if (std::getenv("PMIX_RANK") == nullptr && std::getenv("PMI_RANK") == nullptr) {
    throw Error("--mpi: no launcher of MPI has started this process. Start it with mpirun, or with srun --mpi=pmix.");
  }
  const std::string path = std::filesystem::read_symlink("/proc/self/exe").replace_filename("blau-mpi.so");
  // MPI's own plug-ins look for its symbols.
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* make = module != nullptr ? dlsym(module, "blau_make_messenger") : nullptr;
  if (make == nullptr) {
    throw Error("this Blau cannot use MPI: {}. Build it from source with MPI installed, as scripts/run does.",
                dlerror());
  }
  return std::unique_ptr<Messenger>(reinterpret_cast<decltype(&blau_make_messenger)>(make)());
}

std::vector<RankPlace> take_place(Ranks& ranks, const std::string& command, HardwareRequest& hardware) {
  std::vector<RankPlace> places = ranks.exchange(RankPlace{command, machine_name(), allowed_cores()});
  share_cores(ranks_on_its_cores(places, ranks.own()));
  if (!hardware.names_devices && hardware.backend != BackendChoice::cpu) {
    hardware.devices = {gpu_in_turn(places, ranks.own(), gpu_count())};
  }
  if (ranks.is_first()) warn_of_idle_cores(places);
  const auto runs = [](const RankPlace& place) { return place.command == "run"; };
  if (std::ranges::any_of(places, runs) && !std::ranges::all_of(places, runs)) {
    throw Error(
        "'blau run' cannot be in one job with 'blau feed' or 'blau node'. Start them apart, or give it --no-mpi.");
  }
  return places;
}

uint32_t find_feeder(std::span<const RankPlace> places) {
  if (places.size() < 2 || std::ranges::count(places, "feed", &RankPlace::command) != 1) {
    throw Error(
        "--mpi needs one feeder and some nodes: mpirun -n 1 blau feed FILE --mpi : -n 3 blau node --mpi -o DIR");
  }
  return std::ranges::find(places, "feed", &RankPlace::command) - places.begin();
}

ExitStatus report_failure(Ranks& ranks, const std::exception& error) {
  for (const std::string& message : ranks.fail(error.what())) print_error(message);
  return ranks.has_started() ? ExitStatus::incomplete : ExitStatus::nothing_ran;
}

ExitStatus complete_together(Ranks& ranks, const std::function<ExitStatus()>& work) {
  try {
    const ExitStatus status = work();
    std::fflush(stdout);
    return ranks.has_failed() ? status : std::ranges::max(ranks.exchange(status));
  } catch (const std::exception& error) {
    return report_failure(ranks, error);
  }
}

void RankTerminal::note(std::string_view text) {
  if (ranks_.is_first()) Terminal::note(text);
}

void RankTerminal::warn(std::string_view text) {
  if (ranks_.is_first()) Terminal::warn(text);
}

bool RankTerminal::carry_on(const RunProgress& progress) {
  if (!Terminal::carry_on(progress)) ranks_.halt();
  return !ranks_.is_halted();
}

}  // namespace blau
