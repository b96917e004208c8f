#pragma once

// The second step of the forward tracking: a Hough transform that tries 24 paths with each instruction.
//
// The paths of a VELO track fan out from the magnet, so they move faster in the later layers than in the earlier ones.
// Each layer's hits become a bitmap, at a scale that undoes this. Neighbouring paths then meet neighbouring bits in
// every layer, for any track. A thread takes a stretch of 24 paths, works out the middle one, and cuts the stretch out
// of each of the twelve bitmaps. It widens the hits by what scattering allows, and counts the layers without one for
// all its paths at once. A seed is a path that runs through a hit of the middle station and misses few layers. The work
// does not grow with the number of hits.

#include "device/scifi/scifi_hits.hpp"
#include "device/tracking/forward_search.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct FindForwardSeeds : Algorithm {
  static constexpr const char* name = "find_forward_seeds";
  static constexpr const char* purpose = "Finds the paths of VELO tracks that pass SciFi hits in most layers";
  static constexpr uint32_t threads = 256;
  static constexpr uint32_t scratch_bytes = 42 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 4;

  Input<SciFiHits> hits;
  Input<ForwardSearches> searches;
  Condition<ForwardModel> model;
  Output<ForwardSeeds> seeds;

  Parameter<uint32_t> max_missing{"max_missing", 3, "", "the most layers in which a seed may lack a hit", 0, 3};
  Parameter<float> tolerance{"tolerance", 2.5F, "", "how far a hit may be from a path, in standard deviations", 0, 100};
  Counter crowded{"forward_seeds_dropped", "a VELO track had more seeds in the SciFi than are fitted"};

  static constexpr uint32_t seeds_per_search = 6;
  /// Between neighbouring paths.
  static constexpr float shift_step = 1 * mm;
  /// The most bits by which a hit is widened on each side. A stretch and its two margins fill a word.
  static constexpr uint32_t max_reach = 4;
  static constexpr uint32_t paths_per_stretch = 32 - 2 * max_reach;
  /// Searches are rounded up to whole runs of stretches, so that a short list can say whose a stretch is.
  static constexpr uint32_t stretches_per_run = 8;
  static constexpr uint32_t max_runs = 30;
  static constexpr uint32_t words_per_zone = 224;
  static constexpr uint32_t bits_per_zone = 32 * words_per_zone;
  static constexpr uint32_t no_seed = ~0U;

  struct Work {
    Span<uint32_t> bitmaps;
    /// For each search, its best seeds in order: the missing layers, and in the low half the path.
    Span<uint32_t> best;
    Span<uint32_t> first_run;
    Span<uint16_t> search_of_run;
  };

  /// For each path of a stretch, a bit that says whether it misses more than 0, 1, 2 and 3 layers.
  struct Misses {
    std::array<uint32_t, 4> more_than{};

    BLAU_DEVICE void add_layer(uint32_t has_hit) {
      BLAU_UNROLL
      for (uint32_t count = more_than.size() - 1; count > 0; --count)
        more_than[count] |= more_than[count - 1] & ~has_hit;
      more_than[0] |= ~has_hit;
    }

    BLAU_DEVICE uint32_t of(uint32_t path) const {
      uint32_t count = 0;
      BLAU_UNROLL
      for (const uint32_t paths : more_than) count += bit_field(paths, path, 1);
      return count;
    }
  };

  /// The place of x in a layer's bitmap, moved down by `before` bits. A whole word can be read from there.
  BLAU_DEVICE uint32_t bit_of(uint32_t layer, float x0, float before) const {
    const float place = fma(x0, model->layers[layer].shift_per_x * (1 / shift_step), bits_per_zone / 2.F - before);
    return to_bin(place, bits_per_zone - 32);
  }

  BLAU_DEVICE static uint32_t word_from(const Work& work, uint32_t zone, uint32_t bit) {
    const uint32_t word = zone * words_per_zone + bit / 32;
    return static_cast<uint32_t>((uint64_t{work.bitmaps[word + 1]} << 32 | work.bitmaps[word]) >> bit % 32);
  }

  /// Bit i is set if one of the bits i to i + 2 reach was.
  BLAU_DEVICE static uint32_t widened(uint32_t bits, uint32_t reach) {
    const uint32_t by_one = bits | bits >> 1 | bits >> 2;
    return by_one | by_one >> (reach - 1) | by_one >> 2 * (reach - 1);
  }

  BLAU_DEVICE static uint32_t runs_of(const ForwardSearch& search) {
    constexpr float run_width = shift_step * paths_per_stretch * stretches_per_run;
    return 1 + to_bin((search.last_shift - search.first_shift) * (1 / run_width), max_runs);
  }

  BLAU_DEVICE static float shift_of(const ForwardSearch& search, uint32_t path) {
    return fma(static_cast<float>(path), shift_step, search.first_shift);
  }

  /// By how many bits to widen the hits of each kind of layer. The seed's own hit pins the path in the middle station.
  struct Reaches {
    uint32_t middle_x, middle_stereo, outer_x, outer_stereo;

    BLAU_DEVICE uint32_t of(uint32_t layer) const {
      if (layer / 4 == 1) return ForwardModel::is_stereo(layer) ? middle_stereo : middle_x;
      return ForwardModel::is_stereo(layer) ? outer_stereo : outer_x;
    }
  };

  BLAU_DEVICE Reaches reaches_of(const ForwardSearch& search, float shift) const {
    const MagnetCrossing& crossing = model->crossings[search.has_ut() ? 1 : 0];
    const float q_over_p = search.q_over_p(shift);
    const float from_slope = crossing.tx.at(q_over_p) * square(model->layers[1].dz);
    const float from_y = crossing.y.at(q_over_p) * square(model->layers[1].dxdy);
    const auto reach = [&](float variance) {
      const float wanted = variance * square(tolerance * (1 / shift_step));
      return 1U + (wanted > 1 ? 1 : 0) + (wanted > 4 ? 1 : 0) + (wanted > 9 ? 1 : 0);
    };
    return {1, reach(from_y), reach(from_slope), reach(from_slope + from_y)};
  }

  /// Each place keeps the smaller key and passes the other on, which ends the same in any order.
  BLAU_DEVICE void offer(auto& group, const Work& work, uint32_t search, uint32_t key) const {
    BLAU_NO_UNROLL
    for (uint32_t place = 0; place < seeds_per_search && key != no_seed; ++place) {
      key = max(key, atomic_min(work.best[search * seeds_per_search + place], key));
    }
    if (key != no_seed) crowded.raise(group);
  }

  BLAU_DEVICE void try_stretch(auto& group, const Work& work, const ForwardSearch& search, uint32_t search_index,
                               uint32_t first_path) const {
    const float shift = shift_of(search, first_path + paths_per_stretch / 2);
    const SciFiPath middle = search.path(shift, model->dzdy);
    const Reaches reaches = reaches_of(search, shift);
    Misses misses;
    uint32_t through_hit = 0, near_first_hit = 0;
    BLAU_UNROLL
    for (uint32_t layer = 0; layer < SciFiGeometry::layer_count; ++layer) {
      const ForwardLayer& plane = model->layers[layer];
      float x0 = middle.x_at(plane.dz);
      if (ForwardModel::is_stereo(layer)) x0 = fma(-plane.dxdy, middle.y_at(plane.dz), x0);
      const uint32_t bit = bit_of(layer, x0, 16);
      uint32_t bits = word_from(work, 2 * layer + search.first_half, bit);
      if (search.last_half != search.first_half) bits |= word_from(work, 2 * layer + 1, bit);
      const uint32_t reach = reaches.of(layer);
      const uint32_t near_hit = widened(bits >> (max_reach - reach), reach);
      misses.add_layer(near_hit);
      // The second x layer of the middle station only starts the seeds that the first has not.
      if (layer == 4 || layer == 7) through_hit |= bits >> max_reach & ~near_first_hit;
      if (layer == 4) near_first_hit = near_hit;
    }

    uint32_t found = through_hit & ~misses.more_than.back() & ((1U << paths_per_stretch) - 1);
    BLAU_NO_UNROLL
    for (; found != 0; found &= found - 1) {
      const uint32_t path = lowest_bit(found);
      if (misses.of(path) <= max_missing) offer(group, work, search_index, misses.of(path) << 16 | (first_path + path));
    }
  }

  BLAU_DEVICE void draw_hits(auto& group, const Work& work) const {
    const auto rows = hits.of(group);
    group.fill(work.bitmaps, 0);
    group.for_each(rows.size(), [&](uint32_t index) {
      const SciFiHit hit = rows[index];
      const uint32_t zone = hit.zone();
      const uint32_t bit = bit_of(zone / 2, hit.x0, 0);
      atomic_or(work.bitmaps[zone * words_per_zone + bit / 32], 1U << bit % 32);
    });
  }

  BLAU_DEVICE void store_seeds(auto& group, const Work& work, const Rows<ForwardSearch>& planned) const {
    // A seed that misses two layers more than its search's best is hardly ever the right one.
    const auto is_kept = [&](uint32_t slot) {
      const uint32_t key = work.best[slot];
      return key != no_seed && key >> 16 <= (work.best[slot - slot % seeds_per_search] >> 16) + 1;
    };
    const auto rows = seeds.claim(group, group.count(work.best.size(), is_kept));
    if (!rows) return;
    group.append(work.best.size(), is_kept, [&](uint32_t slot, uint32_t row) {
      const uint32_t search = slot / seeds_per_search;
      rows.set(row, {search, shift_of(planned[search], work.best[slot] & 0xFFFF)});
    });
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto planned = searches.of(group);
    if (planned.size() == 0 || hits.of(group).size() == 0) return;
    const auto runs_in = [&](uint32_t search) { return runs_of(planned[search]); };
    const uint32_t runs = group.sum(planned.size(), runs_in);
    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<uint32_t>(SciFiGeometry::zone_count * words_per_zone),
                  scratch.take<uint32_t>(planned.size() * seeds_per_search), scratch.take<uint32_t>(planned.size()),
                  scratch.take<uint16_t>(runs)};
    };
    group.with_scratch(layout, [&](const auto& work) {
      draw_hits(group, work);
      group.fill(work.best, no_seed);
      group.scan(planned.size(), runs_in, [&](uint32_t search, uint32_t first_run) {
        work.first_run[search] = first_run;
        const uint32_t end = first_run + runs_in(search);
        BLAU_NO_UNROLL
        for (uint32_t run = first_run; run < end; ++run) work.search_of_run[run] = search;
      });
      group.for_each(runs * stretches_per_run, [&](uint32_t stretch) {
        const uint32_t search = work.search_of_run[stretch / stretches_per_run];
        const uint32_t first_path = (stretch - work.first_run[search] * stretches_per_run) * paths_per_stretch;
        try_stretch(group, work, planned[search], search, first_path);
      });
      store_seeds(group, work, planned);
    });
  }
};

}  // namespace blau
