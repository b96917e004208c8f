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
    const auto has_hits = [](const auto& search) { return (search.free.bits | search.window.is_narrowed) != 0; };
    const auto list = [&](uint32_t items_done, uint32_t items, const TaskQueue<Pair>& queue) {
      const auto look = [&](uint32_t item, Outer& outer) { outer = outer_hits(items_done + item, free_hits); };
      const auto pair_up = [&](uint32_t /*item*/, const Outer& outer) { list_pairs(outer, queue); };
      group.for_each_in_stages(Type<Outer>{}, items, InLanes{look}, OnlyIf{has_hits, pair_up});
    };
    through_queue(group, work_.pairs, can_skip_layer ? 2 * free_hits : free_hits, list, [&](uint32_t pairs) {
      const auto take_aim = [&](uint32_t slot, Aim& aimed) { aimed = aim(work_.pairs[slot]); };
      const auto finish = [&](uint32_t slot, const Aim& aimed) { complete(work_.pairs[slot], aimed); };
      group.for_each_in_stages(Type<Aim>{}, pairs, InLanes{take_aim}, OnlyIf{has_hits, finish});
    });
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

  /// The hits that may go with a middle one.
  struct Outer {
    uint32_t place;
    VeloLayer::Window window;
    VeloLayer::FreeHits free;
  };

  /// The items go through the free middle hits, and then through them again for the layer after a gap.
  BLAU_DEVICE Outer outer_hits(uint32_t item, uint32_t free_hits) const {
    const bool has_gap = item >= free_hits;
    const uint32_t place = has_gap ? item - free_hits : item;
    const VeloHit middle = hits_[work_.free_hits[place]];
    const VeloLayer layer = layers_[inner_ + (has_gap ? 3 : 2)];
    const VeloLayer::Window window = layer.around(middle.x, middle.y, sideways(middle, has_gap));
    return {place, window, layer.free_hits(window, used_)};
  }

  BLAU_DEVICE void list_pairs(const Outer& outer, const TaskQueue<Pair>& queue) const {
    layers_.note(outer.window);
    queue.add_each(outer.free.bits, [&](uint32_t bit) {
      return Pair{static_cast<uint16_t>(outer.place), static_cast<uint16_t>(outer.free.hit(bit))};
    });
  }

  BLAU_DEVICE bool is_too_steep(const VeloHit& middle, const VeloHit& outer) const {
    const float run_x = outer.x - middle.x;
    const float run_y = outer.y - middle.y;
    return fma(run_x, run_x, run_y * run_y) >= square(cuts_.max_slope * (outer.z - middle.z));
  }

  BLAU_DEVICE bool has_gap(Pair pair) const { return pair.outer >= layers_[inner_ + 2].end(); }

  /// Where a pair's third hit may be.
  struct Aim {
    TrackState line;
    float widest, reach;
    VeloLayer::Window window;
    VeloLayer::FreeHits free;
  };

  BLAU_DEVICE Aim aim(Pair pair) const {
    const VeloLayer layer = layers_[inner_];
    const VeloHit outer = hits_[pair.outer];
    const VeloHit middle = hits_[work_.free_hits[pair.place]];
    const TrackState line = line_through(outer, middle);

    // Most particles come from the beam, so a line that passes beside it is more likely an accident.
    const float offset = abs(fma(outer.x, middle.y, -outer.y * middle.x));
    const float widest_offset = (abs(outer.x) + abs(outer.y)) * sideways(middle, false);
    const float widest =
        tolerance_.at(layer, line) * widest_offset * fast_reciprocal(fma(cuts_.offset_penalty, offset, widest_offset));
    const float reach = has_gap(pair) ? widest * cuts_.gap_tolerance : widest;
    VeloLayer::Window window = layer.around(line, reach);
    if (is_too_steep(middle, outer) || tolerance_.meets_beam(layer, line)) window = {window.begin, window.begin, 0};
    return {line, widest, reach, window, layer.free_hits(window, used_)};
  }

  BLAU_DEVICE void complete(Pair pair, const Aim& aimed) const {
    layers_.note(aimed.window);
    float nearest = square(aimed.reach);
    uint32_t inner = no_hit;
    for_each_bit(aimed.free.bits, [&](uint32_t bit) {
      const uint32_t hit = aimed.free.hit(bit);
      const float squared_miss = squared_distance(aimed.line, hits_[hit]);
      inner = squared_miss < nearest ? hit : inner;
      nearest = min(nearest, squared_miss);
    });
    if (inner == no_hit) return;
    atomic_min(work_.best[pair.place],
               key_of(has_gap(pair), nearest * fast_reciprocal(square(aimed.widest)), pair.outer, inner));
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
