#include "configuration/sequences.hpp"

#include "device/fit/fit_velo_tracks.hpp"
#include "device/odin/decode_odin.hpp"
#include "device/velo/decode_velo_clusters.hpp"
#include "device/velo/find_velo_tracks.hpp"
#include "device/velo/sort_velo_clusters.hpp"
#include "device/vertex/find_primary_vertices.hpp"
#include "stream/error.hpp"
#include "stream/static_sequence.hpp"

namespace blau {
namespace {

// clang-format off
constexpr auto velo = steps(
    step<DecodeOdin>(),
    step<DecodeVeloClusters>(),
    step<ClusterVeloPixels>(),
    step<SortVeloClusters>(),
    step<FindVeloTracks>(),
    step<FitVeloTracks>());

constexpr auto pv = steps(velo, step<FindPrimaryVertices>());

constexpr ShippedSequence sequences[] = {
    {"velo", "VELO tracks", checked_sequence<velo>},
    {"pv", "VELO tracks and primary vertices", checked_sequence<pv>},
};
// clang-format on

}  // namespace

std::span<const ShippedSequence> shipped_sequences() { return sequences; }

Sequence shipped_sequence(std::string_view name) {
  std::vector<std::string> known;
  for (const ShippedSequence& sequence : sequences) {
    if (sequence.name == name) return sequence.make(name);
    known.emplace_back(sequence.name);
  }
  throw Error("there is no sequence '{}'. {}", name, suggest(name, known));
}

}  // namespace blau
