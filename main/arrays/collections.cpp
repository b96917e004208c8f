#include "main/arrays/collections.hpp"

#include "checker/lost_particles.hpp"
#include "device/muon/muon_hits.hpp"
#include "main/arrays/candidate_columns.hpp"

namespace blau {
namespace {

void write_velo_hits(Columns& columns, const std::string& name, HostEvent& event) {
  const ListWriter hits(columns, name, event.copy<VeloHits>());
  hits.field("id", &VeloHit::id);
  hits.field("x", &VeloHit::x);
  hits.field("y", &VeloHit::y);
  hits.field("z", &VeloHit::z);
}

void write_ut_hits(Columns& columns, const std::string& name, HostEvent& event) {
  const ListWriter hits(columns, name, event.copy<UtHits>());
  hits.field("id", &UtHit::id);
  hits.field("x0", &UtHit::x0);
  hits.field("y", &UtHit::y_middle);
  hits.field("z", &UtHit::z);
  hits.field("half_height", &UtHit::half_height);
  hits.field("layer", &UtHit::layer);
}

void write_scifi_hits(Columns& columns, const std::string& name, HostEvent& event) {
  const ListWriter hits(columns, name, event.copy<SciFiHits>());
  hits.field("id", &SciFiHit::id);
  hits.field("x0", &SciFiHit::x0);
  hits.field("z", &SciFiHit::z0);
  hits.field("layer", [](const SciFiHit& hit) { return hit.zone() / 2; });
  hits.field("is_upper", [](const SciFiHit& hit) { return hit.zone() % 2 != 0; });
}

void write_muon_hits(Columns& columns, const std::string& name, HostEvent& event) {
  const ListWriter hits(columns, name, event.copy<MuonHits>());
  hits.field("x", &MuonHit::x);
  hits.field("y", &MuonHit::y);
  hits.field("z", &MuonHit::z);
  hits.field("half_width", &MuonHit::half_width);
  hits.field("half_height", &MuonHit::half_height);
}

ListWriter<Candidate> list_all(Columns& columns, const std::string& name, CandidateType type, size_t count) {
  std::vector<Candidate> all;
  for (uint32_t row = 0; row < count; ++row) all.emplace_back(type, row);
  return {columns, name, std::move(all)};
}

/// What all types of track have.
void write_hits_and_truth(const ListWriter<Candidate>& list, const HostEvent& event) {
  std::vector<Reconstruction::Track> tracks;
  for (const Candidate track : list.rows()) tracks.push_back({.ids = event.ids_of_track(track)});
  list.list_field("ids", [&](Candidate track) { return tracks[track.row].ids; });
  if (event.truth() == nullptr) return;
  std::vector<int32_t> particles;
  for (const TrueParticle* particle : particles_of(tracks, *event.truth())) {
    particles.push_back(particle == nullptr ? -1 : static_cast<int32_t>(particle - event.truth()->particles.data()));
  }
  list.field("particle", [&](Candidate track) { return particles[track.row]; });
}

/// Its z is among the variables of cuts.
void write_state(const ListWriter<Candidate>& list, const std::function<TrackState(uint32_t row)>& state_of) {
  list.field("x", [&](Candidate track) { return state_of(track.row).x; });
  list.field("y", [&](Candidate track) { return state_of(track.row).y; });
  list.field("tx", [&](Candidate track) { return state_of(track.row).tx; });
  list.field("ty", [&](Candidate track) { return state_of(track.row).ty; });
}

void write_velo_tracks(Columns& columns, const std::string& name, HostEvent& event) {
  const auto list = list_all(columns, name, CandidateType::velo_track, event.copy<VeloTracks>().size());
  write_hits_and_truth(list, event);
  if (!event.results().has<VeloBeamStates>()) return;
  write_variables(list, "velo_track", event.view());
  write_state(list, [&](uint32_t row) { return event.view().velo_states[row].state; });
}

void write_fit(const ListWriter<Candidate>& list, const Rows<Particle>& particles, const EventView& view) {
  write_variables(list, "track", view);
  write_state(list, [&](uint32_t row) { return particles[row].state; });
  list.field("q_over_p", [&](Candidate track) { return particles[track.row].q_over_p; });
}

void write_long_tracks(Columns& columns, const std::string& name, HostEvent& event) {
  const std::vector<LongTrack> tracks = event.copy<LongTracks>();
  const auto list = list_all(columns, name, CandidateType::track, tracks.size());
  write_hits_and_truth(list, event);
  list.field("velo_track", [&](Candidate track) { return static_cast<int32_t>(tracks[track.row].velo_track); });
  if (event.results().has<Particles>()) return write_fit(list, event.view().particles, event.view());
  list.field("q_over_p", [&](Candidate track) { return tracks[track.row].q_over_p; });
}

void write_downstream_tracks(Columns& columns, const std::string& name, HostEvent& event) {
  const auto list = list_all(columns, name, CandidateType::downstream_track, event.copy<DownstreamParticles>().size());
  write_hits_and_truth(list, event);
  write_fit(list, event.view().downstream_particles, event.view());
}

void write_photons(Columns& columns, const std::string& name, HostEvent& event) {
  const std::vector<EcalCluster> photons = event.copy<Photons>();
  const auto list = list_all(columns, name, CandidateType::photon, photons.size());
  write_variables(list, "photon", event.view());
  list.field("x", [&](Candidate photon) { return photons[photon.row].position.x; });
  list.field("y", [&](Candidate photon) { return photons[photon.row].position.y; });
  list.field("z", [&](Candidate photon) { return photons[photon.row].position.z; });
}

void write_primary_vertices(Columns& columns, const std::string& name, HostEvent& event) {
  const ListWriter vertices(columns, name, event.copy<PrimaryVertices>());
  vertices.field("x", [](const PrimaryVertex& vertex) { return vertex.position.x; });
  vertices.field("y", [](const PrimaryVertex& vertex) { return vertex.position.y; });
  vertices.field("z", [](const PrimaryVertex& vertex) { return vertex.position.z; });
  vertices.field("x_error", [](const PrimaryVertex& vertex) { return sqrt(vertex.covariance.xx); });
  vertices.field("y_error", [](const PrimaryVertex& vertex) { return sqrt(vertex.covariance.yy); });
  vertices.field("z_error", [](const PrimaryVertex& vertex) { return sqrt(vertex.covariance.zz); });
  vertices.field("chi2", &PrimaryVertex::chi2);
  vertices.field("track_count", &PrimaryVertex::tracks);
}

void write_true_particles(Columns& columns, const std::string& name, HostEvent& event) {
  const ListWriter particles(columns, name, event.truth()->particles);
#define BLAU_FIELD(member) particles.field(#member, &TrueParticle::member)
  // clang-format off
  BLAU_FIELD(key); BLAU_FIELD(pdg_code); BLAU_FIELD(charge);
  BLAU_FIELD(p); BLAU_FIELD(pt); BLAU_FIELD(eta); BLAU_FIELD(phi); BLAU_FIELD(x); BLAU_FIELD(y); BLAU_FIELD(z);
  BLAU_FIELD(is_long); BLAU_FIELD(is_downstream); BLAU_FIELD(in_velo); BLAU_FIELD(in_ut); BLAU_FIELD(in_scifi);
  BLAU_FIELD(from_beauty); BLAU_FIELD(from_charm); BLAU_FIELD(from_strange); BLAU_FIELD(from_signal);
  BLAU_FIELD(mother_key); BLAU_FIELD(mother_pdg_code); BLAU_FIELD(ancestor_pdg_code); BLAU_FIELD(ancestor_pt);
  // clang-format on
#undef BLAU_FIELD
  particles.list_field("ids", [](const TrueParticle& particle) {
    std::vector<uint32_t> ids = particle.velo_ids;
    for (const auto* more : {&particle.ut_ids, &particle.scifi_ids}) ids.insert(ids.end(), more->begin(), more->end());
    return ids;
  });
  const std::vector<std::string_view> stages = stages_that_lost(event.results(), event.index(), *event.truth());
  particles.list_field("lost_at",
                       [&](const TrueParticle& particle) { return stages[&particle - particles.rows().data()]; });
}

void write_true_vertices(Columns& columns, const std::string& name, HostEvent& event) {
  const ListWriter vertices(columns, name, event.truth()->vertices);
  vertices.field("x", [](const TrueVertex& vertex) { return static_cast<float>(vertex.x); });
  vertices.field("y", [](const TrueVertex& vertex) { return static_cast<float>(vertex.y); });
  vertices.field("z", [](const TrueVertex& vertex) { return static_cast<float>(vertex.z); });
  vertices.field("track_count", &TrueVertex::tracks);
}

constexpr Collection all_collections[] = {
    {"velo_hits", VeloHits::info.name, write_velo_hits},
    {"ut_hits", UtHits::info.name, write_ut_hits},
    {"scifi_hits", SciFiHits::info.name, write_scifi_hits},
    {"muon_hits", MuonHits::info.name, write_muon_hits},
    {"velo_tracks", VeloTracks::info.name, write_velo_tracks},
    {"long_tracks", LongTracks::info.name, write_long_tracks},
    {"downstream_tracks", DownstreamParticles::info.name, write_downstream_tracks},
    {"photons", Photons::info.name, write_photons},
    {"primary_vertices", PrimaryVertices::info.name, write_primary_vertices},
    {"true_particles", "", write_true_particles},
    {"true_vertices", "", write_true_vertices},
};

}  // namespace

std::span<const Collection> collections() { return all_collections; }

}  // namespace blau
