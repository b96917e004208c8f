#pragma once

// Shares the calorimeter's energy between tracks and photons.
//
// Each long track goes straight on from the SciFi, and takes those cells of its footprint whose energy it could have
// brought. If their energy is anywhere near its momentum, a network says whether it is an electron. A cluster whose
// seed no track has taken is a photon. What an electron radiates before the magnet flies on along its VELO track, so
// its bremsstrahlung is the energy that is left in the footprint of that line.

#include "device/ecal/electron_network.hpp"
#include "device/ecal/showers.hpp"
#include "stream/algorithm.hpp"
#include "stream/atomic.hpp"

namespace blau {

struct MatchEcal : Algorithm {
  static constexpr const char* name = "match_ecal";
  static constexpr const char* purpose = "Tags electrons, recovers their bremsstrahlung, and lists the photons";
  static constexpr uint32_t threads = 64;
  static constexpr uint32_t scratch_bytes = 2 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 16;

  Input<EcalCounts> counts;
  Input<EcalClusters> clusters;
  Input<VeloEndStates> velo_states;
  Input<VeloBeamStates> beam_states;
  Input<LongTracks> long_tracks;
  Condition<EcalGeometry> geometry;
  Condition<ElectronNetwork> network;
  Output<EcalMatches> matches;
  Output<VeloEcalEts> velo_ets;
  Output<Photons> photons;

  Parameter<float> min_e_over_p{"min_e_over_p", 0.4F, "", "of an electron, unless one of its cells saturates", 0};
  Parameter<float> max_e_over_p{"max_e_over_p", 2, "", "of an electron, and of any cell that a track takes", 0};
  Parameter<float> min_probability{
      "min_probability", 0.5F, "", "the network's output must exceed it for an electron", 0, 1};
  Parameter<float> min_brem_et{"min_brem_et", 150 * MeV, "MeV", "the least transverse energy of bremsstrahlung", 0};
  Parameter<float> min_photon_et{"min_photon_et", 400 * MeV, "MeV", "the least transverse energy of a photon", 0};

  /// A bit for each cell.
  struct Taken {
    std::array<uint32_t, EcalGeometry::cell_count / 32> words;

    BLAU_DEVICE void add(uint32_t cell) { atomic_or(words[cell / 32], 1U << cell % 32); }
    BLAU_DEVICE bool has(uint32_t cell) const { return bit_field(words[cell / 32], cell % 32, 1) != 0; }
  };

  struct Work {
    /// The tracks that may be electrons.
    Span<uint16_t> hopeful;
  };

  /// 0 for a cell without a value.
  BLAU_DEVICE float energy_of(Span<const int16_t> cells, uint32_t cell) const {
    return max(geometry->energy(cell, cells[cell]), 0.F);
  }

  BLAU_DEVICE static float sine_of(const TrackState& line) {
    return sqrt(line.squared_slope() / (1 + line.squared_slope()));
  }

  /// A shower that saturates a cell has lost its energy and its shape, and is taken for an electron's without the
  /// network.
  BLAU_DEVICE EcalMatch match(Span<const int16_t> cells, const LongTrack& track, Taken& taken) const {
    float e_over_p = 0;
    bool is_saturated = false;
    Footprint(*geometry, track.end_state, Footprint::wide).for_each([&](uint32_t cell) {
      const float share = energy_of(cells, cell) * abs(track.q_over_p);
      if (share < max_e_over_p) taken.add(cell);
      e_over_p += share;
      is_saturated = is_saturated || cells[cell] == EcalGeometry::highest_count;
    });
    return {.e_over_p = e_over_p, .electron_probability = is_saturated && e_over_p < max_e_over_p ? 1.F : 0.F};
  }

  BLAU_DEVICE bool is_hopeful(const EcalMatch& found) const {
    return found.electron_probability > 0 || (found.e_over_p > min_e_over_p && found.e_over_p < max_e_over_p);
  }

  BLAU_DEVICE float probability(Span<const int16_t> cells, const LongTrack& track, const EcalMatch& found,
                                float velo_et) const {
    if (found.electron_probability > 0) return found.electron_probability;
    const ShowerShape shape(*geometry, cells, track);
    return shape.exists() ? network->evaluate(shape.inputs(found.e_over_p, velo_et)) : 0;
  }

  /// The footprint is narrow because most electrons radiate little, and what else it finds makes them worse.
  BLAU_DEVICE float brem_energy(Span<const int16_t> cells, const TrackState& line, const Taken& taken) const {
    float energy = 0;
    Footprint(*geometry, line, Footprint::narrow).for_each([&](uint32_t cell) {
      if (!taken.has(cell)) energy += energy_of(cells, cell);
    });
    return energy * sine_of(line) >= min_brem_et ? energy : 0;
  }

  BLAU_DEVICE float et_along(Span<const int16_t> cells, const TrackState& line) const {
    float energy = 0;
    Footprint(*geometry, line, Footprint::wide).for_each([&](uint32_t cell) { energy += energy_of(cells, cell); });
    return energy * sine_of(line);
  }

  BLAU_DEVICE void list_photons(auto& group, const Taken& taken) const {
    const auto all = clusters.of(group);
    const auto is_photon = [&](uint32_t row) { return all[row].et >= min_photon_et && !taken.has(all[row].seed); };
    const auto rows = photons.claim(group, group.count(all.size(), is_photon));
    if (rows) group.append(all.size(), is_photon, [&](uint32_t row, uint32_t slot) { rows.set(slot, all[row]); });
  }

  BLAU_DEVICE void run(auto& group) const {
    const Span<const int16_t> cells = counts.of(group).span();
    if (cells.size() == 0) return;
    const auto lines = velo_states.of(group);
    const auto senses = beam_states.of(group);
    const auto tracks = long_tracks.of(group);

    const auto ets = velo_ets.claim(group, lines.size());
    if (!ets) return;
    group.for_each(lines.size(),
                   [&](uint32_t row) { ets.set(row, senses[row].is_backward != 0 ? 0 : et_along(cells, lines[row])); });

    const auto rows = matches.claim(group, tracks.size());
    if (!rows) return;
    Taken& taken = group.fixed_scratch(Type<Taken>{});
    group.fill(Span(taken.words.data(), EcalGeometry::cell_count / 32), 0);
    group.for_each(tracks.size(), [&](uint32_t row) { rows.set(row, match(cells, tracks[row], taken)); });
    const auto layout = [&](Scratch& scratch) { return Work{scratch.take<uint16_t>(tracks.size())}; };
    group.with_scratch(layout, [&](const auto& work) {
      const uint32_t hopeful = group.append(
          tracks.size(), [&](uint32_t row) { return is_hopeful(rows[row]); },
          [&](uint32_t row, uint32_t slot) { work.hopeful[slot] = row; });
      group.for_each(hopeful, [&](uint32_t slot) {
        const uint32_t row = work.hopeful[slot], velo_track = tracks[row].velo_track;
        EcalMatch found = rows[row];
        found.electron_probability = probability(cells, tracks[row], found, ets[velo_track]);
        found.is_electron = found.electron_probability > min_probability ? 1 : 0;
        if (found.is_electron != 0) found.brem_energy = brem_energy(cells, lines[velo_track], taken);
        rows.set(row, found);
      });
    });
    list_photons(group, taken);
  }
};

}  // namespace blau
