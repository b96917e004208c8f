#include "atlas_jobs.hpp"

#include "algorithms/silicon_clusters.hpp"
#include "stream/error.hpp"
#include "stream/static_sequence.hpp"

namespace blau::inline atlas {
namespace {

constexpr auto pixel_steps = steps(step<DecodePixelStream>(), step<ClusterPixels>());
constexpr auto strip_steps = steps(step<DecodeStripStream>(), step<ClusterStrips>());

}  // namespace

std::vector<std::string> atlas_job_names() { return {"pixel-clusters", "strip-clusters"}; }

AtlasJob atlas_job(std::string_view name) {
  if (name == "pixel-clusters") return {checked_sequence<pixel_steps>(name), {}, {"pixel_clusters"}, 1000};
  if (name == "strip-clusters") return {checked_sequence<strip_steps>(name), {}, {"strip_clusters"}, 1000};
  throw Error("there is no job '{}'. {}", name, suggest(name, atlas_job_names()));
}

}  // namespace blau::inline atlas
