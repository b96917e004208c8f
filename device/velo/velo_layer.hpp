#pragma once

#include "device/event/tracks.hpp"
#include "device/velo/velo_hits.hpp"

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
  };

  BLAU_DEVICE VeloLayer(const Rows<uint16_t>& index, const VeloGeometry& geometry, uint32_t layer)
      : first_(index.span().part(layer * velo_azimuth_bins, velo_azimuth_bins + 1)),
        begin_(first_[0]),
        end_(first_[velo_azimuth_bins]),
        z_((geometry.module_z[2 * layer] + geometry.module_z[2 * layer + 1]) / 2) {}

  BLAU_DEVICE uint32_t begin() const { return begin_; }
  BLAU_DEVICE uint32_t size() const { return end_ - begin_; }
  BLAU_DEVICE float z() const { return z_; }

  /// The slope that a particle from a collision can have at most, at the radius of a line's point.
  BLAU_DEVICE float steepest_slope(const TrackState& line) const {
    return min(0.5F, (abs(line.x) + abs(line.y)) * fast_reciprocal(max(abs(z_) - luminous_length, 1.F)));
  }

  /// The hit at a place in a window.
  BLAU_DEVICE uint32_t hit(uint32_t place) const { return place < end_ ? place : place - size(); }

  /// Holds the hits that a step of `sideways` mm around the beam could reach from (x, y).
  BLAU_DEVICE Window around(float x, float y, float sideways) const {
    const float inverse_size = inverse_square_size(x, y);
    return window(square_azimuth(x, y, inverse_size), sideways * inverse_size / 4);
  }

  /// Holds the hits within `distance` of a line, whichever of the layer's modules they are in.
  BLAU_DEVICE Window around(const TrackState& line, float distance) const {
    const float x = line.x_at(z_);
    const float y = line.y_at(z_);
    const float inverse_size = inverse_square_size(x, y);
    const float drift = half_depth * abs(fma(x, line.ty, -y * line.tx)) * inverse_size;
    return window(square_azimuth(x, y, inverse_size), (distance + drift) * inverse_size / 4);
  }

private:
  /// Collisions lie within this many mm of z = 0.
  static constexpr float luminous_length = 200;
  /// Only a line that passes within the hole around the beam asks for more of a turn than this.
  static constexpr float max_half_width = 1.F / 16;

  BLAU_DEVICE Window window(float azimuth, float half_width) const {
    constexpr float bins = velo_azimuth_bins;
    half_width = min(max_half_width, half_width);
    const uint32_t low = static_cast<uint32_t>(to_int(fma(azimuth - half_width, bins, bins))) % velo_azimuth_bins;
    const uint32_t high = static_cast<uint32_t>(to_int((azimuth + half_width) * bins)) % velo_azimuth_bins;
    return {first_[low], first_[high + 1] + (high < low ? size() : 0)};
  }

  Span<const uint16_t> first_;
  uint32_t begin_, end_;
  float z_;
};

}  // namespace blau
