#pragma once

/// In MeV.
namespace blau::masses {

inline constexpr double electron = 0.51099895;
inline constexpr double muon = 105.6583755;
inline constexpr double pion = 139.57039;
inline constexpr double kaon = 493.677;
inline constexpr double proton = 938.27208816;

}  // namespace blau::masses
