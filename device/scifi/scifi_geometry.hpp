#pragma once

#include <array>

#include "stream/math.hpp"

namespace blau {

/// Where a fibre, continued as a straight line, crosses y = 0.
struct SciFiPoint {
  float x0;
  float z0;
};

/// The y of a fibre's two ends. The inner one is near y = 0, on either side of it.
struct SciFiEnds {
  float y_inner;
  float y_outer;
};

/// Half a photodetector: 64 cells without a gap. The places are those of the centre of its first cell, and the steps
/// go on by half a cell.
struct alignas(16) SciFiDie {
  float x0;
  float x_step;
  float z0;
  float z_step;
};

/// What else is known of a die's fibres, which run along x = x0 + dxdy y and z = z0 + dzdy y.
struct alignas(16) SciFiFibres {
  float y_inner;
  float y_step;
  /// y_outer - y_inner. Zero where there is no mat.
  float height;
  float dxdy;
};

/// The fibre tracker behind the magnet.
///
/// From its lowest bit, a channel has 7 bits of cell, 2 of photodetector, 2 of mat, 3 of module, 2 of quarter, 2 of
/// layer and 2 of station, counted from 1. The functions that take one need a channel of a mat that exists, which
/// links[bank][link] + cell always is if the link is connected.
struct SciFiGeometry {
  static constexpr const char* name = "scifi_geometry";
  static constexpr uint32_t layer_count = 12;
  static constexpr uint32_t zone_count = 24;
  static constexpr uint32_t first_channel = 1U << 18;
  static constexpr uint32_t cells_per_die = 64;
  static constexpr uint32_t cells_per_link = 128;
  static constexpr uint32_t cells_per_mat = 512;
  /// These count the places of mats that do not exist too.
  static constexpr uint32_t mat_count = 1536;
  static constexpr uint32_t channel_count = mat_count * cells_per_mat;
  static constexpr uint32_t die_count = channel_count / cells_per_die;
  static constexpr uint32_t links_per_bank = 24;
  static constexpr uint32_t max_banks = 255;
  static constexpr uint32_t unknown_bank = 255;

  std::array<SciFiDie, die_count> dies;
  std::array<SciFiFibres, die_count> fibres;
  /// The channel of cell 0, by bank and link. Zero if the link is not connected.
  std::array<std::array<uint32_t, links_per_bank>, max_banks> links;
  /// The index into `links` for each 16-bit source ID, or unknown_bank.
  std::array<uint8_t, 1U << 16> bank_of_source;
  /// Means over each layer's mats, z at y = 0.
  std::array<float, layer_count> layer_z;
  std::array<float, layer_count> layer_dxdy;
  std::array<float, layer_count> layer_dzdy;
  /// The versions of the banks that this cabling is for: 4 to 6, or 7 to 8.
  uint32_t first_bank_version;
  uint32_t last_bank_version;
  /// Zero if every x_shift is, so that a kernel need not load them.
  uint32_t has_shifts;
  /// A calibration of x0 for each channel.
  std::array<float, channel_count> x_shift;

  static BLAU_DEVICE uint32_t lhcb_id(uint32_t channel) { return 0x50000000U | channel; }
  static BLAU_DEVICE uint32_t layer_of(uint32_t channel) { return (channel - first_channel) >> 16; }
  /// Half a layer: even for y < 0.
  static BLAU_DEVICE uint32_t zone_of(uint32_t channel) { return (channel - first_channel) >> 15; }
  static BLAU_DEVICE uint32_t die_of(uint32_t channel) { return (channel - first_channel) / cells_per_die; }

  /// `fraction` is 1 if the hit's centre is half a cell beyond that of its channel, or else 0.
  BLAU_DEVICE SciFiPoint position(uint32_t channel, uint32_t fraction) const {
    const SciFiDie die = dies[die_of(channel)];
    const float steps = half_cells(channel, fraction);
    const float x0 = fma(steps, die.x_step, die.x0);
    return {has_shifts != 0 ? x0 + x_shift[channel - first_channel] : x0, fma(steps, die.z_step, die.z0)};
  }

  BLAU_DEVICE SciFiEnds ends(uint32_t channel, uint32_t fraction) const {
    const SciFiFibres die = fibres[die_of(channel)];
    const float y_inner = fma(half_cells(channel, fraction), die.y_step, die.y_inner);
    return {y_inner, y_inner + die.height};
  }

private:
  static BLAU_DEVICE float half_cells(uint32_t channel, uint32_t fraction) {
    return static_cast<float>(2 * (channel % cells_per_die) + fraction);
  }
};

}  // namespace blau
