#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>

#include "configuration/sequences.hpp"
#include "device/tracking/rate_ghosts.hpp"
#include "host/network/network_file.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"
#include "stream/error.hpp"
#include "support/long_tracks.hpp"
#include "support/samples.hpp"

namespace blau {
namespace {

using simulated::Random;
using Numbers = std::vector<float>;

Numbers random_numbers(Random& random, size_t count, double low = -1, double high = 1) {
  Numbers numbers(count);
  for (float& number : numbers) number = static_cast<float>(random.uniform(low, high));
  return numbers;
}

NetworkFile read_text(const std::string& text) {
  const test::TemporaryFolder folder;
  std::ofstream(folder / "my_net.json") << text;
  return read_network_file(folder / "my_net.json");
}

/// A random network as the documentation describes it, which shares no code with the product.
struct Oracle {
  Numbers means, scales, residual;
  std::vector<std::vector<Numbers>> weights;
  std::vector<Numbers> biases;
  bool sorts, has_sigmoid;

  Oracle(Random& random, const std::vector<uint32_t>& widths, bool sorts_pairs, bool with_sigmoid)
      : means(random_numbers(random, widths[0])),
        scales(random_numbers(random, widths[0], 0.5, 2)),
        residual(random_numbers(random, widths[0])),
        sorts(sorts_pairs),
        has_sigmoid(with_sigmoid) {
    for (size_t depth = 1; depth < widths.size(); ++depth) {
      weights.emplace_back(widths[depth]);
      for (Numbers& row : weights.back()) row = random_numbers(random, widths[depth - 1], -0.5, 0.5);
      biases.push_back(random_numbers(random, widths[depth]));
    }
  }

  std::string text() const {
    std::vector<std::string> layers;
    for (size_t depth = 0; depth < weights.size(); ++depth) {
      layers.push_back(fmt::format(R"({{"weights": {}, "biases": {}}})", weights[depth], biases[depth]));
    }
    return fmt::format(
        R"({{"version": 1, "inputs": {}, "means": {}, "scales": {}, "residual": {}, "activation": "{}", "output": "{}",
            "layers": [{}]}})",
        std::vector<std::string>(means.size(), "eta"), means, scales, residual, sorts ? "sort_pairs" : "relu",
        has_sigmoid ? "sigmoid" : "plain", fmt::join(layers, ", "));
  }

  double output(const Numbers& inputs) const {
    std::vector<double> values;
    double sum = 0;
    for (size_t input = 0; input < inputs.size(); ++input) {
      values.push_back((double{inputs[input]} - means[input]) / scales[input]);
      sum += residual[input] * values.back();
    }
    for (size_t depth = 0; depth < weights.size(); ++depth) {
      for (size_t place = 0; depth > 0 && place < values.size(); ++place) {
        if (!sorts) values[place] = std::max(0.0, values[place]);
        if (sorts && place % 2 == 0) std::sort(&values[place], &values[place] + 2);
      }
      std::vector<double> next(biases[depth].begin(), biases[depth].end());
      for (size_t row = 0; row < next.size(); ++row) {
        for (size_t column = 0; column < values.size(); ++column)
          next[row] += weights[depth][row][column] * values[column];
      }
      values = next;
    }
    sum += values[0];
    return has_sigmoid ? 1 / (1 + std::exp(-sum)) : sum;
  }
};

TEST(Network, OfAnyShapeEqualsAnIndependentEvaluation) {
  Random random(1, 0);
  for (uint32_t trial = 0; trial < 32; ++trial) {
    const bool sorts = trial / 4 % 2 != 0;
    std::vector widths{1 + random.below(max_network_inputs)};
    for (uint32_t hidden = 0; hidden < trial % max_network_layers; ++hidden) {
      widths.push_back(sorts ? 2 + 2 * random.below(max_network_width / 2) : 1 + random.below(max_network_width));
    }
    widths.push_back(1);
    const Oracle oracle(random, widths, sorts, trial / 8 % 2 != 0);
    const NetworkFile file = read_text(oracle.text());
    for (uint32_t point = 0; point < 5; ++point) {
      const Numbers inputs = random_numbers(random, widths[0], -2, 2);
      EXPECT_NEAR(evaluate(file.network, inputs.data()), oracle.output(inputs), 2e-5) << fmt::format("{}", widths);
    }
  }
}

