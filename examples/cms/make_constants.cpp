#include "make_constants.hpp"

#include <algorithm>
#include <functional>

#include "default_constants.hpp"
#include "stream/error.hpp"

namespace blau::cms {
namespace {

/// A template has a peak of about 1. These keep the fit's arithmetic finite.
constexpr double least_peak = 0.1, max_shape_value = 10;

// The shape of a pulse

/// Of the time in ns since the first point.
using Curve = std::function<float(float)>;

float slope_per_ns(const Curve& curve, float time_ns) { return curve(time_ns + 0.5F) - curve(time_ns - 0.5F); }

/// Straight between the rows, and zero outside them.
Curve read_curve(const std::string& path) {
  const CsvTable table(path);
  const std::vector<double> times = table.numbers("time");
  const std::vector<double> values = table.numbers("value", -max_shape_value, max_shape_value);
  for (size_t row = 1; row < times.size(); ++row) {
    if (times[row] <= times[row - 1]) table.refuse(row, "its time is not after the last. Sort the rows by time.");
  }
  return [times, values](double time_ns) {
    const size_t after = std::ranges::upper_bound(times, time_ns) - times.begin();
    if (after == 0 || time_ns > times.back()) return 0.;
    if (after == times.size()) return values.back();
    return std::lerp(values[after - 1], values[after],
                     (time_ns - times[after - 1]) / (times[after] - times[after - 1]));
  };
}

PulseShape read_shape(const std::string& path) {
  const Curve curve = read_curve(path);
  PulseShape shape{};
  for (int point = 0; point < shape_points; ++point) {
    shape.value[point] = curve(point * sample_spacing_ns);
    shape.slope[point] = slope_per_ns(curve, point * sample_spacing_ns) * sample_spacing_ns;
  }
  // A pulse may begin with a kink, so the first cubic is made to meet the curve halfway instead.
  shape.slope[0] = shape.slope[1] + 8 * curve(sample_spacing_ns / 2) - 4 * (shape.value[0] + shape.value[1]);
  if (shape.value[peak_point] >= least_peak) return shape;
  throw Error("{} has no pulse at 50 ns. Give times in ns from its start, and values with a peak of 1.", path);
}

/// Takes the slopes from the natural cubic spline. Each pass over its equations at least halves their error.
PulseShape shape_through(const Vector<shape_points>& value) {
  constexpr int passes = 24, last = shape_points - 1;
  Vector<shape_points> slope{};
  for (int pass = 0; pass < passes; ++pass) {
    slope[0] = (3 * (value[1] - value[0]) - slope[1]) / 2;
    for (int point = 1; point < last; ++point) {
      slope[point] = (3 * (value[point + 1] - value[point - 1]) - slope[point - 1] - slope[point + 1]) / 4;
    }
    slope[last] = (3 * (value[last] - value[last - 1]) - slope[last - 1]) / 2;
  }
  return {value, slope};
}

/// Least squares for signal = amplitude × (shape - delay × slope) + baseline, where the noise is not correlated.
SampleWeights weights_for(const Curve& curve, const std::string& path) {
  std::array<Vector<3>, upgrade_sample_count> terms{};
  SymmetricMatrix<3> products;
  for (int sample = 0; sample < upgrade_sample_count; ++sample) {
    const float time_ns = (sample - first_pulse_sample) * upgrade_sample_spacing_ns;
    terms[sample] = {curve(time_ns), -slope_per_ns(curve, time_ns), 1};
    for (int row = 0; row < 3; ++row) {
      for (int column = 0; column <= row; ++column) products(row, column) += terms[sample][row] * terms[sample][column];
    }
  }
  if (products(0, 0) < square(least_peak)) {
    throw Error("{} has no pulse within 75 ns. Give times in ns from its start, and values with a peak of 1.", path);
  }
  const FactoredMatrix<3> factored(products);
  SampleWeights weights{};
  for (int sample = 0; sample < upgrade_sample_count; ++sample) {
    const Vector<3> of_sample = factored.solve(terms[sample]);
    weights.amplitude[sample] = of_sample[0];
    weights.delay_ns[sample] = of_sample[1];
  }
  return weights;
}

// The covariance of the shape

using Square = std::array<std::array<double, shape_points>, shape_points>;

Square square_of(const std::function<double(int, int)>& cell) {
  Square square{};
  for (int row = 0; row < shape_points; ++row) {
    for (int column = 0; column < shape_points; ++column) square[row][column] = cell(row, column);
  }
  return square;
}

Square product(const Square& left, const Square& right) {
  return square_of([&](int row, int column) {
    double sum = 0;
    for (int inner = 0; inner < shape_points; ++inner) sum += left[row][inner] * right[inner][column];
    return sum;
  });
}

/// The published matrices have negative eigenvalues, which would outweigh the noise of a large pulse. (C + C sign C) /
/// 2 has zeros in their place. The iteration of Newton and Schulz finds the sign, if no eigenvalue is beyond 1.
SymmetricMatrix<shape_points> without_negative_eigenvalues(const Square& covariance) {
  constexpr int iterations = 80;
  Square sign = covariance;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const Square cube = product(sign, product(sign, sign));
    sign = square_of(
        [&](int row, int column) { return 1.5 * sign[row][column] - 0.25 * (cube[row][column] + cube[column][row]); });
  }
  const Square absolute = product(covariance, sign);
  SymmetricMatrix<shape_points> result;
  for (int row = 0; row < shape_points; ++row) {
    for (int column = 0; column <= row; ++column)
      result(row, column) = (covariance[row][column] + absolute[row][column]) / 2;
  }
  return result;
}

Square barrel_covariance() {
  return square_of(
      [](int row, int column) { return 1e-6 * barrel_covariance_in_millionths[min(row, column)][abs(row - column)]; });
}

Square read_covariance(const std::string& path) {
  constexpr double max_covariance = 0.01;
  const CsvTable table(path);
  if (table.rows() != shape_points)
    throw Error("{} has {} rows. Give one for each of the {} points.", path, table.rows(), shape_points);
  Square covariance{};
  for (int point = 0; point < shape_points; ++point) {
    std::ranges::copy(table.numbers(fmt::format("p{}", point), -max_covariance, max_covariance),
                      covariance[point].begin());
    for (int row = 0; row < point; ++row) {
      if (static_cast<float>(covariance[point][row]) == static_cast<float>(covariance[row][point])) continue;
      table.refuse(
          row, fmt::format("its p{0} differs from p{1} in the row of point {0}. Give a symmetric matrix.", point, row));
    }
  }
  return covariance;
}

// The noise

void read_correlations(const std::string& path, EcalConstants& constants) {
  const CsvTable table(path);
  const std::vector<Part> parts = parts_in(table);
  const std::vector<double> gains = table.numbers("gain");
  std::vector<Vector<sample_count>> correlations(table.rows());
  for (int lag = 0; lag < sample_count; ++lag) {
    const std::vector<double> values = table.numbers(fmt::format("lag{}", lag), lag == 0 ? 1 : -1, 1);
    for (size_t row = 0; row < table.rows(); ++row) correlations[row][lag] = values[row];
  }
  constexpr std::array<double, gain_count> known_gains{12, 6, 1};
  for (size_t row = 0; row < table.rows(); ++row) {
    const size_t gain = std::ranges::find(known_gains, gains[row]) - known_gains.begin();
    if (gain == gain_count) table.refuse(row, fmt::format("its gain is {}. Give 12, 6 or 1.", gains[row]));
    if (!FactoredMatrix(matrix_of_lags(correlations[row])).uses_every_row()) {
      table.refuse(row,
                   "no noise has these correlations: their matrix is not positive definite. Measure all the lags.");
    }
    constants.parts[parts[row]].noise_correlation[gain] = correlations[row];
  }
}

// The crystals

/// Puts a table's columns in place of the defaults.
void read_crystals(const std::string& path, std::span<const CrystalName> names, std::span<Crystal> crystals) {
  const CsvTable table(path);
  std::map<int64_t, size_t> row_of_id;
  for (const int64_t id : detector_ids_in(table)) {
    const size_t row = row_of_id.size();
    if (!row_of_id.emplace(id, row).second) table.refuse(row, "an earlier row has its detector_id. Remove either.");
  }
  std::vector<size_t> rows;
  for (const CrystalName& name : names) {
    if (!row_of_id.contains(name.detector_id)) {
      throw Error("{} has no row for detector_id {}. Add one, or mend that column of the pulses.", path,
                  name.detector_id);
    }
    rows.push_back(row_of_id[name.detector_id]);
  }

  bool has_any = false;
  const auto take = [&](const std::string& column, double lowest, double highest,
                        const std::function<float&(Crystal&)>& field) {
    if (!table.has(column)) return;
    has_any = true;
    const std::vector<double> values = table.numbers(column, lowest, highest);
    for (size_t index = 0; index < rows.size(); ++index) field(crystals[index]) = values[rows[index]];
  };
  take("gev_per_count", 0, 1000, &Crystal::gev_per_count);
  const std::array<std::string, gain_count> gain_names{"high", "middle", "low"};
  for (uint32_t gain = 0; gain < gain_count; ++gain) {
    const auto of_amplifier = [gain](float Amplifier::* member) {
      return [=](Crystal& crystal) -> float& { return crystal.amplifiers[gain].*member; };
    };
    take("pedestal_" + gain_names[gain], 0, 4095, of_amplifier(&Amplifier::pedestal));
    take("noise_" + gain_names[gain], 0.001, 1000, of_amplifier(&Amplifier::noise));
    if (gain != high_gain) take("ratio_" + gain_names[gain], 1, 100, of_amplifier(&Amplifier::ratio));
  }
  if (table.has("p0")) {
    for (int point = 0; point < shape_points; ++point) {
      const std::string column = fmt::format("p{}", point);
      if (!table.has(column)) throw Error("{} has a template without the column {}. Give p0 to p11.", path, column);
      take(column, point == peak_point ? least_peak : -max_shape_value, max_shape_value,
           [point](Crystal& crystal) -> float& { return crystal.shape.value[point]; });
    }
    for (Crystal& crystal : crystals.first(rows.size())) crystal.shape = shape_through(crystal.shape.value);
  }
  if (!has_any)
    throw Error("{} has no column of constants. Name one, such as pedestal_high, noise_high or gev_per_count.", path);
}

Crystal typical_crystal(Part part, bool is_upgrade) {
  Crystal crystal{shape_through(mean_templates[part]), typical_amplifiers, typical_gev_per_count[part], part};
  if (is_upgrade) crystal.amplifiers[low_gain].ratio = upgrade_low_gain_ratio;
  return crystal;
}

}  // namespace

