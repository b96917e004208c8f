// A toy of the calorimeter's signals. Its spectra are our own choice, and are not tuned to any data.

#include "simulate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "default_constants.hpp"
#include "fit_ecal_amplitudes.hpp"
#include "make_constants.hpp"

namespace blau::cms {
namespace {

/// Most crystals have a soft deposit. A few have a shower, spread evenly in the logarithm up to beyond saturation.
constexpr float soft_mean_counts = 10;
constexpr float shower_fraction = 0.1F, least_shower_counts = 20, most_shower_counts = 60000;
/// Any other crossing may leave a soft deposit too.
constexpr float pile_up_fraction = 0.3F;
constexpr float time_spread_ns = 0.2F;

struct SimulatedPulse {
  float amplitude, time_ns;
  std::vector<uint32_t> sample_bits;
};

class Simulation {
public:
  explicit Simulation(const SimulationSettings& settings) : random_(settings.seed) {
    table.samples = settings.is_upgrade ? upgrade_sample_count : sample_count;
    const uint64_t crystals = min<uint64_t>(settings.rows, max_crystals);
    for (uint64_t index = 0; index < crystals; ++index) {
      const auto id = static_cast<uint32_t>(index * max_crystals / crystals);
      table.crystals.push_back({id, id < barrel_crystals ? barrel : endcap});
    }
    constants_ = make_constants(table, {});
  }

  SimulatedPulse next(uint32_t index) {
    const Crystal& crystal = constants_->crystals[index];
    SimulatedPulse pulse{.amplitude = in_time_amplitude(), .time_ns = time_spread_ns * normal_(random_)};
    std::vector<float> signal(table.samples);
    add_pulse(signal, crystal, in_time_crossing, pulse.amplitude, pulse.time_ns);
    for (int crossing = 0; crossing < crossing_count; ++crossing) {
      if (crossing != in_time_crossing && uniform() < pile_up_fraction)
        add_pulse(signal, crystal, crossing, soft_amplitude(), 0);
    }
    pulse.sample_bits = digitised(signal, crystal);
    return pulse;
  }

  /// It has the crystals, and no rows.
  PulseTable table;

private:
  /// Above 0, and up to 1.
  float uniform() { return static_cast<float>((random_() >> 40) + 1) * 0x1p-24F; }
  float soft_amplitude() { return -soft_mean_counts * log(uniform()); }

  float in_time_amplitude() {
    if (uniform() > shower_fraction) return soft_amplitude();
    return least_shower_counts * exp(uniform() * log(most_shower_counts / least_shower_counts));
  }

  void add_pulse(std::vector<float>& signal, const Crystal& crystal, int crossing, float amplitude,
                 float time_ns) const {
    if (table.is_upgrade()) {
      const float start_ns =
          first_pulse_sample * upgrade_sample_spacing_ns + (crossing - in_time_crossing) * sample_spacing_ns + time_ns;
      for (int sample = 0; sample < table.samples; ++sample) {
        signal[sample] += amplitude * upgrade_shape(sample * upgrade_sample_spacing_ns - start_ns);
      }
    } else {
      // The shape's covariance is mostly that of small delays, so it tells how each point moves with the rising edge.
      constexpr int rising = peak_point - 1;
      const auto& covariance = constants_->parts[crystal.part].shape_covariance;
      const float of_edge = crystal.shape.at(rising - time_ns / sample_spacing_ns) - crystal.shape.value[rising];
      for_each_point(crossing, [&](int sample, int point) {
        const float change = of_edge * covariance(point, rising) / covariance(rising, rising);
        signal[sample] += amplitude * (crystal.shape.value[point] + change);
      });
    }
  }

  /// With a variance of 1. The upgrade's is not correlated.
  std::vector<float> noise(const Vector<sample_count>& correlation) {
    std::vector<float> values(table.samples);
    if (table.is_upgrade()) {
      for (float& value : values) value = normal_(random_);
      return values;
    }
    // Each sample is drawn about what the earlier ones lead one to expect.
    const SymmetricMatrix<sample_count> matrix = matrix_of_lags(correlation);
    for (int sample = 0; sample < sample_count; ++sample) {
      Vector<sample_count> with_earlier{};
      for (int earlier = 0; earlier < sample; ++earlier) with_earlier[earlier] = matrix(sample, earlier);
      const FactoredMatrix among_earlier(matrix, (1U << sample) - 1);
      const Vector<sample_count> weights = among_earlier.solve(with_earlier);
      values[sample] = sqrt(1 - among_earlier.chi2_of(with_earlier)) * normal_(random_);
      for (int earlier = 0; earlier < sample; ++earlier) values[sample] += weights[earlier] * values[earlier];
    }
    return values;
  }

  /// Each sample takes the highest gain that it fits in.
  std::vector<uint32_t> digitised(const std::vector<float>& signal, const Crystal& crystal) {
    const uint32_t too_large = digitised_sample(full_scale, saturated_code);
    std::vector<uint32_t> bits(signal.size(), too_large);
    for (uint32_t gain = 0; gain < gain_count && std::ranges::count(bits, too_large) > 0; ++gain) {
      if (table.is_upgrade() && gain == middle_gain) continue;
      const Amplifier& amplifier = crystal.amplifiers[gain];
      const std::vector<float> unit_noise = noise(constants_->parts[crystal.part].noise_correlation[gain]);
      for (size_t sample = 0; sample < signal.size(); ++sample) {
        const float level =
            amplifier.pedestal + signal[sample] / amplifier.ratio + amplifier.noise * unit_noise[sample];
        const uint32_t counts = to_int(level + 0.5F);
        if (bits[sample] == too_large && counts <= full_scale) bits[sample] = digitised_sample(counts, gain + 1);
      }
    }
    return bits;
  }

  std::mt19937_64 random_;
  std::normal_distribution<float> normal_;
  std::shared_ptr<EcalConstants> constants_;
};

}  // namespace

PulseTable simulate_pulses(const SimulationSettings& settings) {
  Simulation simulation(settings);
  PulseTable pulses = simulation.table;
  for (uint64_t row = 0; row < settings.rows; ++row)
    pulses.add(row % max_crystals, simulation.next(row % max_crystals).sample_bits);
  return pulses;
}

void print_simulated_pulses(const SimulationSettings& settings) {
  Simulation simulation(settings);
  fmt::print("detector_id,part,true_amplitude,true_time");
  for (int sample = 0; sample < simulation.table.samples; ++sample) fmt::print(",adc{0},gain_code{0}", sample);
  fmt::print("\n");
  for (uint64_t row = 0; row < settings.rows; ++row) {
    const CrystalName& name = simulation.table.crystals[row % max_crystals];
    const SimulatedPulse pulse = simulation.next(row % max_crystals);
    fmt::print("{},{},{:.3f},{:.3f}", name.detector_id, part_names[name.part], pulse.amplitude, pulse.time_ns);
    for (const uint32_t bits : pulse.sample_bits) fmt::print(",{},{}", bits & full_scale, bits >> count_bits);
    fmt::print("\n");
  }
}

}  // namespace blau::cms
