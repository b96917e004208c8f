#pragma once

// Where along the beam to look for primary vertices: the peaks in a histogram of the tracks' z.

#include <array>

#include "stream/group.hpp"

namespace blau {

/// Its contents are integers, so that the order in which threads add to them does not matter.
class BeamHistogram {
public:
  static constexpr float bin_width = 0.25F;

  BLAU_DEVICE BeamHistogram(Scratch& scratch, float min_z, float max_z)
      : quads_(scratch.take<Quad>(to_bin((max_z - min_z) * (1 / bin_width), 0xFFFF) / 4 + 2)),
        bins_(reinterpret_cast<uint32_t*>(quads_.data()), 4 * quads_.size()),
        peaks_(scratch.take<uint32_t>((bins_.size() + 31) / 32)),
        first_z_(min_z - bin_width) {}

  BLAU_DEVICE void clear(auto& group) const {
    group.fill(quads_, {});
    group.fill(peaks_, 0);
  }

  /// Adds a parabola that falls from `height` at `z` to nothing at `half_width` from it.
  BLAU_DEVICE void add(float z, float half_width, float height) const {
    const float centre = (z - first_z_) * (1 / bin_width);
    const float reach = half_width * (1 / bin_width);
    const float top = height * counts_per_unit;
    const float curvature = -top * fast_reciprocal(square(reach));
    const uint32_t end = to_bin(centre + reach + 1, bins_.size() + 1);
    uint32_t bin = to_bin(centre - reach + 1, bins_.size() + 1);
    float offset = static_cast<float>(bin) - centre;
    BLAU_NO_UNROLL
    for (; bin < end; ++bin) {
      atomic_add(bins_[bin], to_int(fma(curvature * offset, offset, top + 1)));
      offset += 1;
    }
  }

  /// Returns the number of peaks above `min_height`, and stores the z of as many as fit, in rising order.
  BLAU_DEVICE uint32_t find_peaks(auto& group, float min_height, Span<float> peak_z) const {
    const uint32_t least = to_int(min_height * counts_per_unit);
    // Nearly all bins are empty, and marking the few peaks is much quicker than appending from every bin.
    group.for_each(quads_.size(), [&](uint32_t quad) {
      const Quad heights = quads_[quad];
      const auto [a, b, c, d] = heights.bins;
      if (max(max(a, b), max(c, d)) <= least) return;
      const uint32_t before = quad == 0 ? ~0U : bins_[4 * quad - 1];
      const uint32_t after = quad + 1 == quads_.size() ? ~0U : bins_[4 * quad + 4];
      const auto peak = [&](uint32_t left, uint32_t height, uint32_t right) {
        return height > max(least, left) && height >= right ? 1U : 0U;
      };
      const uint32_t found = peak(before, a, b) | peak(a, b, c) << 1 | peak(b, c, d) << 2 | peak(c, d, after) << 3;
      if (found != 0) atomic_or(peaks_[quad / 8], found << 4 * (quad % 8));
    });
    return group.scan(
        peaks_.size(), [&](uint32_t word) { return count_ones(peaks_[word]); },
        [&](uint32_t word, uint32_t slot) {
          for (uint32_t left = peaks_[word]; left != 0 && slot < peak_z.size(); left &= left - 1) {
            peak_z[slot++] = top_of(word * 32 + lowest_bit(left));
          }
        });
  }

private:
  static constexpr float counts_per_unit = 4096;

  /// A GPU reads or writes four bins with one instruction.
  struct alignas(16) Quad {
    std::array<uint32_t, 4> bins;
  };

  /// The top of the parabola through a peak's bin and its neighbours.
  BLAU_DEVICE float top_of(uint32_t bin) const {
    const auto rise = static_cast<float>(bins_[bin] - bins_[bin - 1]);
    const auto fall = static_cast<float>(bins_[bin] - bins_[bin + 1]);
    return fma(fma(0.5F * (rise - fall), fast_reciprocal(rise + fall), static_cast<float>(bin)), bin_width, first_z_);
  }

  Span<Quad> quads_;
  /// The same memory.
  Span<uint32_t> bins_;
  Span<uint32_t> peaks_;
  float first_z_;
};

}  // namespace blau
