#pragma once

// The pattern recognition passes over the hits of a SciFi module that is more than about a millimetre off, so no fit
// would ever see them. They still make a peak among all the hits that lie near tracks.

#include <array>
#include <optional>
#include <tuple>

#include "device/event/units.hpp"
#include "stream/portable.hpp"

namespace blau {

/// How far the hits of one module lie from where tracks cross it.
class HitsNearTracks {
public:
  static constexpr double reach = 5 * mm;

  /// What lies beyond the reach is left out.
  void add(double residual);
  static auto sums(auto& self) { return std::tie(self.counts_); }

  /// Nothing if none stands out from the hits that are there by chance.
  std::optional<double> peak() const;

private:
  static constexpr size_t bins = 50;
  static constexpr double bin_width = 2 * reach / bins;

  std::array<uint64_t, bins> counts_{};
};

}  // namespace blau
