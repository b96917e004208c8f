#pragma once

// A command as one rank of a job under MPI.

#include <functional>

#include "host/run/rank_places.hpp"
#include "main/command/commands.hpp"
#include "main/command/terminal.hpp"
#include "main/run/ranks.hpp"

namespace blau {

/// With other processes, by Open MPI's mpirun. Slurm's srun starts independent tasks in just the way that it starts
/// ranks, so there only the user can tell.
bool is_started_by_mpirun();

/// Joins the job. Throws Error if no launcher has started this process, or this Blau has no MPI.
std::unique_ptr<Messenger> start_mpi();

/// The first step of a job, which gives every rank's place. This one gets its share of the machine's cores, and a GPU
/// unless the user has named some.
std::vector<RankPlace> take_place(Ranks& ranks, const std::string& command, HardwareRequest& hardware);

/// The rank of `blau feed`. Throws Error unless there is one, and all the others are nodes.
uint32_t find_feeder(std::span<const RankPlace> places);

/// The last step after an error. The first rank prints the errors of all.
ExitStatus report_failure(Ranks& ranks, const std::exception& error);

/// Does this rank's work, and gives the worst status of any.
ExitStatus complete_together(Ranks& ranks, const std::function<ExitStatus()>& work);

/// Only the first rank speaks, and one that is interrupted halts them all.
class RankTerminal : public Terminal {
public:
  explicit RankTerminal(Ranks& ranks) : ranks_(ranks) {}

  void note(std::string_view text) override;
  void warn(std::string_view text) override;
  bool carry_on(const RunProgress& progress) override;

private:
  Ranks& ranks_;
};

}  // namespace blau
