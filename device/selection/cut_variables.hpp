#pragma once

// The variables of the cut language. Each is declared here and nowhere else, as
//
//   X(name, quantity, meaning, value)
//
// The quantity is one of those in host/selection/variable_list.cpp. A value must be finite.

#include "device/ecal/ecal_geometry.hpp"
#include "device/selection/derived_variables.hpp"

// clang-format off

/// Known for every event. The value can use `event`, an EventView, and its `odin` and `status`.
#define BLAU_EVENT_VARIABLES(X) \
  X(has_odin, condition, "it has a readable ODIN bank, without which all that ODIN tells is false or 0", \
    event.headers[0].has_odin) \
  X(has_beam_1, condition, "beam 1 had a bunch in this crossing", (odin.crossing_type & beam_1_only) != 0) \
  X(has_beam_2, condition, "beam 2 had a bunch in this crossing", (odin.crossing_type & beam_2_only) != 0) \
  X(is_luminosity, condition, "ODIN chose it for measuring the luminosity", (odin.event_type & luminosity_event) != 0) \
  X(is_no_bias, condition, "ODIN chose it at random", (odin.event_type & no_bias_event) != 0) \
  X(is_tae, condition, "it is one of a run of crossings taken for time alignment", odin.tae_window != 0) \
  X(is_velo_open, condition, "ODIN says that the VELO is retracted", (odin.event_type & velo_open_event) != 0) \
  X(calibration_type, number, "ODIN's calibration type; 0 in ordinary events", odin.calibration_type) \
  X(bunch, number, "the crossing's place in the orbit", odin.bunch) \
  X(orbit_modulo, number_from_divisor, "the remainder of the orbit number", \
    odin.orbit % to_int(instruction.arguments[0])) \
  X(has_faults, condition, "its data are damaged, or the read-out sent an error bank", \
    (status.faults & ~(uint64_t{1} << too_large_fault)) != 0) \
  X(ecal_total_energy, energy, "the energy in all cells of the ECAL", \
    event.ecal_sums.size() == 0 ? 0 : event.ecal_sums[0].energy) \
  X(ecal_total_et, energy, "their transverse energy", event.ecal_sums.size() == 0 ? 0 : event.ecal_sums[0].et) \
  X(is_filtered, condition, "the global event cut rejected it", status.stop == Stop::filtered) \
  X(is_too_large, condition, "it passed a limit of the reconstruction", status.stop == Stop::too_large)

/// Of the event too. They are read even if it was not reconstructed, but then decide nothing.
#define BLAU_RECONSTRUCTION_VARIABLES(X) \
  X(velo_cluster_count, number, "the number of VELO clusters", event.velo_hits.size()) \
  X(ut_hit_count, number, "the number of UT hits", event.ut_hits.size()) \
  X(scifi_cluster_count, number, "the number of SciFi clusters", event.scifi_hits.size()) \
  X(velo_track_count, number, "the number of VELO tracks", event.velo_tracks.size()) \
  X(track_count, number, "the number of long tracks", event.particles.size()) \
  X(downstream_track_count, number, "the number of downstream tracks", event.downstream_particles.size()) \
  X(pv_count, number, "the number of primary vertices", event.primary_vertices.size()) \
  X(count, number_from_list, "the number of candidates of a type, or in one of the menu's lists", \
    event.status.stop == Stop::none ? event.recipe_counts[to_int(instruction.arguments[0])] : 0)

/// The value can use `track`, a BeamState.
#define BLAU_VELO_TRACK_VARIABLES(X) \
  X(hit_count, number, "the number of its hits", event.velo_tracks[candidate.row].hit_count) \
  X(z, length, "where it comes closest to the beam line", track.state.z) \
  X(radius, length, "its distance from the z axis there", transverse({track.state.x, track.state.y, 0})) \
  X(eta, number, "pseudorapidity", pseudorapidity(heading(track))) \
  X(phi, number, "azimuth, from -pi to pi", azimuth(heading(track))) \
  X(is_backward, condition, "it flies away from the spectrometer", track.is_backward != 0) \
  X(ecal_et, energy, "the transverse energy in the ECAL's cells that it points at", \
    candidate.row < event.velo_ecal_ets.size() ? event.velo_ecal_ets[candidate.row] : 0)