SymmetricMatrix<sample_count> matrix_of_lags(const Vector<sample_count>& correlation) {
  SymmetricMatrix<sample_count> matrix;
  for (int row = 0; row < sample_count; ++row) {
    for (int column = 0; column <= row; ++column) matrix(row, column) = correlation[row - column];
  }
  return matrix;
}

std::shared_ptr<EcalConstants> make_constants(const PulseTable& pulses, const ConstantFiles& files) {
  auto constants = std::make_shared<EcalConstants>();
  std::array<Crystal, part_count> typical{};
  for (const Part part : {barrel, endcap}) {
    typical[part] = typical_crystal(part, pulses.is_upgrade());
    constants->parts[part].noise_correlation.fill(high_gain_correlations[part]);
    const bool is_given = part == endcap && !files.endcap_covariance.empty();
    constants->parts[part].shape_covariance =
        without_negative_eigenvalues(is_given ? read_covariance(files.endcap_covariance) : barrel_covariance());
  }
  if (!pulses.is_upgrade() && !files.shape.empty())
    typical[barrel].shape = typical[endcap].shape = read_shape(files.shape);
  std::ranges::transform(pulses.crystals, constants->crystals.begin(),
                         [&](const CrystalName& name) { return typical[name.part]; });
  if (!files.crystals.empty()) read_crystals(files.crystals, pulses.crystals, constants->crystals);
  if (!files.correlation.empty()) read_correlations(files.correlation, *constants);
  if (pulses.is_upgrade()) {
    constants->weights = weights_for(files.shape.empty() ? Curve(upgrade_shape) : read_curve(files.shape), files.shape);
  }
  return constants;
}

}  // namespace blau::cms
