#include "main/arrays/host_event.hpp"

#include <algorithm>

#include "checker/signal_decay.hpp"
#include "device/selection/candidate_reporter.hpp"
#include "device/selection/select_events.hpp"
#include "host/event/event_tracks.hpp"

namespace blau {
namespace {

/// A configuration may give its lines other tables than those of the usual names.
std::string_view connected(const Step& selection, std::string_view table) {
  const auto other = selection.inputs.find(table);
  return other == selection.inputs.end() ? table : other->second;
}

}  // namespace

std::vector<std::string> HostEvent::tables(const Step& selection) {
  std::vector<std::string> names = track_id_tables();
  for (const Port& port : reflection::ports<SelectEvents>) {
    if (port.reads()) names.emplace_back(connected(selection, port.name));
  }
  for (const TableInfo& table : {LongTracks::info, DownstreamTracks::info}) names.emplace_back(table.name);
  return names;
}

HostEvent::HostEvent(const Results& results, uint32_t index, const Step& selection, const Truth* truth)
    : results_(results),
      index_(index),
      truth_(truth),
      long_tracks_(results.rows<LongTracks>(index)),
      downstream_tracks_(results.rows<DownstreamTracks>(index)),
      ids_(track_ids(results, index)) {
  const auto rows = [&]<class TableType>(Type<TableType>) {
    return results.rows<TableType>(index, connected(selection, TableType::info.name));
  };
  view_ = {.status = results.status(index),
           .headers = rows(Type<EventHeaders>{}),
           .ecal_sums = rows(Type<EcalSums>{}),
           .velo_hits = rows(Type<VeloHits>{}),
           .ut_hits = rows(Type<UtHits>{}),
           .scifi_hits = rows(Type<SciFiHits>{}),
           .velo_tracks = rows(Type<VeloTracks>{}),
           .velo_states = rows(Type<VeloBeamStates>{}),
           .velo_ecal_ets = rows(Type<VeloEcalEts>{}),
           .primary_vertices = rows(Type<PrimaryVertices>{}),
           .particles = rows(Type<Particles>{}),
           .downstream_particles = rows(Type<DownstreamParticles>{}),
           .pairs = rows(Type<TrackPairs>{}),
           .downstream_pairs = rows(Type<DownstreamPairs>{}),
           .photons = rows(Type<Photons>{}),
           .photon_pairs = rows(Type<PhotonPairs>{}),
           .jets = rows(Type<Jets>{}),
           .recipe_counts = rows(Type<RecipeCounts>{}),
           .combinations = rows(Type<Combinations>{})};
  view_.combination_count = view_.combinations.size();
}

std::vector<Candidate> HostEvent::parts_of(Candidate whole) const {
  if (whole.type == CandidateType::event) return {};
  const Parts parts = CandidateReporter{view_}.reported_parts(whole);
  return {parts.singles.begin(), parts.singles.begin() + parts.count};
}

std::vector<uint32_t> HostEvent::ids_of_track(Candidate track) const {
  std::vector<uint32_t> ids;
  CandidateReporter{view_, long_tracks_, downstream_tracks_, ids_}.for_each_id(track,
                                                                               [&](uint32_t id) { ids.push_back(id); });
  return ids;
}

bool HostEvent::is_signal(Candidate whole) {
  const std::vector<Candidate> parts = parts_of(whole);
  return !parts.empty() &&
         std::ranges::all_of(parts, [&](Candidate part) { return signal_flags(part.type)[part.row]; });
}

const std::vector<bool>& HostEvent::signal_flags(CandidateType type) {
  if (signal_flags_.contains(type)) return signal_flags_.at(type);
  std::vector<Reconstruction::Candidate> singles(view_.rows_of(type));
  std::vector<const Reconstruction::Candidate*> pointers;
  for (uint32_t row = 0; row < singles.size(); ++row) {
    if (type == CandidateType::photon) {
      const EcalCluster photon = view_.photons[row];
      singles[row].photons.push_back({photon.position.x, photon.position.y, photon.position.z, photon.energy});
    } else {
      singles[row].tracks.push_back({.ids = ids_of_track({type, row})});
    }
    pointers.push_back(&singles[row]);
  }
  return signal_flags_[type] = are_signal(pointers, *truth_);
}

}  // namespace blau