/// Of long and downstream tracks. The value can use `track`, a Particle.
#define BLAU_TRACK_VARIABLES(X) \
  X(p, energy, "momentum", track.p) \
  X(p_error, energy, "the uncertainty of the momentum", track.p_error) \
  X(pt, energy, "transverse momentum", track.pt) \
  X(eta, number, "pseudorapidity", pseudorapidity(heading(track.state))) \
  X(phi, number, "azimuth, from -pi to pi", azimuth(heading(track.state))) \
  X(charge, number, "1 or -1", charge(track)) \
  X(chi2_per_dof, number, "chi2 per degree of freedom of its fit in the VELO", \
    ratio(track.chi2, track.degrees_of_freedom)) \
  X(full_chi2_per_dof, number, "the same of its fit through all trackers", track.full_chi2_per_dof) \
  X(ghost_probability, number, "from 0 to 1: how much it looks like a chance line-up of hits", track.ghost_probability) \
  X(ip, length, "impact parameter: its distance from the nearest primary vertex", track.ip) \
  X(ip_chi2, number, "the squared significance of that distance", track.ip_chi2) \
  X(is_muon, condition, "it passes the muon identification", track.is_muon != 0) \
  X(muon_probability, number, "from 0 to 1: how much it looks like a muon", track.muon_probability) \
  X(is_electron, condition, "it passes the electron identification", track.ecal.is_electron != 0) \
  X(electron_probability, number, "from 0 to 1: how much it looks like one", track.ecal.electron_probability) \
  X(e_over_p, number, "its energy in the ECAL over its momentum; 0 if it misses the ECAL", track.ecal.e_over_p) \
  X(p_with_brem, energy, "momentum, with an electron's bremsstrahlung added back", with_brem(track).p) \
  X(pt_with_brem, energy, "transverse momentum, likewise", with_brem(track).pt) \
  X(z, length, "where it comes closest to the beam line", track.state.z) \
  X(pv_z, length, "z of its primary vertex", vertex_z(event, track.primary_vertex))

/// Of pairs of tracks, and of combinations. The value can use `pair`, a TrackPair.
#define BLAU_PAIR_VARIABLES(X) \
  X(mass, energy_from_masses, "invariant mass, if its tracks and photons are the given particles", \
    mass_of(event.parts_of_pair(candidate), instruction.arguments)) \
  X(corrected_mass, energy_from_masses, "the same, corrected for momentum that is missing across the line of flight", \
    corrected_mass(mass_of(event.parts_of_pair(candidate), instruction.arguments), pair.momentum, flight(event, pair))) \
  X(mass_with_brem, energy_from_masses, "invariant mass, with the bremsstrahlung of electrons added back", \
    mass_of(parts_with_brem(event, candidate), instruction.arguments)) \
  X(p, energy, "momentum", length(pair.momentum)) \
  X(pt, energy, "transverse momentum", transverse(pair.momentum)) \
  X(eta, number, "pseudorapidity of its momentum", pseudorapidity(pair.momentum)) \
  X(phi, number, "azimuth of its momentum, from -pi to pi", azimuth(pair.momentum)) \
  X(charge, number, "the sum over its tracks", total_charge(event, candidate)) \
  X(opening_angle, number, "the angle between the daughters", angle(pair.daughter_momenta[0], pair.daughter_momenta[1])) \
  X(doca, length, "the smallest distance between the daughters", pair.doca) \
  X(vertex_chi2, number, "chi2 of the vertex of its two daughters", pair.vertex_chi2) \
  X(common_vertex_chi2, number, "chi2 of one vertex for all its tracks", common_vertex_chi2(event, candidate)) \
  X(z, length, "z of the vertex", pair.position.z) \
  X(radius, length, "the vertex's distance from the z axis", transverse(pair.position)) \
  X(ip, length, "impact parameter of its momentum, to the nearest primary vertex", pair.ip) \
  X(pv_z, length, "z of that primary vertex", vertex_z(event, pair.primary_vertex)) \
  X(flight_distance, length, "the distance from the primary vertex", length(flight(event, pair))) \
  X(flight_z, length, "its part along z, negative upstream", flight(event, pair).z) \
  X(flight_radius, length, "its part across z", transverse(flight(event, pair))) \
  X(flight_chi2, number, "its squared significance", pair.flight_chi2) \
  X(dira, number, "cosine of the angle between the momentum and the line of flight", cosine(pair.momentum, flight(event, pair)))

