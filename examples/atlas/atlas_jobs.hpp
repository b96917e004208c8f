#pragma once

// What a program or a server needs to run the algorithms of this folder.

#include "stream/conditions.hpp"
#include "stream/sequence.hpp"

namespace blau::inline atlas {

struct CalorimeterCells;

struct AtlasJob {
  Sequence sequence;
  Conditions conditions;
  /// The tables that are its result.
  std::vector<std::string> kept;
  /// Enough to fill a large GPU.
  uint32_t events_per_gpu_batch = 0;
};

std::vector<std::string> atlas_job_names();

/// Throws an Error for any other name. README.md lists each job's raw tables, in the order of an event's EventWords.
AtlasJob atlas_job(std::string_view name);

/// The job "topo-clusters" for another calorimeter than the barrel of calorimeter_layout.hpp.
AtlasJob topo_clusters_job(std::shared_ptr<CalorimeterCells> calorimeter);

}  // namespace blau::inline atlas
