#pragma once

// Seeds of VELO tracks: for each free hit of a middle layer, the straightest triplet of free hits around it.

#include "device/velo/velo_candidates.hpp"
#include "stream/tasks.hpp"

namespace blau {

/// FindVeloTracks' parameters explain the members.
struct VeloSeedCuts {
  float azimuth, gap_azimuth, offset, offset_penalty, max_slope, gap_tolerance;
};

class VeloSeeder {
public:
  /// A middle hit, by its place in the list of free ones, and an outer hit that may go with it.
  struct alignas(4) Pair {
    uint16_t place, outer;
  };

  struct Work {
    Span<uint16_t> free_hits;
    /// For each of those, the key of its best triplet.
    Span<uint64_t> best;
    Span<Pair> pairs;

    BLAU_DEVICE Work(Scratch& scratch, uint32_t fullest_layer)
        : free_hits(scratch.take<uint16_t>(fullest_layer)),
          best(scratch.take<uint64_t>(fullest_layer)),
          pairs(scratch.take<Pair>(max(6 * fullest_layer, 512U))) {}
  };

  /// The seeds will have their innermost hit in layer `inner`.
  BLAU_DEVICE VeloSeeder(const VeloLayers& layers, uint32_t inner, const Rows<VeloHit>& hits, const Flags& used,
                         const Work& work, const VeloTolerance& tolerance, const VeloSeedCuts& cuts)
      : layers_(layers), inner_(inner), hits_(hits), used_(used), work_(work), tolerance_(tolerance), cuts_(cuts) {}

  /// Calls store(number, seed) for each seed, and returns how many there are.
  BLAU_DEVICE uint32_t find(auto& group, auto&& store) const {
    const VeloLayer middle = layers_[inner_ + 1];
    const uint32_t free_hits = group.append(
        middle.size(), [&](uint32_t hit) { return !used_[middle.begin() + hit]; },
        [&](uint32_t hit, uint32_t place) {
          work_.free_hits[place] = middle.begin() + hit;
          work_.best[place] = no_triplet;
        });
    const bool can_skip_layer = inner_ + 3 < velo_layers && cuts_.gap_tolerance > 0;
    for_each_task(
        group, work_.pairs, can_skip_layer ? 2 * free_hits : free_hits,
        [&](uint32_t item, const TaskQueue<Pair>& queue) {
          list_pairs(item < free_hits ? item : item - free_hits, item >= free_hits, queue);
        },
        [&](Pair pair) { complete(pair); });
    return group.append(
        free_hits, [&](uint32_t place) { return work_.best[place] != no_triplet; },
        [&](uint32_t place, uint32_t number) { store(number, seed_at(place)); });
  }

private:
  static constexpr uint64_t no_triplet = ~uint64_t{0};

  /// The lowest key is the best: a triplet without a gap, and then the straightest.
  BLAU_DEVICE static uint64_t key_of(bool has_gap, float roughness, uint32_t outer, uint32_t inner) {
    return uint64_t{bit_cast<uint32_t>(has_gap ? -roughness : roughness)} << 32 | outer << 16 | inner;
  }

  BLAU_DEVICE VeloCandidate seed_at(uint32_t place) const {
    const uint64_t key = work_.best[place];
    const auto outer = static_cast<uint16_t>(key >> 16);
    const auto inner = static_cast<uint16_t>(key);
    return {{outer, work_.free_hits[place], inner}, inner, 3, abs(bit_cast<float>(static_cast<uint32_t>(key >> 32)))};
  }

  /// How far around the beam the outer hit may lie from the middle one, in mm.
  BLAU_DEVICE float sideways(const VeloHit& middle, bool has_gap) const {
    return fma(has_gap ? cuts_.gap_azimuth : cuts_.azimuth, abs(middle.x) + abs(middle.y), cuts_.offset);
  }

  BLAU_DEVICE void list_pairs(uint32_t place, bool has_gap, const TaskQueue<Pair>& queue) const {
    const VeloHit middle = hits_[work_.free_hits[place]];
    const VeloLayer layer = layers_[inner_ + (has_gap ? 3 : 2)];
    const auto outer = layer.free_hits(layer.around(middle.x, middle.y, sideways(middle, has_gap)), used_);
    queue.add_each(outer.bits, [&](uint32_t bit) {
      return Pair{static_cast<uint16_t>(place), static_cast<uint16_t>(outer.hit(bit))};
    });
  }

  BLAU_DEVICE bool is_too_steep(const VeloHit& middle, const VeloHit& outer) const {
    const float run_x = outer.x - middle.x;
    const float run_y = outer.y - middle.y;
    return fma(run_x, run_x, run_y * run_y) >= square(cuts_.max_slope * (outer.z - middle.z));
  }

  BLAU_DEVICE void complete(Pair pair) const {
    const VeloLayer layer = layers_[inner_];
    const VeloHit outer = hits_[pair.outer];
    const VeloHit middle = hits_[work_.free_hits[pair.place]];
    const TrackState line = line_through(outer, middle);
    if (is_too_steep(middle, outer) || tolerance_.meets_beam(layer, line)) return;

    // Most particles come from the beam, so a line that passes beside it is more likely an accident.
    const bool has_gap = pair.outer >= layers_[inner_ + 2].end();
    const float offset = abs(fma(outer.x, middle.y, -outer.y * middle.x));
    const float widest_offset = (abs(outer.x) + abs(outer.y)) * sideways(middle, false);
    const float widest =
        tolerance_.at(layer, line) * widest_offset * fast_reciprocal(fma(cuts_.offset_penalty, offset, widest_offset));
    const float reach = has_gap ? widest * cuts_.gap_tolerance : widest;

    float nearest = square(reach);
    uint32_t inner = no_hit;
    const auto free = layer.free_hits(layer.around(line, reach), used_);
    for_each_bit(free.bits, [&](uint32_t bit) {
      const uint32_t hit = free.hit(bit);
      const float squared_miss = squared_distance(line, hits_[hit]);
      inner = squared_miss < nearest ? hit : inner;
      nearest = min(nearest, squared_miss);
    });
    if (inner == no_hit) return;
    atomic_min(work_.best[pair.place], key_of(has_gap, nearest * fast_reciprocal(square(widest)), pair.outer, inner));
  }

  VeloLayers layers_;
  uint32_t inner_;
  Rows<VeloHit> hits_;
  Flags used_;
  Work work_;
  VeloTolerance tolerance_;
  VeloSeedCuts cuts_;
};

}  // namespace blau
