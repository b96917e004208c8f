#pragma once

// The variables of the cut language. Each is declared here and nowhere else, as
//
//   X(name, quantity, meaning, value)
//
// The quantity is one of those in host/selection/variable_list.cpp. A value must be finite.

#include "device/ecal/showers.hpp"
#include "device/event/event_header.hpp"
#include "device/selection/kinematics.hpp"
#include "device/selection/menu_program.hpp"
#include "stream/launch.hpp"

// clang-format off

/// Known for every event. The value can use `odin`, `status` and the tables.
#define BLAU_EVENT_VARIABLES(X) \
  X(has_odin, condition, "it has a readable ODIN bank, without which all that ODIN tells is false or 0", \
    headers[0].has_odin) \
  X(has_beam_1, condition, "beam 1 had a bunch in this crossing", (odin.crossing_type & beam_1_only) != 0) \
  X(has_beam_2, condition, "beam 2 had a bunch in this crossing", (odin.crossing_type & beam_2_only) != 0) \
  X(is_luminosity, condition, "ODIN chose it for measuring the luminosity", (odin.event_type & luminosity_event) != 0) \
  X(is_no_bias, condition, "ODIN chose it at random", (odin.event_type & no_bias_event) != 0) \
  X(is_tae, condition, "it is one of a run of crossings taken for time alignment", odin.tae_window != 0) \
  X(is_velo_open, condition, "ODIN says that the VELO is retracted", (odin.event_type & velo_open_event) != 0) \
  X(calibration_type, number, "ODIN's calibration type; 0 in ordinary events", odin.calibration_type) \
  X(bunch, number, "the crossing's place in the orbit", odin.bunch) \
  X(orbit_modulo, number_from_divisor, "the remainder of the orbit number", \
    odin.orbit % to_int(instruction.first_argument)) \
  X(has_faults, condition, "its data are damaged, or the read-out sent an error bank", \
    (status.faults & ~(uint64_t{1} << too_large_fault)) != 0) \
  X(is_filtered, condition, "the global event cut rejected it", status.stop == Stop::filtered) \
  X(is_too_large, condition, "it passed a limit of the reconstruction", status.stop == Stop::too_large)

/// Of the event too, but only if it was reconstructed.
#define BLAU_RECONSTRUCTION_VARIABLES(X) \
  X(velo_track_count, number, "the number of VELO tracks", velo_tracks.size()) \
  X(track_count, number, "the number of long tracks", particles.size()) \
  X(pv_count, number, "the number of primary vertices", primary_vertices.size())

/// The value can use `track`, a BeamState.
#define BLAU_VELO_TRACK_VARIABLES(X) \
  X(hit_count, number, "the number of its hits", velo_tracks[row].hit_count) \
  X(z, length, "where it comes closest to the beam line", track.state.z) \
  X(eta, number, "pseudorapidity", pseudorapidity(heading(track))) \
  X(phi, number, "azimuth, from -pi to pi", azimuth(heading(track))) \
  X(is_backward, condition, "it flies away from the spectrometer", track.is_backward != 0) \
  X(ecal_et, energy, "the transverse energy in the ECAL's cells that it points at", \
    row < velo_ecal_ets.size() ? velo_ecal_ets[row] : 0)

/// The value can use `track`, a Particle.
#define BLAU_TRACK_VARIABLES(X) \
  X(p, energy, "momentum", track.p) \
  X(pt, energy, "transverse momentum", track.pt) \
  X(eta, number, "pseudorapidity", pseudorapidity(heading(track.state))) \
  X(phi, number, "azimuth, from -pi to pi", azimuth(heading(track.state))) \
  X(charge, number, "1 or -1", charge(track)) \
  X(chi2_per_dof, number, "chi2 per degree of freedom of its fit in the VELO", \
    ratio(track.chi2, track.degrees_of_freedom)) \
  X(ip, length, "impact parameter: its distance from the nearest primary vertex", track.ip) \
  X(ip_chi2, number, "the squared significance of that distance", track.ip_chi2) \
  X(is_muon, condition, "it passes the muon identification", track.is_muon != 0) \
  X(is_electron, condition, "it passes the electron identification", track.ecal.is_electron != 0) \
  X(e_over_p, number, "its energy in the ECAL over its momentum; 0 if it misses the ECAL", track.ecal.e_over_p) \
  X(p_with_brem, energy, "momentum, with an electron's bremsstrahlung added back", with_brem(track).p) \
  X(pt_with_brem, energy, "transverse momentum, likewise", with_brem(track).pt) \
  X(z, length, "where it comes closest to the beam line", track.state.z) \
  X(pv_z, length, "z of its primary vertex", vertex_z(track.primary_vertex))

