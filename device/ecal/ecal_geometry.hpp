#pragma once

#include <array>

#include "stream/math.hpp"

namespace blau {

/// A rectangle of square cells around a hole, which the next area fills. Its sizes are halves, counted in cells.
struct EcalArea {
  uint32_t first_cell;
  /// Along one side.
  int32_t cells_per_module;
  int32_t half_width, half_height;
  int32_t hole_half_width, hole_half_height;

  /// Columns and rows count from the beam, and are negative on one side of it.
  BLAU_DEVICE bool in_hole(int32_t column, int32_t row) const {
    return column >= -hole_half_width && column < hole_half_width && row >= -hole_half_height && row < hole_half_height;
  }

  /// Cells are numbered row by row from the bottom, with the hole skipped.
  BLAU_DEVICE uint32_t cell(int32_t column, int32_t row) const {
    const int32_t holes_passed = clamp(row + hole_half_height + (column >= 0 ? 1 : 0), 0, 2 * hole_half_height);
    return first_cell + 2 * half_width * (row + half_height) + column + half_width - 2 * hole_half_width * holes_passed;
  }
};

/// z = z0 + dzdx x + dzdy y.
struct EcalPlane {
  float z0, dzdx, dzdy;
};

struct alignas(8) EcalCentre {
  float x, y;
};

/// The electromagnetic calorimeter. It is all zeros in a geometry that has none.
struct EcalGeometry {
  static constexpr const char* name = "ecal_geometry";
  static constexpr uint32_t cell_count = 6016;
  static constexpr uint32_t area_count = 3;
  static constexpr uint32_t max_neighbours = 9;
  static constexpr uint32_t channels_per_card = 32;
  static constexpr uint32_t max_cards = 512;
  /// A bank of Run 3 has three slots for cards.
  static constexpr uint32_t slots_per_bank = 3, max_slots = slots_per_bank << 11;
  /// In place of a cell, a card or a channel.
  static constexpr uint16_t none = 0xFFFF;
  /// Banks hold ADC counts within this range.
  static constexpr int32_t lowest_count = -256, highest_count = 3839;

  /// From the outside in.
  BLAU_DEVICE static constexpr EcalArea area(uint32_t index) {
    return index == 0 ? EcalArea{0, 1, 32, 26, 16, 10}
                      : (index == 1 ? EcalArea{2688, 2, 32, 20, 16, 12} : EcalArea{4480, 3, 24, 18, 8, 6});
  }

  /// The cell at a point of the calorimeter's own frame, given in modules, or `none`.
  BLAU_DEVICE static uint32_t cell_in_frame(float x, float y) {
    if (!(abs(x) < area(0).half_width && abs(y) < area(0).half_height)) return none;
    BLAU_UNROLL
    for (uint32_t index = 0; index < area_count; ++index) {
      const auto scale = static_cast<float>(area(index).cells_per_module);
      const auto column = static_cast<int32_t>(floor(scale * x)), row = static_cast<int32_t>(floor(scale * y));
      if (!area(index).in_hole(column, row)) return area(index).cell(column, row);
    }
    return none;
  }

  std::array<EcalCentre, cell_count> centres;
  /// In MeV for each count above the pedestal.
  std::array<float, cell_count> gains;
  /// Those that touch by a side or a corner, padded with `none`.
  std::array<std::array<uint16_t, max_neighbours>, cell_count> neighbours;
  float pedestal;
  float module_size;
  EcalPlane front, shower_maximum, back;
  /// The calorimeter leans, so that a point's height in its own frame is this sum.
  float height_per_y, height_per_z, height_at_origin;

  /// The versions of the banks that the cabling is for: up to 3 (packed), or 4 to 6 (Run 3).
  uint32_t first_bank_version, last_bank_version;
  /// 32 card + channel.
  std::array<uint16_t, cell_count> channel_of_cell;
  /// By the card's code in a packed bank, or by 3 bank + slot in Run 3.
  std::array<uint16_t, max_slots> card_at_address;
  uint32_t address_count;

  BLAU_DEVICE bool exists() const { return last_bank_version != 0; }
  BLAU_DEVICE bool has_packed_banks() const { return last_bank_version == 3; }

  /// `none` outside the calorimeter, and in the beam's hole.
  BLAU_DEVICE uint32_t cell_at(float x, float y, float z) const {
    const float per_mm = 1 / module_size;
    return cell_in_frame(x * per_mm, fma(height_per_y, y, fma(height_per_z, z, height_at_origin)) * per_mm);
  }

  BLAU_DEVICE float side(uint32_t cell) const {
    return module_size * (cell < area(1).first_cell ? 1 : (cell < area(2).first_cell ? 1.F / 2 : 1.F / 3));
  }

  /// In MeV. Noise can make it negative.
  BLAU_DEVICE float energy(uint32_t cell, int32_t count) const {
    return gains[cell] * (static_cast<float>(count) - pedestal);
  }
};

}  // namespace blau
