#pragma once

// Pairs of photons from the origin. Nearly all pairs are chance, so only two sorts are kept: light ones of two narrow
// clusters, as from a pi0 or an eta, and those of two hard photons, as from a beauty hadron. Hard ones are rare enough
// to need no cut on their shape, which would lose the third of photons that land near the edge of a cell.

#include "device/ecal/showers.hpp"
#include "device/event/pair_numbers.hpp"
#include "device/event/units.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct MakePhotonPairs : Algorithm {
  static constexpr const char* name = "make_photon_pairs";
  static constexpr const char* purpose = "Preselects pairs of photons, and finds their masses";
  static constexpr uint32_t threads = 32;
  static constexpr uint32_t scratch_bytes = 4 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 32;
  static constexpr bool is_idle_without_input = true;

  Input<Photons> photons;
  Output<PhotonPairs> photon_pairs;

  Parameter<float> min_e19{"min_e19", 0.6F, "", "the least share of a photon's energy in its seed, in a light pair",
                           0,         1};
  Parameter<float> max_light_mass{"max_light_mass", 700 * MeV, "MeV", "a pair is kept if it is lighter", 0};
  Parameter<float> min_hard_et{"min_hard_et", 2 * GeV, "MeV", "a pair is kept if both transverse energies reach it", 0};

  Counter left_out{"photons_not_paired", "an event had too many photons to pair, and this was among the softest"};

  struct alignas(16) Ray {
    Vector3 direction;
    float energy;
  };

  /// The sorts of pair that a photon can be in, as bits.
  enum Sort : uint8_t { light = 1, hard = 2 };

  struct Work {
    /// A photon's row, under leading bits that put the hardest first.
    Span<uint32_t> keys;
    Span<Ray> rays;
    Span<uint8_t> sorts;

    BLAU_DEVICE uint32_t row(uint32_t slot) const { return keys[slot] % max_ecal_clusters; }

    /// 2 E1 E2 (1 - cos(angle)), without the difference that would lose a small angle.
    BLAU_DEVICE float squared_mass(PairOfItems pair) const {
      const Ray one = rays[pair.earlier], other = rays[pair.later];
      const Vector3 chord = one.direction - other.direction;
      return one.energy * other.energy * dot(chord, chord);
    }

    BLAU_DEVICE PhotonPair combine(PairOfItems pair) const {
      const Ray one = rays[pair.earlier], other = rays[pair.later];
      const bool is_in_order = one.energy >= other.energy;
      return {row(is_in_order ? pair.earlier : pair.later), row(is_in_order ? pair.later : pair.earlier),
              sqrt(squared_mass(pair)), one.energy * one.direction + other.energy * other.direction};
    }
  };

  BLAU_DEVICE uint8_t sorts_of(const EcalCluster& photon) const {
    return (photon.e19 >= min_e19 ? light : 0) | (photon.et >= min_hard_et ? hard : 0);
  }

  /// Fills the work, and returns the number of photons in it.
  BLAU_DEVICE uint32_t choose(auto& group, const Rows<EcalCluster>& all, const Work& work) const {
    const uint32_t usable = group.append(
        all.size(), [&](uint32_t row) { return sorts_of(all[row]) != 0; },
        [&](uint32_t row, uint32_t slot) {
          work.keys[slot] = (~ordered_bits(all[row].et) & ~(max_ecal_clusters - 1)) | row;
        });
    if (usable > max_paired_photons) {
      group.sort(work.keys.part(0, usable));
      group.once([&] { left_out.raise(group, usable - max_paired_photons); });
    }
    const uint32_t chosen = min(usable, +max_paired_photons);
    group.for_each(chosen, [&](uint32_t slot) {
      const EcalCluster photon = all[work.row(slot)];
      work.rays[slot] = {photon.direction(), photon.energy};
      work.sorts[slot] = sorts_of(photon);
    });
    return chosen;
  }

  BLAU_DEVICE void pair_up(auto& group, uint32_t tried, const Work& work) const {
    const auto is_kept = [&](uint32_t number) {
      const PairOfItems pair = numbered_pair(number);
      const uint32_t sorts = work.sorts[pair.earlier] & work.sorts[pair.later];
      return (sorts & (work.squared_mass(pair) < square(*max_light_mass) ? light | hard : +hard)) != 0;
    };
    const auto pairs = photon_pairs.claim(group, group.count(tried, is_kept));
    if (!pairs) return;
    group.append(tried, is_kept,
                 [&](uint32_t number, uint32_t slot) { pairs.set(slot, work.combine(numbered_pair(number))); });
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto all = photons.of(group);
    if (all.size() < 2) return;
    const uint32_t room = min(all.size(), +max_paired_photons);
    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<uint32_t>(all.size()), scratch.take<Ray>(room), scratch.take<uint8_t>(room)};
    };
    group.with_scratch(layout, [&](const auto& work) { pair_up(group, pairs_among(choose(group, all, work)), work); });
  }
};

}  // namespace blau
