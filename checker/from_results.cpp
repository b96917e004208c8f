#include "checker/from_results.hpp"

#include "device/downstream/downstream_candidates.hpp"
#include "device/ecal/showers.hpp"
#include "device/seeding/scifi_tracks.hpp"
#include "device/selection/decisions.hpp"
#include "device/tracking/forward_search.hpp"
#include "device/vertex/pair_fit.hpp"
#include "host/event/event_tracks.hpp"
#include "host/output/kept_record.hpp"

namespace blau {
namespace {

using Track = Reconstruction::Track;

Reconstruction::State state_of(const TrackState& line, const ProjectionCovariance& in_x,
                               const ProjectionCovariance& in_y) {
  return {line.x, line.y, line.z, line.tx, line.ty, in_x.position, in_y.position};
}

float phi_of(const TrackState& line) { return atan2(line.ty, line.tx); }

Reconstruction::Pair pair_of(const TrackPair& row, float z_variance) {
  const auto [a, b] = row.daughter_momenta;
  return {row.first, row.second, row.position.z, z_variance, {{{a.x, a.y, a.z}, {b.x, b.y, b.z}}}};
}

/// Turns an event's rows into the checker's objects.
class Converter {
public:
  Converter(const Results& results, uint32_t event)
      : results_(results), event_(event), ids_(track_ids(results, event)) {}

  template <class TableType>
  auto collect() const {
    const auto rows = results_.rows<TableType>(event_);
    std::optional<std::vector<decltype(convert(rows[0], 0))>> objects;
    if (!results_.has<TableType>()) return objects;
    objects.emplace();
    if (results_.status(event_).stop != Stop::none) return objects;
    for (uint32_t index = 0; index < rows.size(); ++index) objects->push_back(convert(rows[index], index));
    return objects;
  }

  std::vector<Reconstruction::Pair> downstream_pairs() const {
    const auto rows = results_.rows<DownstreamPairs>(event_);
    std::vector<Reconstruction::Pair> pairs;
    if (results_.status(event_).stop != Stop::none) return pairs;
    for (uint32_t index = 0; index < rows.size(); ++index) pairs.push_back(pair_of(rows[index], 0));
    return pairs;
  }

private:
  /// Nothing if the sequence does not make the table, or left it empty.
  template <class TableType>
  std::optional<typename TableType::Row> find(uint32_t index) const {
    const auto rows = results_.rows<TableType>(event_);
    return index < rows.size() ? std::optional(rows[index]) : std::nullopt;
  }

  Track convert(const VeloTrack& row, uint32_t index) const {
    Track track{ids_of(ids_, row)};
    if (const auto fit = find<VeloBeamStates>(index)) {
      track.state = state_of(fit->state, fit->x_covariance, fit->y_covariance);
      track.phi = phi_of(fit->state);
    }
    return track;
  }

  Track convert(const UtTrack& row, uint32_t /*index*/) const {
    Track track{.ids = ids_of(ids_, row), .p = row.q_over_p == 0 ? 0 : 1 / abs(row.q_over_p)};
    if (const auto line = find<VeloEndStates>(row.velo_track)) track.phi = phi_of(*line);
    return track;
  }

  Track convert(const LongTrack& row, uint32_t index) const {
    Track track{.ids = ids_of(ids_, row), .is_muon = find<MuonTags>(index).value_or(0) != 0};
    const EcalMatch match = find<EcalMatches>(index).value_or(EcalMatch{});
    track.is_electron = match.is_electron != 0;
    track.brem_energy = match.brem_energy;
    track.ghost_probability = find<GhostProbabilities>(index);
    if (const auto line = find<VeloEndStates>(row.velo_track)) track.phi = phi_of(*line);
    if (const auto fit = find<Particles>(index)) {
      track.p = fit->p;
      track.pt = fit->pt;
      track.state = state_of(fit->state, fit->covariance, fit->covariance);
      track.p_error = fit->p_error;
      track.chi2_per_dof = fit->full_chi2_per_dof;
    } else if (row.q_over_p != 0) {
      const TrackState line = find<VeloEndStates>(row.velo_track).value_or(TrackState{});
      const float slope_squared = square(line.tx) + square(line.ty);
      track.p = 1 / abs(row.q_over_p);
      track.pt = track.p * sqrt(slope_squared / (1 + slope_squared));
    }
    return track;
  }

