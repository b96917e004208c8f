#pragma once

// A small network with one output:
//
//   scaled = (inputs - means) / scales
//   output = last_layer(activate(... activate(first_layer(scaled)))) + residual . scaled,  perhaps through a sigmoid
//
// Every sum is a chain of fma that starts at the bias and takes its inputs in order. So both forms below give the same
// bits, on every back end.

#include <array>

#include "stream/math.hpp"

namespace blau {

inline constexpr uint32_t max_network_inputs = 16;
inline constexpr uint32_t max_network_width = 32;
inline constexpr uint32_t max_network_layers = 4;
/// The limit of the weights and the scaled inputs, within which no sum can overflow.
inline constexpr float max_network_value = 1e6F;

enum class Activation : uint32_t {
  relu,
  /// Puts the smaller of the values 2n and 2n + 1 first.
  sort_pairs
};

struct Network {
  /// A GPU loads the weights from one input to four outputs at once.
  struct alignas(16) Four {
    float value[4];
  };

  /// What lies beyond its inputs and outputs is 0.
  struct Layer {
    Four weights[max_network_width][max_network_width / 4];
    Four biases[max_network_width / 4];
  };

  struct alignas(16) Input {
    float mean, inverse_scale, residual;

    /// NaN counts as the lowest value.
    BLAU_DEVICE float scaled(float value) const {
      return clamp((value - mean) * inverse_scale, -max_network_value, max_network_value);
    }
  };

  Layer layers[max_network_layers];
  Input inputs[max_network_inputs];
  /// The number of inputs, and then each layer's number of outputs. The last layer has one.
  uint32_t widths[max_network_layers + 1];
  uint32_t layer_count;
  Activation activation;
  bool has_sigmoid;
};

namespace network_steps {

/// Adds one input's part to four outputs.
BLAU_DEVICE void add_input(Network::Four& sums, Network::Four weights, float input) {
  BLAU_UNROLL
  for (uint32_t output = 0; output < 4; ++output) {
    sums.value[output] = fma(weights.value[output], input, sums.value[output]);
  }
}

BLAU_DEVICE Network::Four activate(Activation activation, const Network::Four& sums) {
  const auto [a, b, c, d] = sums.value;
  if (activation == Activation::relu) return {{max(0.F, a), max(0.F, b), max(0.F, c), max(0.F, d)}};
  return {{min(a, b), max(a, b), min(c, d), max(c, d)}};
}

BLAU_DEVICE float finish(const Network& network, float sum) { return network.has_sigmoid ? 1 / (1 + exp(-sum)) : sum; }

}  // namespace network_steps

/// For a network of any shape. The result is finite, whatever the inputs are.
BLAU_DEVICE float evaluate(const Network& network, const float* inputs) {
  using namespace network_steps;
  // Each layer reads one of the two, and writes the other.
  Network::Four values[2][max_network_width / 4];
  float residual = 0;
  BLAU_NO_UNROLL
  for (uint32_t input = 0; input < network.widths[0]; ++input) {
    const float scaled = network.inputs[input].scaled(inputs[input]);
    values[0][input / 4].value[input % 4] = scaled;
    residual = fma(network.inputs[input].residual, scaled, residual);
  }
  Network::Four sums{};
  BLAU_NO_UNROLL
  for (uint32_t depth = 0; depth < network.layer_count; ++depth) {
    const Network::Layer& layer = network.layers[depth];
    BLAU_NO_UNROLL
    for (uint32_t four = 0; 4 * four < network.widths[depth + 1]; ++four) {
      sums = layer.biases[four];
      for (uint32_t input = 0; input < network.widths[depth]; ++input) {
        add_input(sums, layer.weights[input][four], values[depth % 2][input / 4].value[input % 4]);
      }
      values[1 - depth % 2][four] = activate(network.activation, sums);
    }
  }
  return finish(network, sums.value[0] + residual);
}

/// A network whose shape a kernel knows, so that its values stay in registers. It costs about 1.3 instructions for each
/// weight. Derive a condition from it, with the `name` of its file and the `input_names` that the file must list.
/// Give the kernel a `groups_per_multiprocessor`, or the compiler fills all 255 registers with weights.
template <Activation fixed_activation, uint32_t input_count, uint32_t... hidden_widths>
struct FixedNetwork {
  static_assert(input_count <= max_network_inputs && sizeof...(hidden_widths) < max_network_layers);
  static_assert(((hidden_widths % 4 == 0 && hidden_widths <= max_network_width) && ...));

  using Inputs = std::array<float, input_count>;
  static constexpr Activation activation = fixed_activation;
  static constexpr std::array<uint32_t, sizeof...(hidden_widths) + 2> widths{input_count, hidden_widths..., 1};

  Network network;

  BLAU_DEVICE float evaluate(Inputs values) const {
    float residual = 0;
    BLAU_UNROLL
    for (uint32_t index = 0; index < input_count; ++index) {
      const Network::Input input = network.inputs[index];
      values[index] = input.scaled(values[index]);
      residual = fma(input.residual, values[index], residual);
    }
    return network_steps::finish(network, through<hidden_widths..., 1>(network.layers, values) + residual);
  }

private:
  template <uint32_t width, uint32_t... later_widths, size_t count>
  BLAU_DEVICE static float through(const Network::Layer* layer, const std::array<float, count>& values) {
    std::array<float, (width + 3) / 4 * 4> outputs{};
    BLAU_UNROLL
    for (uint32_t four = 0; 4 * four < width; ++four) {
      Network::Four sums = layer->biases[four];
      BLAU_UNROLL
      for (uint32_t input = 0; input < count; ++input) {
        network_steps::add_input(sums, layer->weights[input][four], values[input]);
      }
      if (sizeof...(later_widths) > 0) sums = network_steps::activate(fixed_activation, sums);
      BLAU_UNROLL
      for (uint32_t output = 0; output < 4; ++output) outputs[4 * four + output] = sums.value[output];
    }
    if constexpr (sizeof...(later_widths) == 0) {
      return outputs[0];
    } else {
      return through<later_widths...>(layer + 1, outputs);
    }
  }
};

}  // namespace blau
