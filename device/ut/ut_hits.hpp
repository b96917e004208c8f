#pragma once

// UT hits, ordered so that a search can look them up: by layer, by band in y, and by bin in x0.

#include "device/event/units.hpp"
#include "device/ut/ut_geometry.hpp"
#include "stream/row_runs.hpp"

namespace blau {

/// The segment x(y) = x0 + dxdy y at z, where dxdy is UtGeometry::layer_dxdy. A search needs the first 16 bytes only.
struct alignas(16) UtHit {
  /// If the sector is turned within its layer, this is adjusted so that the middle of the segment is in its true place.
  float x0;
  float z;
  float y_middle;
  float half_height;

  uint32_t id;
  /// Of x, in mm^2, from the strips' pitch.
  float variance;
  uint32_t sector;
  uint32_t layer;
};

struct UtHits : Table<UtHit> {
  static constexpr TableInfo info{.name = "ut_hits", .typical_rows = 2500, .max_rows = 60000};
};

/// A band is a row of sensors, except that the outermost take all that lies beyond, where hits are few.
inline constexpr uint32_t ut_bands = 8;
inline constexpr float ut_band_height = 96.08F * mm;
inline constexpr uint32_t ut_bins_per_band = 64;
inline constexpr uint32_t ut_bins = UtGeometry::layer_count * ut_bands * ut_bins_per_band;

/// The first hit of each ut_bin, and then the number of hits. Empty without banks.
struct UtHitIndex : Table<uint16_t> {
  static constexpr TableInfo info{.name = "ut_hit_index", .typical_rows = ut_bins + 1, .max_rows = ut_bins + 1};
};

/// A hit is in the band of its y_middle.
BLAU_DEVICE uint32_t ut_band(float y) { return to_bin(fma(y, 1 / ut_band_height, 0.5F * ut_bands), ut_bands); }

/// Bins widen from 7 mm at the beam to 100 mm at the edge, as the hits thin out.
BLAU_DEVICE uint32_t ut_bin_in_band(float x0) {
  constexpr float half_width = 900 * mm;
  constexpr float knee = 300 * mm;
  constexpr float scale = 0.5F * ut_bins_per_band * (half_width + knee) / half_width;
  return to_bin(fma(x0 * scale, fast_reciprocal(abs(x0) + knee), 0.5F * ut_bins_per_band), ut_bins_per_band);
}

BLAU_DEVICE uint32_t ut_bin(uint32_t layer, uint32_t band, uint32_t bin_in_band) {
  return (layer * ut_bands + band) * ut_bins_per_band + bin_in_band;
}

/// The hits of a layer in the bins that a rectangle touches. They lie in one run of rows, or in two.
class UtWindow : public RowRuns {
public:
  UtWindow() = default;

  /// `reach` is the distance in y to either side. At most half a band counts.
  BLAU_DEVICE UtWindow(const Rows<uint16_t>& index, uint32_t layer, float x0, float half_width, float y, float reach) {
    reach = min(reach, 0.499F * ut_band_height);
    const uint32_t left = ut_bin_in_band(x0 - half_width);
    const uint32_t right = max(left, ut_bin_in_band(x0 + half_width)) + 1;
    const uint32_t lower = ut_bin(layer, ut_band(y - reach), 0);
    const uint32_t upper = ut_bin(layer, ut_band(y + reach), 0);
    const uint32_t lower_begin = index[lower + left], lower_end = index[lower + right];
    const uint32_t upper_begin = index[upper + left], upper_end = index[upper + right];
    RowRuns::operator=(
        {lower_begin, lower_end - lower_begin, upper_begin, upper == lower ? 0 : upper_end - upper_begin});
  }
};

}  // namespace blau
