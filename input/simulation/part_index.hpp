#pragma once

#include <span>
#include <vector>

#include "stream/math.hpp"

namespace blau::simulated {

/// Finds the few parts of a detector that may cover a given point of one of its layers.
class PartIndex {
public:
  struct Range {
    float low, high;

    /// The ends may come in either order.
    static Range around(double one_end, double other_end, double margin) {
      return {static_cast<float>(min(one_end, other_end) - margin),
              static_cast<float>(max(one_end, other_end) + margin)};
    }
  };

  struct Part {
    Range x, y;
    uint32_t id;
  };

  PartIndex() = default;

  explicit PartIndex(std::span<const std::vector<Part>> layers) {
    std::vector<std::vector<Part>> bins(layers.size() * bins_per_layer);
    for (uint32_t layer = 0; layer < layers.size(); ++layer) {
      for (const Part& part : layers[layer]) {
        for (uint32_t at = bin(layer, part.x.low); at <= bin(layer, part.x.high); ++at) bins[at].push_back(part);
      }
    }
    for (const std::vector<Part>& parts : bins) {
      parts_.insert(parts_.end(), parts.begin(), parts.end());
      starts_.push_back(parts_.size());
    }
  }

  /// Many points are looked up fastest in the order of their bins.
  static uint32_t bin(uint32_t layer, double x) {
    return layer * bins_per_layer + to_bin(static_cast<float>(x / bin_width + bins_per_layer / 2.), bins_per_layer);
  }

  void for_each_near(uint32_t layer, double point_x, double point_y, auto&& visit) const {
    const auto x = static_cast<float>(point_x), y = static_cast<float>(point_y);
    const uint32_t at = bin(layer, x);
    for (uint32_t index = starts_[at]; index < starts_[at + 1]; ++index) {
      const Part& part = parts_[index];
      // One branch, which is seldom taken, costs less than four that cannot be predicted.
      if (min(min(x - part.x.low, part.x.high - x), min(y - part.y.low, part.y.high - y)) >= 0) visit(part.id);
    }
  }

private:
  static constexpr uint32_t bins_per_layer = 256;
  static constexpr double bin_width = 32;  // mm

  std::vector<Part> parts_;
  std::vector<uint32_t> starts_{0};
};

}  // namespace blau::simulated
