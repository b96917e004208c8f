#pragma once

#include "device/event/tracks.hpp"
#include "device/velo/velo_hits.hpp"
#include "stream/flags.hpp"

namespace blau {

/// The line from one hit through another, which must differ in z. It is stated at the second.
BLAU_DEVICE TrackState line_through(const VeloHit& from, const VeloHit& to) {
  const float inverse_dz = fast_reciprocal(to.z - from.z);
  return {to.x, to.y, to.z, (to.x - from.x) * inverse_dz, (to.y - from.y) * inverse_dz};
}

BLAU_DEVICE float squared_distance(const TrackState& line, const VeloHit& hit) {
  const float dx = hit.x - line.x_at(hit.z);
  const float dy = hit.y - line.y_at(hit.z);
  return fma(dx, dx, dy * dy);
}

/// One layer's hits, to be looked up by azimuth.
class VeloLayer {
public:
  /// How far a sensor lies from the layer's z at most, in mm.
  static constexpr float half_depth = 7;

  /// A run of hits that may wrap around from the layer's last to its first.
  struct Window {
    uint32_t begin, end;
    /// 1 if it would have had more than `max_hits`.
    uint32_t is_narrowed;
  };

  /// What the searches ask of a layer again and again.
  struct alignas(16) Outline {
    uint32_t begin, end;
    float z;
    /// The largest slope of a particle from a collision, for each mm of its radius in this layer.
    float slope_per_radius;
  };

  /// A window is narrowed to `max_hits`, of at most 32.
  BLAU_DEVICE VeloLayer(Span<const uint16_t> first_of_bin, const Outline& outline, uint32_t max_hits)
      : first_(first_of_bin), outline_(outline), max_hits_(max_hits) {}

  BLAU_DEVICE uint32_t begin() const { return outline_.begin; }
  BLAU_DEVICE uint32_t end() const { return outline_.end; }
  BLAU_DEVICE uint32_t size() const { return end() - begin(); }
  BLAU_DEVICE float z() const { return outline_.z; }

  /// The slope that a particle from a collision can have at most, at the radius of a line's point.
  BLAU_DEVICE float steepest_slope(const TrackState& line) const {
    return min(0.5F, (abs(line.x) + abs(line.y)) * outline_.slope_per_radius);
  }

  /// The hit at a place in a window.
  BLAU_DEVICE uint32_t hit(uint32_t place) const { return place < end() ? place : place - size(); }

  /// The hits of a window that are not in use, so that no turn of a loop is spent on the others.
  struct FreeHits {
    uint32_t bits, first, before_wrap, layer_size;

    BLAU_DEVICE uint32_t hit(uint32_t bit) const { return bit + (bit < before_wrap ? first : first - layer_size); }
  };

  BLAU_DEVICE FreeHits free_hits(Window window, const Flags& used) const {
    const uint32_t first = hit(window.begin), count = window.end - window.begin;
    const uint32_t before_wrap = end() - first;
    // The flags after the layer's last hit are another layer's, so those of its first hits take their place.
    const uint32_t unwrapped = used.from(first);
    const uint32_t wrapped = bit_field(unwrapped, 0, before_wrap % 32) | used.from(begin()) << before_wrap % 32;
    const uint32_t all = count < 32 ? (1U << count) - 1 : ~0U;
    return {~(before_wrap < 32 ? wrapped : unwrapped) & all, first, before_wrap, size()};
  }

  /// Holds the hits that a step of `sideways` mm around the beam could reach from (x, y).
  BLAU_DEVICE Window around(float x, float y, float sideways) const {
    const float inverse_size = inverse_square_size(x, y);
    return window(square_azimuth(x, y, inverse_size), min(widest_window, sideways * inverse_size / 4));
  }

  /// Holds the hits within `distance` of a line, whichever of the layer's modules they are in.
  BLAU_DEVICE Window around(const TrackState& line, float distance) const {
    const float x = line.x_at(z());
    const float y = line.y_at(z());
    const float inverse_size = inverse_square_size(x, y);
    const float drift = half_depth * abs(fma(x, line.ty, -y * line.tx)) * inverse_size;
    return window(square_azimuth(x, y, inverse_size), min(widest_line_window, (distance + drift) * inverse_size / 4));
  }

private:
  /// Half widths, in turns. Only what lies within the hole around the beam asks for more, or passes close beside it.
  static constexpr float widest_window = 1.F / 16, widest_line_window = 0.02F;

  BLAU_DEVICE Window window(float azimuth, float half_width) const {
    constexpr float bins = velo_azimuth_bins;
    const uint32_t low = static_cast<uint32_t>(to_int(fma(azimuth - half_width, bins, bins))) % velo_azimuth_bins;
    const uint32_t high = static_cast<uint32_t>(to_int((azimuth + half_width) * bins)) % velo_azimuth_bins;
    const uint32_t begin = first_[low], end = first_[high + 1] + (high < low ? size() : 0);
    const uint32_t narrow_begin = (begin + end - max_hits_) / 2;
    return end - begin <= max_hits_ ? Window{begin, end, 0} : Window{narrow_begin, narrow_begin + max_hits_, 1};
  }

  Span<const uint16_t> first_;
  Outline outline_;
  uint32_t max_hits_;
};

/// All the layers of an event.
class VeloLayers {
public:
  BLAU_DEVICE VeloLayers(auto& group, const Rows<uint16_t>& index, const VeloGeometry& geometry,
                         uint32_t max_window_hits)
      : index_(index.span()), max_window_hits_(max_window_hits), shared_(group.fixed_scratch(Type<Shared>{})) {
    group.once([&] { shared_.was_narrowed = 0; });
    group.for_each(velo_layers, [&](uint32_t layer) {
      const float z = (geometry.module_z[2 * layer] + geometry.module_z[2 * layer + 1]) / 2;
      shared_.outlines[layer] = {index[layer * velo_azimuth_bins], index[(layer + 1) * velo_azimuth_bins], z,
                                 fast_reciprocal(max(abs(z) - luminous_length, 1.F))};
    });
  }

  BLAU_DEVICE VeloLayer operator[](uint32_t layer) const {
    return {index_.part(layer * velo_azimuth_bins, velo_azimuth_bins + 1), shared_.outlines[layer], max_window_hits_};
  }

  BLAU_DEVICE void note(const VeloLayer::Window& window) const {
    if (window.is_narrowed != 0) atomic_or(shared_.was_narrowed, 1);
  }

  BLAU_DEVICE bool has_narrowed_window() const { return shared_.was_narrowed != 0; }

private:
  struct Shared {
    std::array<VeloLayer::Outline, velo_layers> outlines;
    uint32_t was_narrowed;
  };

  /// Collisions lie within this many mm of z = 0.
  static constexpr float luminous_length = 200;

  Span<const uint16_t> index_;
  uint32_t max_window_hits_;
  Shared& shared_;
};

}  // namespace blau
