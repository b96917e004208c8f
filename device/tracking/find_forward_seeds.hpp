#pragma once

// The second step of the forward tracking: a Hough transform that tries 32 paths with each instruction.
//
// The paths of a VELO track fan out from the magnet, so they move faster in the later layers than in the earlier ones.
// Each layer's hits become a bitmap, at a scale that undoes this. Neighbouring paths then meet neighbouring bits in
// every layer, for any track. A thread takes a stretch of paths, works out the middle one, and cuts the stretch out of
// each of the twelve bitmaps. It counts the layers without a hit for all its paths at once, station by station. The
// outer stations may be off a path as a whole, by what scattering allows. A seed is a path that misses at most two
// layers, or three if chance is unlikely to make such a one. The work does not grow with the number of hits.

#include "device/scifi/scifi_hits.hpp"
#include "device/tracking/forward_search.hpp"
#include "device/tracking/path_bits.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct FindForwardSeeds : Algorithm {
  static constexpr const char* name = "find_forward_seeds";
  static constexpr const char* purpose = "Finds the paths of VELO tracks that pass SciFi hits in most layers";
  static constexpr uint32_t threads = 256;
  static constexpr uint32_t scratch_bytes = 36 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 4;

  Input<SciFiHits> hits;
  Input<ForwardSearches> searches;
  Condition<ForwardModel> model;
  Output<ForwardSeeds> seeds;

  Parameter<float> tolerance{"tolerance", 2.5F, "", "how far a hit may be from a path, in standard deviations", 0, 100};
  Parameter<float> min_pt_with_nine_hits{"min_pt_with_nine_hits",
                                         400 * MeV,
                                         "MeV",
                                         "the pT from which a track with UT hits may miss three layers",
                                         0,
                                         1e6F};
  Counter crowded{"forward_search_crowded", "a VELO track had more seeds in the SciFi than are fitted"};

  /// Of one VELO track. The right seed is the first in 97% of the searches that have it.
  static constexpr uint32_t max_seeds = 3;
  /// Between neighbouring paths.
  static constexpr float shift_step = 1 * mm;
  /// A hit marks the paths that are this many steps from it, or fewer. Above a half, no track falls between two paths.
  static constexpr float hit_reach = 0.65F;
  /// The most paths by which a stereo hit is widened on each side, and an outer station.
  static constexpr uint32_t max_stereo_reach = 2, max_station_reach = 4;
  static constexpr uint32_t paths_per_stretch = PathBits::size - 2 * (max_stereo_reach + max_station_reach);
  static constexpr uint32_t max_stretches = 64;
  static constexpr uint32_t words_per_zone = 228;
  static constexpr uint32_t bits_per_zone = 32 * words_per_zone;

  struct Work {
    Span<uint32_t> bitmaps;
    /// For each search, the Ranks of its best seeds in order. There is one more than max_seeds, to show any excess.
    Span<uint32_t> best;
    Span<uint32_t> first_stretch;
    Span<uint16_t> search_of_stretch;
  };

  /// Seeds that miss fewer layers come first, and then those nearer to the middle of the search.
  struct Rank {
    static constexpr uint32_t none = ~0U;
    uint32_t bits;

    BLAU_DEVICE static Rank of(uint32_t misses, int32_t path) {
      return {misses << 16 | static_cast<uint32_t>(2 * path ^ path >> 31)};
    }
    BLAU_DEVICE uint32_t misses() const { return bits >> 16; }
    BLAU_DEVICE int32_t path() const { return static_cast<int32_t>(bit_field(bits, 1, 15) ^ -(bits & 1)); }
  };

  BLAU_DEVICE static uint32_t stretches_of(const ForwardSearch& search) {
    return 1 + to_bin(search.shift_range * (2 / (shift_step * paths_per_stretch)), max_stretches);
  }

  /// Paths are counted from the middle of the search.
  BLAU_DEVICE static float shift_of(const ForwardSearch& search, int32_t path) {
    return fma(static_cast<float>(path), shift_step, search.middle_shift);
  }

  /// The place of x in a layer's bitmap, moved by `offset` bits. PathBits can be cut from there.
  BLAU_DEVICE static uint32_t bit_of(const ForwardLayer& layer, float x0, float offset) {
    const float place = fma(x0 * (1 / shift_step), layer.shift_per_x, bits_per_zone / 2.F + offset);
    return to_bin(place, bits_per_zone - PathBits::size);
  }

  BLAU_DEVICE void draw_hits(auto& group, const Work& work) const {
    const auto rows = hits.of(group);
    group.fill(work.bitmaps, 0);
    struct alignas(8) Mark {
      uint32_t first_bit, bits;
    };
    const auto locate = [&](uint32_t index) {
      const SciFiHit hit = rows[index];
      const ForwardLayer& layer = model->layers[hit.zone() / 2];
      const uint32_t first = bit_of(layer, hit.x0, -hit_reach), last = bit_of(layer, hit.x0, hit_reach);
      return Mark{hit.zone() * bits_per_zone + first, (2U << (last - first)) - 1};
    };
    group.for_each_loaded(rows.size(), locate, [&](uint32_t /*index*/, const Mark& mark) {
      const uint32_t word = mark.first_bit / 32, shift = mark.first_bit % 32;
      const uint32_t beyond = mark.bits >> 1 >> (31 - shift);
      atomic_or(work.bitmaps[word], mark.bits << shift);
      if (beyond != 0) atomic_or(work.bitmaps[word + 1], beyond);
    });
  }

  BLAU_DEVICE static void merge_halves(auto& group, const Work& work) {
    group.for_each(SciFiGeometry::layer_count * words_per_zone, [&](uint32_t item) {
      const uint32_t word = item + item / words_per_zone * words_per_zone;
      work.bitmaps[word] |= work.bitmaps[word + words_per_zone];
    });
  }

  /// By how many paths to widen a station's stereo hits, its last x hits, and an outer station as a whole.
  struct Reaches {
    uint32_t stereo, last_x, station;

    /// The first layer of a station pins it.
    BLAU_DEVICE uint32_t of(uint32_t layer) const {
      if (ForwardModel::is_stereo(layer)) return stereo;
      return layer % 4 == 0 ? 0 : last_x;
    }
  };

  BLAU_DEVICE Reaches reaches_of(const ForwardSearch& search, float shift) const {
    const MagnetCrossing& crossing = model->crossings[search.has_ut() ? 1 : 0];
    const float q_over_p = search.q_over_p(shift);
    const auto reach = [&](const Spread& spread, float lever, uint32_t most) {
      const float wanted = spread.at(q_over_p) * square(lever * tolerance * (1 / shift_step));
      uint32_t paths = 0;
      BLAU_UNROLL
      for (uint32_t step = 0; step < most; ++step) paths += wanted > square(static_cast<float>(step) + 0.5F) ? 1 : 0;
      return paths;
    };
    const ForwardLayer layer = model->layers[1];
    const float station_depth = model->layers[3].dz - model->layers[0].dz;
    return {reach(crossing.y, layer.dxdy, max_stereo_reach), reach(crossing.tx, station_depth, 1),
            reach(crossing.tx, layer.dz, max_station_reach)};
  }

  /// The first bit is that of the path `before` paths before the given one.
  BLAU_DEVICE PathMisses try_station(const Work& work, const ForwardSearch& search, const SciFiPath& path,
                                     uint32_t station, uint32_t before, const Reaches& reaches) const {
    std::array<PathBits, 4> has_hit{};
    BLAU_UNROLL
    for (uint32_t place = 0; place < has_hit.size(); ++place) {
      const uint32_t layer = 4 * station + place;
      const bool is_stereo = ForwardModel::is_stereo(layer);
      const ForwardLayer plane = model->layers[layer];
      const float x0 = is_stereo ? path.stereo_at(plane) : path.x_at(plane.dz);
      const uint32_t bit = bit_of(plane, x0, -static_cast<float>(before + reaches.of(layer)));
      const PathBits bits = PathBits::cut_from(work.bitmaps, (2 * layer + search.first_half) * words_per_zone, bit);
      has_hit[place] = bits.widened(reaches.of(layer));
    }
    return PathMisses::of(has_hit);
  }

  BLAU_DEVICE PathMisses try_stretch(const Work& work, const ForwardSearch& search, int32_t first_path) const {
    constexpr uint32_t half = paths_per_stretch / 2;
    const float shift = shift_of(search, first_path + int32_t{half});
    const SciFiPath middle = search.path(shift, model->dzdy);
    const Reaches reaches = reaches_of(search, shift);
    const auto outer = [&](uint32_t station) {
      // A first step of one leaves no gaps in the second.
      const uint32_t first_step = min(reaches.station, 1U);
      return try_station(work, search, middle, station, half + reaches.station, reaches)
          .widened(first_step)
          .widened(reaches.station - first_step);
    };
    PathMisses misses = outer(0) + try_station(work, search, middle, 1, half, reaches) + outer(2);
    const float squared_slope = fma(search.line.tx, search.line.tx, square(search.line.ty));
    if (!search.has_ut() || squared_slope < square(min_pt_with_nine_hits * search.q_over_p(shift))) misses.three = {};
    return misses;
  }

  /// Each place keeps the lower rank and passes the other on, which ends the same in any order. Do not leave the loop
  /// early: nvcc takes one that ends on an atomic's result for a lock, and lets the warp's threads drift apart for
  /// good.
  BLAU_DEVICE static void offer(Span<uint32_t> best, uint32_t rank) {
    BLAU_UNROLL
    for (uint32_t place = 0; place <= max_seeds; ++place) rank = max(rank, atomic_min(best[place], rank));
  }

  /// The paths that are seeds, and which of them miss an odd number of layers, and two or more.
  struct Peaks {
    PathBits paths, odd, many;
  };

  BLAU_DEVICE static Peaks peaks_of(const PathMisses& misses) {
    Peaks peaks{misses.peaks(), (misses.one & ~misses.none) | ~misses.two, ~misses.one};
    peaks.paths.words.back() &= (1U << paths_per_stretch % 32) - 1;
    return peaks;
  }

  BLAU_DEVICE static void offer_peaks(Span<uint32_t> best, const Peaks& peaks, int32_t first_path) {
    BLAU_UNROLL
    for (uint32_t word = 0; word < PathBits::word_count; ++word) {
      BLAU_NO_UNROLL
      for (uint32_t left = peaks.paths.words[word]; left != 0; left &= left - 1) {
        const uint32_t bit = lowest_bit(left);
        const auto is_in = [&](const PathBits& paths) { return bit_field(paths.words[word], bit, 1); };
        const uint32_t count = is_in(peaks.odd) + 2 * is_in(peaks.many);
        offer(best, Rank::of(count, first_path + static_cast<int32_t>(32 * word + bit)).bits);
      }
    }
  }

  BLAU_DEVICE static Span<uint32_t> best_of(const Work& work, uint32_t search) {
    return work.best.part(search * (max_seeds + 1), max_seeds + 1);
  }

  BLAU_DEVICE void search_stretches(auto& group, const Work& work, const Rows<ForwardSearch>& planned, uint32_t begin,
                                    uint32_t end) const {
    struct Stretch {
      uint32_t search;
      int32_t first_path;
      Peaks peaks;
    };
    const auto try_paths = [&](uint32_t item, Stretch& stretch) {
      stretch.search = work.search_of_stretch[begin + item];
      const ForwardSearch search = planned[stretch.search];
      const uint32_t within = begin + item - work.first_stretch[stretch.search];
      stretch.first_path = static_cast<int32_t>(2 * within - stretches_of(search)) * int32_t{paths_per_stretch / 2};
      stretch.peaks = peaks_of(try_stretch(work, search, stretch.first_path));
    };
    const auto keep_best = [&](uint32_t /*item*/, const Stretch& stretch) {
      offer_peaks(best_of(work, stretch.search), stretch.peaks, stretch.first_path);
    };
    group.for_each_in_stages(Type<Stretch>{}, end - begin, InLanes{try_paths}, keep_best);
  }

  /// A seed that misses two layers more than its search's best is hardly ever the right one. Nor is one that misses
  /// three, if there is any better.
  BLAU_DEVICE static uint32_t count_worthy(Span<uint32_t> best) {
    if (best[0] == Rank::none) return 0;
    const uint32_t most_misses = Rank{best[0]}.misses() == 2 ? 2 : Rank{best[0]}.misses() + 1;
    uint32_t count = 1;
    while (count < best.size() && Rank{best[count]}.misses() <= most_misses) ++count;
    return count;
  }

  BLAU_DEVICE void store_seeds(auto& group, const Work& work, const Rows<ForwardSearch>& planned) const {
    const auto worthy = [&](uint32_t search) { return count_worthy(best_of(work, search)); };
    const auto kept = [&](uint32_t search) { return min(worthy(search), max_seeds); };
    const auto rows = seeds.claim(group, group.sum(planned.size(), kept));
    if (!rows) return;
    group.scan(planned.size(), kept, [&](uint32_t search, uint32_t first_row) {
      const uint32_t count = worthy(search);
      if (count > max_seeds) crowded.raise(group);
      BLAU_NO_UNROLL
      for (uint32_t place = 0; place < min(count, max_seeds); ++place) {
        rows.set(first_row + place, {search, shift_of(planned[search], Rank{best_of(work, search)[place]}.path())});
      }
    });
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto planned = searches.of(group);
    if (planned.size() == 0 || hits.of(group).size() == 0) return;
    const auto stretches_in = [&](uint32_t search) { return stretches_of(planned[search]); };
    const uint32_t stretches = group.sum(planned.size(), stretches_in);
    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<uint32_t>(SciFiGeometry::zone_count * words_per_zone),
                  scratch.take<uint32_t>(planned.size() * (max_seeds + 1)), scratch.take<uint32_t>(planned.size()),
                  scratch.take<uint16_t>(stretches)};
    };
    group.with_scratch(layout, [&](const auto& work) {
      draw_hits(group, work);
      group.fill(work.best, Rank::none);
      group.scan(planned.size(), stretches_in, [&](uint32_t search, uint32_t first) {
        work.first_stretch[search] = first;
        const uint32_t end = first + stretches_in(search);
        BLAU_NO_UNROLL
        for (uint32_t stretch = first; stretch < end; ++stretch) work.search_of_stretch[stretch] = search;
      });
      // The searches that look in both halves come last, and find all hits in the lower half's bitmaps.
      const uint32_t in_one_half = group.sum(planned.size(), [&](uint32_t search) {
        return planned[search].first_half == planned[search].last_half ? stretches_in(search) : 0;
      });
      BLAU_NO_UNROLL
      for (uint32_t first = 0; first < stretches;) {
        if (first == in_one_half) merge_halves(group, work);
        const uint32_t end = first < in_one_half ? in_one_half : stretches;
        search_stretches(group, work, planned, first, end);
        first = end;
      }
      store_seeds(group, work, planned);
    });
  }
};

}  // namespace blau