/// The value can use `pair`, a TrackPair.
#define BLAU_PAIR_VARIABLES(X) \
  X(mass, energy_from_masses, "invariant mass, if the daughters are the given particles", mass(pair, instruction)) \
  X(corrected_mass, energy_from_masses, "the same, corrected for momentum that is missing across the line of flight", \
    corrected_mass(mass(pair, instruction), pair.momentum, flight(pair))) \
  X(mass_with_brem, energy_from_masses, "invariant mass, with the bremsstrahlung of electrons added back", \
    pair_mass(with_brem(particles[pair.first]), instruction.first_argument, \
              with_brem(particles[pair.second]), instruction.second_argument)) \
  X(p, energy, "momentum", length(pair.momentum)) \
  X(pt, energy, "transverse momentum", transverse(pair.momentum)) \
  X(eta, number, "pseudorapidity of its momentum", pseudorapidity(pair.momentum)) \
  X(phi, number, "azimuth of its momentum, from -pi to pi", azimuth(pair.momentum)) \
  X(charge, number, "-2, 0 or 2", charge(particles[pair.first]) + charge(particles[pair.second])) \
  X(opening_angle, number, "the angle between the daughters", \
    angle(heading(particles[pair.first].state), heading(particles[pair.second].state))) \
  X(doca, length, "the smallest distance between the daughters", pair.doca) \
  X(vertex_chi2, number, "chi2 of the vertex fit", pair.vertex_chi2) \
  X(z, length, "z of the vertex", pair.position.z) \
  X(radius, length, "the vertex's distance from the z axis", transverse(pair.position)) \
  X(ip, length, "impact parameter of its momentum, to the nearest primary vertex", pair.ip) \
  X(pv_z, length, "z of that primary vertex", vertex_z(pair.primary_vertex)) \
  X(flight_distance, length, "the distance from the primary vertex", length(flight(pair))) \
  X(flight_z, length, "its part along z, negative upstream", flight(pair).z) \
  X(flight_radius, length, "its part across z", transverse(flight(pair))) \
  X(flight_chi2, number, "its squared significance", pair.flight_chi2) \
  X(dira, number, "cosine of the angle between the momentum and the line of flight", cosine(pair.momentum, flight(pair)))

/// The value can use `photon`, an EcalCluster. `p` stays first: it marks where the variables of photons begin.
#define BLAU_PHOTON_VARIABLES(X) \
  X(p, energy, "momentum, which is its energy", photon.energy) \
  X(pt, energy, "transverse momentum", photon.et) \
  X(eta, number, "pseudorapidity", pseudorapidity(photon.position)) \
  X(phi, number, "azimuth, from -pi to pi", azimuth(photon.position)) \
  X(e19, number, "the share of its energy that is in its highest cell", photon.e19)

/// The value can use `pair`, a PhotonPair.
#define BLAU_PHOTON_PAIR_VARIABLES(X) \
  X(mass, energy, "invariant mass", pair.mass) \
  X(p, energy, "momentum", length(pair.momentum)) \
  X(pt, energy, "transverse momentum", transverse(pair.momentum)) \
  X(eta, number, "pseudorapidity of its momentum", pseudorapidity(pair.momentum)) \
  X(phi, number, "azimuth of its momentum, from -pi to pi", azimuth(pair.momentum))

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
};

// clang-format on

