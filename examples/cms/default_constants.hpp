#pragma once

// The constants for which the user gives no table.

#include "ecal_constants.hpp"

namespace blau::cms {

// Published by the CMS collaboration in CMSSW: ecalPulseShapeParameters_cff.py and ecalDigiParameters_cff.py.

inline constexpr std::array<Vector<shape_points>, part_count> mean_templates{{
    {0.0113979F, 0.758151F, 1, 0.887744F, 0.673548F, 0.474332F, 0.319561F, 0.215144F, 0.147464F, 0.101087F, 0.0693181F,
     0.0475044F},
    {0.116442F, 0.756246F, 1, 0.897182F, 0.686831F, 0.491506F, 0.344111F, 0.245731F, 0.174115F, 0.123361F, 0.0874288F,
     0.0619570F},
}};

inline constexpr std::array<Vector<sample_count>, part_count> high_gain_correlations{{
    {1, 0.71073F, 0.55721F, 0.46089F, 0.40449F, 0.35931F, 0.33924F, 0.32439F, 0.31581F, 0.30481F},
    {1, 0.71373F, 0.44825F, 0.30152F, 0.21609F, 0.14786F, 0.11772F, 0.10165F, 0.09465F, 0.08098F},
}};

/// Each row starts at the diagonal.
inline constexpr double barrel_covariance_in_millionths[shape_points][shape_points] = {
    {3.001, 12.33, 0, -4.416, -4.571, -3.614, -2.636, -1.286, -0.8410, -0.5296, 0, 0},
    {61.54, 0, -22.00, -23.09, -18.38, -13.73, -7.334, -5.088, -3.745, -2.428, 0},
    {0},
    {8.319, 8.545, 6.792, 5.059, 2.678, 1.816, 1.223, 0.8245, 0.5589},
    {9.182, 7.219, 5.388, 2.853, 1.944, 1.324, 0.9083, 0.6335},
    {6.016, 4.437, 2.385, 1.636, 1.118, 0.7754, 0.5556},
    {3.602, 1.917, 1.322, 0.9079, 0.6529, 0.4752},
    {1.375, 0.9100, 0.6455, 0.4693, 0.3657},
    {0.9115, 0.6062, 0.4436, 0.3422},
    {0.7217, 0.4862, 0.3768},
    {0.6509, 0.4418},
    {0.6142},
};

// Our own round numbers, apart from the ratios of the gains 12, 6 and 1.

inline constexpr std::array<Amplifier, gain_count> typical_amplifiers{
    {{200, 1.1F, 1}, {200, 0.9F, 2}, {200, 0.6F, 12}}};
inline constexpr float upgrade_low_gain_ratio = 10;
inline constexpr std::array<float, part_count> typical_gev_per_count{0.04F, 0.06F};

/// Our stand-in for the upgrade's pulse, which begins at time zero.
inline float upgrade_shape(float time_ns) {
  constexpr float peaking_time_ns = 18.75F;
  const float scaled = max(0.F, time_ns / peaking_time_ns);
  const float root = scaled * exp(1 - scaled);
  return root * root * root;
}

}  // namespace blau::cms
