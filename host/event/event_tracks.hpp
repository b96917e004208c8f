#pragma once

#include <string>
#include <vector>

#include "device/event/track_ids.hpp"
#include "stream/results.hpp"

namespace blau {

/// The tables to keep for `track_ids`.
inline std::vector<std::string> track_id_tables() {
  return {std::string(VeloHits::info.name), std::string(VeloTracks::info.name), std::string(VeloTrackHits::info.name),
          std::string(UtHits::info.name), std::string(SciFiHits::info.name)};
}

inline TrackIds track_ids(const Results& results, uint32_t event) {
  return {results.rows<VeloHits>(event), results.rows<VeloTracks>(event), results.rows<VeloTrackHits>(event),
          results.rows<UtHits>(event), results.rows<SciFiHits>(event)};
}

/// The LHCb IDs of a track of any type.
std::vector<uint32_t> ids_of(const TrackIds& ids, const auto& track) {
  std::vector<uint32_t> list;
  ids.for_each(track, [&](uint32_t id) { list.push_back(id); });
  return list;
}

}  // namespace blau
