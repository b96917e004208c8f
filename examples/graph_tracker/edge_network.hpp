#pragma once

// The network's layers and their weights. training/network.py has the same shapes.

#include <array>
#include <cstring>
#include <memory>

#include "stream/math.hpp"

namespace blau {

template <uint32_t count>
using Numbers = std::array<float, count>;

template <uint32_t inputs, uint32_t outputs>
struct Dense {
  std::array<Numbers<outputs>, inputs> weights;
  Numbers<outputs> biases;

  /// Each sum takes its inputs in order, so its bits are the same on every back end.
  BLAU_DEVICE Numbers<outputs> operator()(const Numbers<inputs>& values) const {
    Numbers<outputs> sums = biases;
    BLAU_UNROLL
    for (uint32_t input = 0; input < inputs; ++input) {
      BLAU_UNROLL
      for (uint32_t output = 0; output < outputs; ++output) {
        sums[output] = fma(weights[input][output], values[input], sums[output]);
      }
    }
    return sums;
  }
};

/// Its alignment lets a GPU load four weights at once.
template <uint32_t inputs, uint32_t hidden, uint32_t outputs>
struct alignas(16) TwoLayers {
  Dense<inputs, hidden> first;
  Dense<hidden, outputs> second;

  BLAU_DEVICE Numbers<outputs> operator()(const Numbers<inputs>& values) const {
    Numbers<hidden> between = first(values);
    BLAU_UNROLL
    for (float& value : between) value = max(0.F, value);
    return second(between);
  }
};

// --8<-- [start:network]
struct EdgeNetwork {
  static constexpr const char* name = "velo_edge_network";
  static constexpr uint32_t edge_features = 8, joint_features = 2, state = 8, hidden = 16;

  struct Round {
    Dense<joint_features, state> joint;
    /// Takes an edge's state, and the messages from before it, from after it and from its rivals.
    TwoLayers<4 * state, hidden, state> update;
  };

  TwoLayers<edge_features, hidden, state> first_state;
  std::array<Round, 3> rounds;
  Dense<state, 1> log_odds;

  /// Blau calls this when a sequence needs the condition, and copies the result to the device.
  static std::shared_ptr<EdgeNetwork> make() {
    static constexpr float weights[] = {
#include "weights.inc"
    };
    // The struct is padded to a multiple of 16 bytes.
    static_assert(sizeof weights == offsetof(EdgeNetwork, log_odds) + sizeof log_odds, "train the network again");
    auto network = std::make_shared<EdgeNetwork>();
    std::memcpy(network.get(), weights, sizeof weights);
    return network;
  }
};
// --8<-- [end:network]

}  // namespace blau