  Track convert(const DownstreamTrack& row, uint32_t index) const {
    const Particle fit = find<DownstreamParticles>(index).value_or(Particle{});
    return {.ids = ids_of(ids_, row),
            .p = fit.p,
            .pt = fit.pt,
            .p_error = fit.p_error,
            .chi2_per_dof = fit.full_chi2_per_dof,
            .phi = fit.p > 0 ? std::optional(phi_of(fit.state)) : std::nullopt};
  }

  static Reconstruction::Vertex convert(const PrimaryVertex& row, uint32_t /*index*/) {
    return {row.position.x, row.position.y, row.position.z, row.covariance.xx, row.covariance.yy, row.covariance.zz};
  }

  Reconstruction::Pair convert(const TrackPair& row, uint32_t /*index*/) const {
    const auto particles = results_.rows<Particles>(event_);
    return pair_of(row, fit_pair(particles[row.first], particles[row.second]).along_variance);
  }

  static Reconstruction::PhotonPair convert(const PhotonPair& row, uint32_t /*index*/) {
    return {row.mass, sqrt(square(row.momentum.x) + square(row.momentum.y))};
  }

  const Results& results_;
  uint32_t event_;
  TrackIds ids_;
};

/// Takes the IDs of its tracks from the front of `ids`.
Reconstruction::Candidate candidate_of(const ReportedCandidate& reported, std::span<const uint32_t>& ids) {
  Reconstruction::Candidate candidate;
  for (const ReportedTrack& track : std::span(reported.tracks).first(reported.track_count)) {
    if (track.photon_energy > 0) {
      candidate.photons.push_back({track.state.x, track.state.y, track.state.z, track.photon_energy});
    } else {
      candidate.tracks.push_back({.ids = {ids.begin(), ids.begin() + track.id_count}});
      ids = ids.subspan(track.id_count);
    }
  }
  return candidate;
}

}  // namespace

std::vector<std::string> checked_tables() {
  std::vector<std::string> tables = track_id_tables();
  for (const std::string& table : report_tables()) tables.push_back(table);
  for (const TableInfo& table :
       {VeloBeamStates::info, VeloEndStates::info, UtTracks::info, LongTracks::info, MuonTags::info,
        GhostProbabilities::info, Particles::info, PrimaryVertices::info, TrackPairs::info, EcalMatches::info,
        VeloEcalEts::info, PhotonPairs::info, DownstreamTracks::info, DownstreamParticles::info, DownstreamPairs::info,
        Decisions::info}) {
    tables.emplace_back(table.name);
  }
  // These show where a particle was lost.
  for (const TableInfo& table :
       {ForwardSearches::info, ForwardSeeds::info, ForwardCandidates::info, FreeSciFiHitRows::info, SciFiPairs::info,
        SciFiProjections::info, SciFiHeights::info, SciFiCandidates::info, SciFiSeeds::info, UnmatchedSeeds::info,
        DownstreamCandidates::info}) {
    tables.emplace_back(table.name);
  }
  return tables;
}

Reconstruction reconstruction_of(const Results& results, uint32_t event) {
  const Converter converter(results, event);
  return {converter.collect<VeloTracks>(), converter.collect<UtTracks>(), converter.collect<LongTracks>(),
          converter.collect<PrimaryVertices>(), results.has<MuonTags>(), converter.collect<TrackPairs>(),
          // Only an event whose calorimeter was decoded has these rows.
          results.rows<VeloEcalEts>(event).size() > 0,
          converter.collect<PhotonPairs>().value_or(std::vector<Reconstruction::PhotonPair>{}),
          converter.collect<DownstreamTracks>(), converter.downstream_pairs()};
}

std::optional<std::vector<Reconstruction::FiredLine>> fired_lines_of(const Results& results, uint32_t event) {
  if (!results.has<ReportedLines>()) return std::nullopt;
  const EventReport report = report_of(results, event);
  std::span<const uint32_t> ids = report.ids;
  auto candidate = report.candidates.begin();
  std::vector<Reconstruction::FiredLine> lines;
  for (const ReportedLine& reported : report.lines) {
    // A line on the whole event has passed one candidate, and reports none.
    Reconstruction::FiredLine line{reported.line, {}, reported.passed > max<uint32_t>(reported.reported, 1)};
    while (line.candidates.size() < reported.reported) line.candidates.push_back(candidate_of(*candidate++, ids));
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace blau