/// The value can use `photon`, an EcalCluster.
#define BLAU_PHOTON_VARIABLES(X) \
  X(p, energy, "momentum, which is its energy", photon.energy) \
  X(pt, energy, "transverse momentum", photon.et) \
  X(eta, number, "pseudorapidity", pseudorapidity(photon.position)) \
  X(phi, number, "azimuth, from -pi to pi", azimuth(photon.position)) \
  X(ecal_region, number, "0, 1 or 2 for the outer, middle or inner cells", \
    (photon.seed >= EcalGeometry::area(1).first_cell) + (photon.seed >= EcalGeometry::area(2).first_cell)) \
  X(e19, number, "the share of its energy that is in its highest cell", photon.e19) \
  X(e49, number, "the share that is in its best block of 2 x 2 cells", photon.e49)

/// The value can use `pair`, a PhotonPair.
#define BLAU_PHOTON_PAIR_VARIABLES(X) \
  X(mass, energy, "invariant mass", pair.mass) \
  X(p, energy, "momentum", length(pair.momentum)) \
  X(pt, energy, "transverse momentum", transverse(pair.momentum)) \
  X(eta, number, "pseudorapidity of its momentum", pseudorapidity(pair.momentum)) \
  X(phi, number, "azimuth of its momentum, from -pi to pi", azimuth(pair.momentum))

/// The value can use `jet`, a Jet.
#define BLAU_JET_VARIABLES(X) \
  X(p, energy, "momentum", length(jet.momentum)) \
  X(pt, energy, "transverse momentum", transverse(jet.momentum)) \
  X(eta, number, "pseudorapidity", pseudorapidity(jet.momentum)) \
  X(phi, number, "azimuth, from -pi to pi", azimuth(jet.momentum)) \
  X(constituent_count, number, "the number of its tracks and photons", jet.constituents)

namespace blau {

enum class Variable : uint8_t {
#define X(name, quantity, meaning, value) event_##name,
  BLAU_EVENT_VARIABLES(X)
  BLAU_RECONSTRUCTION_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) velo_track_##name,
  BLAU_VELO_TRACK_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) track_##name,
  BLAU_TRACK_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) pair_##name,
  BLAU_PAIR_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) photon_##name,
  BLAU_PHOTON_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) photon_pair_##name,
  BLAU_PHOTON_PAIR_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) jet_##name,
  BLAU_JET_VARIABLES(X)
#undef X
};

// clang-format on

BLAU_DEVICE float event_variable(const EventView& event, const Instruction& instruction) {
  const EventStatus& status = event.status;
  switch (instruction.variable) {
#define X(name, quantity, meaning, value)                     \
  case Variable::event_##name: {                              \
    [[maybe_unused]] const Odin odin = event.headers[0].odin; \
    return static_cast<float>(value);                         \
  }
    BLAU_EVENT_VARIABLES(X)
    BLAU_RECONSTRUCTION_VARIABLES(X)
#undef X
    default:
      return 0;
  }
}

/// Each case reads its own row, so that it loads only the columns that it uses.
BLAU_DEVICE float candidate_variable(const EventView& event, const Instruction& instruction, Candidate candidate) {
  using namespace kinematics;
  using namespace derived;
  BLAU_NO_UNROLL
  for (uint32_t path = instruction.path; path > 1; path >>= 1) candidate = event.daughter(candidate, path % 2 != 0);
  switch (instruction.variable) {
#define BLAU_CASE(variable, row_name, row, value)                                        \
  case Variable::variable: {                                                             \
    [[maybe_unused]] const auto row_name = row; /* NOLINT(bugprone-macro-parentheses) */ \
    return static_cast<float>(value);                                                    \
  }
#define X(name, quantity, meaning, value) BLAU_CASE(velo_track_##name, track, event.velo_states[candidate.row], value)
    BLAU_VELO_TRACK_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) BLAU_CASE(track_##name, track, event.particle(candidate), value)
    BLAU_TRACK_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) BLAU_CASE(pair_##name, pair, event.pair(candidate), value)
    BLAU_PAIR_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) BLAU_CASE(photon_##name, photon, event.photons[candidate.row], value)
    BLAU_PHOTON_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) BLAU_CASE(photon_pair_##name, pair, event.photon_pairs[candidate.row], value)
    BLAU_PHOTON_PAIR_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) BLAU_CASE(jet_##name, jet, event.jets[candidate.row], value)
    BLAU_JET_VARIABLES(X)
#undef X
#undef BLAU_CASE
    default:
      return event_variable(event, instruction);
  }
}

}  // namespace blau