template <class Fixed>
void expect_the_same_bits_from_both_forms() {
  Random random(2, 0);
  const Oracle oracle(random, {Fixed::widths.begin(), Fixed::widths.end()}, Fixed::activation != Activation::relu,
                      false);
  const Fixed fixed{read_text(oracle.text()).network};
  for (uint32_t point = 0; point < 100; ++point) {
    typename Fixed::Inputs inputs{};
    std::ranges::copy(random_numbers(random, inputs.size(), -3, 3), inputs.begin());
    ASSERT_EQ(bit_cast<uint32_t>(fixed.evaluate(inputs)), bit_cast<uint32_t>(evaluate(fixed.network, inputs.data())));
  }
}

TEST(Network, GivesTheSameBitsWhenItsShapeIsFixed) {
  expect_the_same_bits_from_both_forms<FixedNetwork<Activation::relu, 3>>();
  expect_the_same_bits_from_both_forms<FixedNetwork<Activation::relu, 13, 16, 8>>();
  expect_the_same_bits_from_both_forms<FixedNetwork<Activation::sort_pairs, 16, 32, 4, 12>>();
}

TEST(Network, IsFiniteWithTheLargestWeightsAndAnyInput) {
  Random random(3, 0);
  Oracle oracle(random, {16, 32, 32, 32, 1}, true, false);
  for (auto& layer : oracle.weights) {
    for (Numbers& row : layer) std::ranges::fill(row, max_network_value);
  }
  const Network network = read_text(oracle.text()).network;
  for (const float input : {infinity, -infinity, std::nanf(""), 3e38F}) {
    EXPECT_TRUE(is_finite(evaluate(network, Numbers(16, input).data()))) << input;
  }
}

TEST(NetworkFile, ExplainsEachMistake) {
  const std::string good = R"({"version": 1, "inputs": ["eta", "phi"], "scales": [1, 2], "activation": "sort_pairs",
      "output": "plain", "layers": [{"weights": [[1, 2], [3, 4]], "biases": [5, 6]}, {"weights": [[7, 8]], "biases": [9]}]})";
  // The first layer gives 8 and 13.
  EXPECT_EQ(evaluate(read_text(good).network, Numbers{1, 2}.data()), 7 * 8 + 8 * 13 + 9);

  const std::vector<std::array<std::string, 3>> mistakes{
      {R"("version": 1, )", "", R"(Add "version": 1)"},
      {R"("version": 1)", R"("version": 2)", "its version is 2"},
      {"scales", "scale", "Did you mean 'scales'?"},
      {R"("eta", "phi")", "", "inputs has 0 entries. Give from 1 to 16"},
      {"[1, 2], \"act", "[1], \"act", "scales has 1 numbers. Give 2, one for each input"},
      {"[1, 2], \"act", "[1, 0], \"act", "scales[1] is 0"},
      {"sort_pairs", "tanh", R"(activation is "tanh". Give "relu" or "sort_pairs")"},
      {"[[7, 8]]", "[[7], [8]]", "layers[1].weights[0] has 1 numbers. Give 2"},
      {"[5, 6]", "[5]", "layers[0].biases has 1 numbers"},
      {"[9]", "[1e7]", "layers[1].biases[0] is 10000000"},
      {"[9]", "[NaN]", "save the file as JSON"},
      {R"([[7, 8]], "biases": [9])", R"([[7, 8], [7, 8]], "biases": [9, 9])", "the last layer has 2 outputs"},
      {R"(, [3, 4]], "biases": [5, 6]}, {"weights": [[7, 8]])", R"(], "biases": [5]}, {"weights": [[7]])",
       "cannot be sorted in pairs"}};
  for (const auto& [right, wrong, message] : mistakes) {
    std::string text = good;
    text.replace(text.find(right), right.size(), wrong);
    EXPECT_THAT([&] { read_text(text); }, testing::ThrowsMessage<Error>(testing::AllOf(
                                              testing::HasSubstr("my_net.json: "), testing::HasSubstr(message))));
  }
}

TEST(NetworkFile, ShippedWeightsMustFitTheirKernel) {
  std::vector<std::string_view> names;
  for (const EmbeddedFile& file : shipped_kernel_networks()) names.push_back(file.name);
  EXPECT_THAT(names,
              testing::AllOf(testing::Contains(GhostNetwork::name), testing::Not(testing::Contains("two_track_mva"))));
  auto swapped = GhostNetwork::input_names;
  std::swap(swapped[0], swapped[1]);
  EXPECT_THAT([&] { shipped_network(GhostNetwork::name, swapped, GhostNetwork::widths, GhostNetwork::activation); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("scripts/train ghost_network")));
}

