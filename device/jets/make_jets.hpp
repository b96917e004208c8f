#pragma once

// Cone jets. The hardest free track takes all free tracks and photons within a cone around it, and so on. Tracks of
// other collisions are left out, which photons cannot be.

#include "device/ecal/showers.hpp"
#include "device/event/units.hpp"
#include "device/jets/jets.hpp"
#include "device/selection/kinematics.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct MakeJets : Algorithm {
  static constexpr const char* name = "make_jets";
  static constexpr const char* purpose = "Adds up the tracks and photons in cones around the hardest tracks";
  static constexpr uint32_t threads = 32;
  static constexpr uint32_t scratch_bytes = 4 << 10;

  Input<Particles> particles;
  OptionalInput<Photons> photons;
  Output<Jets> jets;

  Parameter<float> radius{"radius", 0.5F, "", "of a cone, in pseudorapidity and azimuth", 0, 3};
  Parameter<float> min_seed_pt{"min_seed_pt", 2 * GeV, "MeV", "of the track in the middle of a cone", 0};
  Parameter<float> max_ghost_probability{"max_ghost_probability", 0.5F, "", "of a jet's tracks", 0, 1};
  Parameter<uint32_t> max_jets{"max_jets", 4, "", "in an event; those with the hardest seeds are made", 1, most_jets};

  Counter left_out{"jets_left_out", "an event had seeds for more jets than are made"};

  /// The tracks, and then the photons.
  struct Constituent {
    float eta, phi;
    bool is_free;
  };

  struct Cone {
    Vector3 momentum;
    uint32_t constituents;

    BLAU_DEVICE Cone operator+(const Cone& other) const {
      return {momentum + other.momentum, constituents + other.constituents};
    }
  };

  BLAU_DEVICE bool is_good(const Particle& track) const { return track.ghost_probability <= max_ghost_probability; }

  BLAU_DEVICE bool is_in_cone(const Constituent& axis, const Constituent& other) const {
    const float turn = abs(other.phi - axis.phi);
    return square(other.eta - axis.eta) + square(min(turn, 2 * pi - turn)) <= square(*radius);
  }

  BLAU_DEVICE Vector3 momentum_of(const auto& group, uint32_t item) const {
    const auto tracks = particles.of(group);
    if (item < tracks.size()) return kinematics::momentum(tracks[item]);
    return kinematics::momentum(photons.of(group)[item - tracks.size()]);
  }

  /// The hardest track that can be a seed and is free, or a number past the tracks.
  BLAU_DEVICE uint32_t next_seed(auto& group, auto&& is_free) const {
    const auto tracks = particles.of(group);
    return static_cast<uint32_t>(group.best_of(tracks.size(), [&](uint32_t row) {
      const Particle track = tracks[row];
      const bool can_seed = track.pt >= min_seed_pt && is_free(row);
      return can_seed ? uint64_t{~ordered_bits(track.pt)} << 32 | row : ~uint64_t{0};
    }));
  }

  BLAU_DEVICE Jet take_cone(auto& tile, Span<Constituent> all, uint32_t seed) const {
    const auto tracks = particles.of(tile);
    const Constituent axis = all[seed];
    const uint32_t vertex = tracks[seed].primary_vertex;
    const Cone cone = tile.sum(all.size(), [&](uint32_t item) {
      if (!all[item].is_free || !is_in_cone(axis, all[item])) return Cone{};
      if (item < tracks.size() && tracks[item].primary_vertex != vertex) return Cone{};
      all[item].is_free = false;
      return Cone{momentum_of(tile, item), 1};
    });
    return {cone.momentum, cone.constituents, seed};
  }

  /// Fills `found`, and returns how many there are.
  BLAU_DEVICE uint32_t find_jets(auto& tile, Span<Constituent> all, Jet* found) const {
    const auto is_free = [&](uint32_t row) { return all[row].is_free; };
    for (uint32_t count = 0;; ++count) {
      const uint32_t seed = next_seed(tile, is_free);
      if (seed >= all.size()) return count;
      if (count == max_jets) {
        tile.once([&] { left_out.raise(tile); });
        return count;
      }
      const Jet jet = take_cone(tile, all, seed);
      tile.once([&] { found[count] = jet; });
    }
  }

  struct Found {
    Jet jets[most_jets];
    uint32_t count;
  };

  BLAU_DEVICE void run(auto& group) const {
    const auto tracks = particles.of(group);
    if (next_seed(group, [&](uint32_t row) { return is_good(tracks[row]); }) >= tracks.size()) return;
    Found& found = group.fixed_scratch(Type<Found>{});
    const auto layout = [&](Scratch& scratch) {
      return scratch.take<Constituent>(tracks.size() + photons.of(group).size());
    };
    group.with_scratch(layout, [&](const auto& all) {
      group.for_each(all.size(), [&](uint32_t item) {
        const Vector3 momentum = momentum_of(group, item);
        all[item] = {kinematics::pseudorapidity(momentum), kinematics::azimuth(momentum),
                     item >= tracks.size() || is_good(tracks[item])};
      });
      // Only a tile adds floating-point numbers in a fixed order.
      group.for_each(Tiles<threads>{}, 1, [&](auto& tile, uint32_t /*item*/) {
        const uint32_t count = find_jets(tile, all, found.jets);
        tile.once([&] { found.count = count; });
      });
      const auto rows = jets.claim(group, found.count);
      if (rows) group.for_each(rows.size(), [&](uint32_t row) { rows.set(row, found.jets[row]); });
    });
  }
};

}  // namespace blau
