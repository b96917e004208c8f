#include "atlas_jobs.hpp"

#include "algorithms/cluster_points.hpp"
#include "algorithms/regions.hpp"
#include "algorithms/silicon_clusters.hpp"
#include "algorithms/topo_clusters.hpp"
#include "algorithms/tracks.hpp"
#include "calorimeter_layout.hpp"
#include "stream/error.hpp"
#include "stream/static_sequence.hpp"

namespace blau::inline atlas {
namespace {

constexpr auto pixel_steps = steps(step<DecodePixelStream>(), step<ClusterPixels>());
constexpr auto strip_steps = steps(step<DecodeStripStream>(), step<ClusterStrips>());
constexpr auto topo_steps = steps(step<GrowFromSeedCells>(), step<MakeTopoClusters>());
constexpr auto seed_steps = steps(step<ReadSpacePoints>(), step<FindTripletSeeds>());
constexpr auto track_steps = steps(seed_steps, step<JoinSeeds>());
constexpr auto chain_steps =
    steps(topo_steps, step<FindInterestRegions>(), pixel_steps, strip_steps, step<MakeSpacePoints>(),
          step<FindTripletSeeds>(), step<JoinSeeds>(), step<MatchTracksToRegions>());

template <class... Constants>
Conditions conditions_of(std::shared_ptr<Constants>... constants) {
  Conditions conditions;
  (conditions.add(std::move(constants)), ...);
  return conditions;
}

}  // namespace

AtlasJob topo_clusters_job(std::shared_ptr<CalorimeterCells> calorimeter) {
  return {checked_sequence<topo_steps>("topo-clusters"), conditions_of(std::move(calorimeter)), {"topo_clusters"}, 128};
}

std::vector<std::string> atlas_job_names() {
  return {"pixel-clusters", "strip-clusters", "topo-clusters", "seeds", "tracks", "electron-chain"};
}

AtlasJob atlas_job(std::string_view name) {
  if (name == "pixel-clusters") return {checked_sequence<pixel_steps>(name), {}, {"pixel_clusters"}, 1000};
  if (name == "strip-clusters") return {checked_sequence<strip_steps>(name), {}, {"strip_clusters"}, 1000};
  if (name == "topo-clusters") return topo_clusters_job(make_calorimeter(barrel_cells()));
  if (name == "seeds") return {checked_sequence<seed_steps>(name), {}, {"triplet_seeds", "point_sources"}, 500};
  if (name == "tracks") return {checked_sequence<track_steps>(name), {}, {"helix_tracks"}, 500};
  if (name == "electron-chain") {
    return {checked_sequence<chain_steps>(name),
            conditions_of(make_calorimeter(barrel_cells()), std::make_shared<BarrelTracker>()),
            {"interest_regions", "helix_tracks", "region_matches"},
            128};
  }
  throw Error("there is no job '{}'. {}", name, suggest(name, atlas_job_names()));
}

}  // namespace blau::inline atlas
