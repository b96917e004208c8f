#pragma once

/// Lengths are in mm and energies in MeV. Write 5 * GeV to keep the unit in view.
namespace blau {

inline constexpr float mm = 1;
inline constexpr float um = 1e-3F;
inline constexpr float MeV = 1;
inline constexpr float GeV = 1000;

}  // namespace blau
