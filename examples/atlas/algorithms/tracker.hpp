#pragma once

#include <array>

#include "stream/math.hpp"

namespace blau::inline atlas {

inline constexpr float mm = 1, MeV = 1, GeV = 1000;

/// A particle of unit charge with this pT for each tesla bends with a radius of 1 mm.
inline constexpr float momentum_per_tesla_mm = 0.299792458F * MeV;

/// Where showers are taken to start.
inline constexpr float calorimeter_radius = 1500 * mm;

/// Brings an angle from -3 pi to 3 pi within -pi to pi.
BLAU_DEVICE float wrapped(float angle) { return angle > pi ? angle - 2 * pi : angle < -pi ? angle + 2 * pi : angle; }

struct Position {
  float x, y, z;
};

/// A cylinder of modules, in staves along z. They are numbered stave by stave, from phi = -pi and the lowest z.
/// Rows count along phi, and columns of pixels along z.
struct BarrelLayer {
  float radius, module_length;
  uint32_t first_module, staves, modules_per_stave, columns, rows;

  BLAU_DEVICE uint32_t end_module() const { return first_module + staves * modules_per_stave; }
  BLAU_DEVICE float stave_angle() const { return 2 * pi / static_cast<float>(staves); }
  BLAU_DEVICE float row_pitch() const { return radius * stave_angle() / static_cast<float>(rows); }

  /// Of a place in a module, given as a fraction of its width or length.
  BLAU_DEVICE float phi_at(uint32_t module, float fraction) const {
    const uint32_t stave = (module - first_module) / modules_per_stave;
    return (static_cast<float>(stave) + fraction) * stave_angle() - pi;
  }
  BLAU_DEVICE float z_at(uint32_t module, float fraction) const {
    const auto place = static_cast<float>((module - first_module) % modules_per_stave);
    return (place + fraction - static_cast<float>(modules_per_stave) / 2) * module_length;
  }
};

/// A simple barrel with about the radii and pitches of ATLAS's.
struct BarrelTracker {
  static constexpr const char* name = "barrel_tracker";
  using Layers = std::array<BarrelLayer, 4>;

  Layers pixel_layers{{{33 * mm, 40 * mm, 0, 14, 16, 160, 296},
                       {50.5F * mm, 60 * mm, 224, 22, 13, 150, 288},
                       {88.5F * mm, 60 * mm, 510, 38, 13, 150, 292},
                       {122.5F * mm, 60 * mm, 1004, 52, 13, 150, 296}}};
  Layers strip_layers{{{299 * mm, 126 * mm, 0, 32, 12, 2, 768},
                       {371 * mm, 126 * mm, 384, 40, 12, 2, 768},
                       {443 * mm, 126 * mm, 864, 48, 12, 2, 768},
                       {514 * mm, 126 * mm, 1440, 56, 12, 2, 768}}};
  /// Strips of side 0 run along z. Those of side 1 are turned about the module's middle, so that rows rise with z.
  float stereo_angle = 0.04F;
};

/// The last one for a module beyond them all.
BLAU_DEVICE const BarrelLayer& layer_of(const BarrelTracker::Layers& layers, uint32_t module) {
  uint32_t layer = 0;
  while (layer + 1 < layers.size() && module >= layers[layer].end_module()) ++layer;
  return layers[layer];
}

}  // namespace blau::inline atlas