/// All that the cuts can see of one event.
struct EventView {
  EventStatus status;
  Rows<EventHeader> headers;
  Rows<VeloTrack> velo_tracks;
  Rows<BeamState> velo_states;
  Rows<PrimaryVertex> primary_vertices;
  Rows<Particle> particles;
  Rows<TrackPair> pairs;
  Rows<float> velo_ecal_ets;
  Rows<EcalCluster> photons;
  Rows<PhotonPair> photon_pairs;

  /// The length of the table that holds the candidates of a type.
  BLAU_DEVICE uint32_t rows_of(CandidateType type) const {
    if (type == CandidateType::event) return 0;
    if (type == CandidateType::velo_track) return velo_states.size();
    if (type == CandidateType::photon) return photons.size();
    if (type == CandidateType::photon_pair) return photon_pairs.size();
    return type == CandidateType::track ? particles.size() : pairs.size();
  }

  BLAU_DEVICE bool is_candidate(CandidateType type, uint32_t row) const {
    if (type < CandidateType::hadron_pair) return true;
    if (type == CandidateType::hadron_pair) return (pairs[row].kinds & hadron_pair) != 0;
    if (type == CandidateType::lepton_pair) return (pairs[row].kinds & lepton_pair) != 0;
    return (pairs[row].kinds & (type == CandidateType::muon_pair ? muon_pair : v0_pair)) != 0;
  }

  BLAU_DEVICE float event_variable(const Instruction& instruction) const {
    switch (instruction.variable) {
#define X(name, quantity, meaning, value)               \
  case Variable::event_##name: {                        \
    [[maybe_unused]] const Odin odin = headers[0].odin; \
    return static_cast<float>(value);                   \
  }
      BLAU_EVENT_VARIABLES(X)
      BLAU_RECONSTRUCTION_VARIABLES(X)
#undef X
      default:
        return 0;
    }
  }

  /// Each case reads its own row, so that it loads only the columns that it uses.
  BLAU_DEVICE float variable(const Instruction& instruction, uint32_t row) const {
    using namespace kinematics;
    if (instruction.subject != Subject::candidate) row = daughter(instruction, row);
    switch (instruction.variable) {
#define BLAU_CASE(variable, row_name, table, value)                                             \
  case Variable::variable: {                                                                    \
    [[maybe_unused]] const auto row_name = table[row]; /* NOLINT(bugprone-macro-parentheses) */ \
    return static_cast<float>(value);                                                           \
  }
#define X(name, quantity, meaning, value) BLAU_CASE(velo_track_##name, track, velo_states, value)
      BLAU_VELO_TRACK_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) BLAU_CASE(track_##name, track, particles, value)
      BLAU_TRACK_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) BLAU_CASE(pair_##name, pair, pairs, value)
      BLAU_PAIR_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) BLAU_CASE(photon_##name, photon, photons, value)
      BLAU_PHOTON_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) BLAU_CASE(photon_pair_##name, pair, photon_pairs, value)
      BLAU_PHOTON_PAIR_VARIABLES(X)
#undef X
#undef BLAU_CASE
      default:
        return event_variable(instruction);
    }
  }

  /// The row of the track or photon whose variable the instruction reads.
  BLAU_DEVICE uint32_t daughter(const Instruction& instruction, uint32_t pair) const {
    const bool is_first = instruction.subject == Subject::first_daughter;
    if (instruction.variable >= Variable::photon_p)
      return is_first ? photon_pairs[pair].first : photon_pairs[pair].second;
    return is_first ? pairs[pair].first : pairs[pair].second;
  }

  BLAU_DEVICE float vertex_z(uint32_t vertex) const {
    return vertex == no_vertex ? 0 : primary_vertices[vertex].position.z;
  }

  BLAU_DEVICE Vector3 flight(const TrackPair& pair) const {
    if (pair.primary_vertex == no_vertex) return {};
    return pair.position - primary_vertices[pair.primary_vertex].position;
  }

  BLAU_DEVICE float mass(const TrackPair& pair, const Instruction& masses) const {
    return kinematics::pair_mass(particles[pair.first], masses.first_argument, particles[pair.second],
                                 masses.second_argument);
  }
};

}  // namespace blau