// What docs/networks.md promises of the log-odds, for each standard deviation of an input.
TEST(TwoTrackMva, IsMonotonicAndKeepsItsLipschitzBound) {
  constexpr float bound = 2, rounding = 1e-3F;
  const std::map<std::string, float> directions{{"log(1 + flight_chi2)", 1},
                                                {"log(sum(pt) / GeV)", 1},
                                                {"log(1 + vertex_chi2)", -1},
                                                {"log(min(ip_chi2))", 1},
                                                {"log(min(pt) / GeV)", 1},
                                                {"log(0.001 + (corrected_mass(pi, pi) - mass(pi, pi)) / pt)", -1},
                                                {"log(0.001 + flight_radius / mm)", 0}};
  NetworkFile file = shipped_network("two_track_mva");
  file.network.has_sigmoid = false;
  const size_t count = file.inputs.size();
  const auto log_odds = [&](Numbers scaled) {
    for (size_t input = 0; input < count; ++input) {
      scaled[input] = file.network.inputs[input].mean + scaled[input] / file.network.inputs[input].inverse_scale;
    }
    return evaluate(file.network, scaled.data());
  };
  Random random(4, 0);
  for (uint32_t trial = 0; trial < 4000; ++trial) {
    // Half the points lie far outside what it was trained on. Half the steps are along one input.
    const double reach = trial % 2 == 0 ? 2 : 20;
    const Numbers start = random_numbers(random, count, -reach, reach), steps = random_numbers(random, count);
    Numbers end = start;
    float steady_rise = 0, distance = 0;
    for (size_t input = 0; input < count; ++input) {
      if (trial % 4 < 2 && input != trial / 4 % count) continue;
      end[input] += steps[input];
      steady_rise += bound * directions.at(file.inputs[input]) * steps[input];
      distance += abs(steps[input]);
    }
    // For a step along one input in its direction, this puts the rise between 0 and twice the bound.
    const float rise = log_odds(end) - log_odds(start);
    ASSERT_GE(rise, steady_rise - bound * distance - rounding) << "trial " << trial;
    ASSERT_LE(rise, steady_rise + bound * distance + rounding) << "trial " << trial;
  }
}

test::LongTrackOutcome rate_ghosts(const std::string& sequence, const std::shared_ptr<const Geometry>& geometry,
                                   const std::vector<RawEvent>& events) {
  Sequence tracking = shipped_sequence(sequence);
  while (tracking.steps.back().name != RateGhosts::name) tracking.steps.pop_back();
  const Network network = shipped_network(GhostNetwork::name).network;
  // With BLAU_TEST_BACKEND=cuda this compares the GPU's bits with the CPU's.
  return test::find_long_tracks(tracking, geometry, events, [&](const Results& results, uint32_t event, size_t) {
    const auto tracks = results.rows<LongTracks>(event);
    for (uint32_t track = 0; track < tracks.size(); ++track) {
      const auto inputs =
          GhostNetwork::inputs_of(tracks[track].score, results.rows<LongFits>(event)[track],
                                  results.rows<VeloTracks>(event).size(), results.rows<UtTracks>(event).size());
      ASSERT_EQ(results.rows<GhostProbabilities>(event)[track], evaluate(network, inputs.data()));
    }
  });
}

TEST(GhostRejection, RemovesGhostsAndFewRealTracksWithOrWithoutTheUt) {
  const auto geometry = nominal_geometry();
  const auto events = test::simulate_events(*geometry, 20);
  for (const char* sequence : {"hlt1_pp_default", "hlt1_pp_no_ut"}) {
    const auto outcome = rate_ghosts(sequence, geometry, events);
    EXPECT_GT(outcome.figure("ghost_rejection/real_kept"), 0.93) << sequence;
    EXPECT_LT(outcome.figure("ghost_rejection/ghosts_kept"), 0.7) << sequence;
  }
}

TEST(GhostRejection, WorksOnLhcbEvents) {
  SKIP_WITHOUT_SAMPLES();
  const auto outcome =
      rate_ghosts("hlt1_pp_default", load_geometry(test::sample("lhcb/geometry")), test::lhcb_tracking_events());
  EXPECT_GT(outcome.figure("ghost_rejection/real_kept"), 0.93);
  EXPECT_LT(outcome.figure("ghost_rejection/ghosts_kept"), 0.7);
}

}  // namespace
}  // namespace blau
