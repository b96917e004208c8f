#include "host/conditions/ut_tracking_tables.hpp"

#include "device/ut/ut_hits.hpp"
#include "host/conditions/transport.hpp"

namespace blau {
namespace {

/// A number for each layer: residuals, or the weights of a quantity that is linear in them.
using Layers = std::array<double, UtGeometry::layer_count>;

double dot(const Layers& left, const Layers& right) {
  return left[0] * right[0] + left[1] * right[1] + left[2] * right[2] + left[3] * right[3];
}

Layers minus(Layers left, double factor, const Layers& right) {
  for (size_t layer = 0; layer < left.size(); ++layer) left[layer] -= factor * right[layer];
  return left;
}

Layers only(uint32_t layer) {
  Layers weights{};
  weights[layer] = 1;
  return weights;
}

/// The covariance that scattering gives to the residuals, for p = 1 MeV.
class Scattering {
public:
  explicit Scattering(const UtGeometry& ut) {
    // The geometry files hold no material. These are effective radiation lengths, which give pulls near 1 in
    // the simulation.
    add(ut, 500 * mm, 0.04);    // The last modules on a VELO track, whose kinks its fit cannot see.
    add(ut, 800 * mm, 0.065);   // The VELO's exit window.
    add(ut, 1100 * mm, 0.045);  // RICH1's entrance and gas.
    add(ut, 1900 * mm, 0.025);  // Its mirrors and exit.
    for (const double z : ut.layer_z) add(ut, z, 0.011);
  }

  double covariance(const Layers& left, const Layers& right) const {
    return left[0] * dot(rows_[0], right) + left[1] * dot(rows_[1], right) + left[2] * dot(rows_[2], right) +
           left[3] * dot(rows_[3], right);
  }
  double variance(const Layers& weights) const { return covariance(weights, weights); }
  /// How much of `known` is expected in `wanted`.
  double gain(const Layers& wanted, const Layers& known) const { return covariance(wanted, known) / variance(known); }

private:
  void add(const UtGeometry& ut, double z, double radiation_lengths) {
    const double kink_variance = square(13.6 * MeV) * radiation_lengths;
    for (size_t row = 0; row < rows_.size(); ++row) {
      for (size_t column = 0; column < rows_.size(); ++column) {
        const double levers = max(ut.layer_z[row] - z, 0.) * max(ut.layer_z[column] - z, 0.);
        rows_[row][column] += kink_variance * levers * (1 + ut.layer_dxdy[row] * ut.layer_dxdy[column]);
      }
    }
  }

  std::array<Layers, UtGeometry::layer_count> rows_{};
};

/// The quantities of a pairing, as weights of the residuals.
struct Measures {
  Layers first, second, offset, slope;
  std::array<Layers, 2> misses;

  Measures(const UtTrackingTables& tables, const std::array<uint32_t, 4>& layers)
      : first(only(layers[0])), second(only(layers[1])) {
    const auto z = [&](uint32_t place) -> double { return tables.layers[layers[place]].z; };
    slope = minus({}, 1 / (z(1) - z(0)), minus(first, 1, second));
    offset = minus(first, z(0), slope);
    for (const uint32_t other : {0, 1}) {
      misses[other] = minus(minus(only(layers[2 + other]), 1, offset), z(2 + other), slope);
    }
  }
};

/// The residuals that the field gives, for q/p = 1/MeV.
Layers field_residuals(const Geometry& geometry, double tx, double ty) {
  // A track leaves the VELO through its side or its end, and its line is that of its last few hits.
  constexpr double velo_radius = 42 * mm, velo_end = 750 * mm, last_hits = 0.85;
  constexpr double q_over_p = 1 / (10. * GeV);
  const double z = last_hits * min(velo_end, velo_radius / sqrt(tx * tx + ty * ty));
  Trajectory particle{tx * z, ty * z, z, tx, ty, q_over_p};
  Layers residuals{};
  for (uint32_t layer = 0; layer < UtGeometry::layer_count; ++layer) {
    particle = propagate(geometry.field, particle, geometry.ut.layer_z[layer], 500 * mm);
    const double dxdy = geometry.ut.layer_dxdy[layer];
    residuals[layer] = (particle.x - tx * particle.z - dxdy * (particle.y - ty * particle.z)) / q_over_p;
  }
  return residuals;
}

/// The residuals that come with an offset of one width.
Layers likeliest_scattering(const Scattering& scattering, const Layers& offset) {
  Layers residuals{};
  for (uint32_t layer = 0; layer < residuals.size(); ++layer) {
    residuals[layer] = scattering.covariance(only(layer), offset) / sqrt(scattering.variance(offset));
  }
  return residuals;
}

UtDeflection make_deflection(const Measures& measures, const Scattering& scattering, const Layers& residuals) {
  const double slope = dot(measures.slope, residuals);
  const double lever = dot(measures.offset, residuals) / slope;
  const Layers skew = minus(measures.offset, lever, measures.slope);
  // The skew is all scattering, so it tells how much of the slope is too.
  const double gain = scattering.gain(measures.slope, skew);
  const double first = dot(measures.first, residuals);
  return {.offset_weight = static_cast<float>(-gain / slope),
          .slope_weight = static_cast<float>((1 + gain * lever) / slope),
          .lever = static_cast<float>(lever),
          .skew_variance = static_cast<float>(scattering.variance(skew)),
          .misses = {static_cast<float>(dot(measures.misses[0], residuals)),
                     static_cast<float>(dot(measures.misses[1], residuals))},
          .first_residual = static_cast<float>(abs(first)),
          .growth = static_cast<float>(dot(measures.second, residuals) / first),
          .trade_cost = log(static_cast<float>(abs(slope / dot(measures.slope, measures.second))))};
}

UtPairing make_pairing(const UtTrackingTables& tables, const std::array<uint32_t, 4>& layers,
                       const Scattering& scattering, const Layers& central_residuals) {
  const Measures measures(tables, layers);
  const double growth = make_deflection(measures, scattering, central_residuals).growth;
  const double closure_gain = scattering.gain(measures.misses[1], measures.misses[0]);
  const Layers closure = minus(measures.misses[1], closure_gain, measures.misses[0]);
  UtPairing pairing{
      .per_distance = static_cast<float>(dot(measures.slope, measures.second)),
      .first_spread = static_cast<float>(sqrt(scattering.variance(measures.first))),
      .second_spread = static_cast<float>(sqrt(scattering.variance(minus(measures.second, growth, measures.first)))),
      .closure_gain = static_cast<float>(closure_gain),
      .closure_variance = static_cast<float>(scattering.variance(closure)),
      .closure_noise = static_cast<float>(dot(closure, closure)),
      .slope_noise = static_cast<float>(dot(measures.slope, measures.slope))};
  for (uint32_t place = 0; place < layers.size(); ++place) pairing.layers[place] = tables.layers[layers[place]];
  for (const uint32_t other : {0, 1}) {
    const Layers& miss = measures.misses[other];
    pairing.miss_variances[other] = static_cast<float>(scattering.variance(miss));
    pairing.miss_noises[other] = static_cast<float>(dot(miss, miss));
  }
  return pairing;
}

void measure_outline(const UtGeometry& ut, UtTrackingTables& tables) {
  for (const UtSector& sector : ut.sectors) {
    UtLayer& layer = tables.layers[sector.layer];
    for (const float strip : {0.F, UtGeometry::strips_per_sector - 1.F}) {
      const UtSegment segment = sector.segment(strip);
      tables.stagger = max(tables.stagger, abs(segment.z - ut.layer_z[sector.layer]));
      const uint32_t band = ut_band((segment.y_begin + segment.y_end) / 2);
      const float bottom = (static_cast<float>(band) - 0.5F * ut_bands) * ut_band_height;
      for (const float y : {segment.y_begin, segment.y_end}) {
        if (band > 0) layer.overhang = max(layer.overhang, bottom - y);
        if (band + 1 < ut_bands) layer.overhang = max(layer.overhang, y - bottom - ut_band_height);
        // A track needs three layers, and the stereo layers' corners stand out.
        if (abs(layer.dxdy) > 0.01F) continue;
        tables.half_width = max(tables.half_width, abs(segment.x0) * tables.middle_z / segment.z);
        tables.half_height = max(tables.half_height, abs(y) * tables.middle_z / segment.z);
      }
    }
  }
}

}  // namespace

std::shared_ptr<UtTrackingTables> make_ut_tracking_tables(const Geometry& geometry) {
  constexpr std::array<std::array<uint32_t, 4>, UtTrackingTables::pairing_count> orders{{{0, 3, 1, 2}, {1, 2, 0, 3}}};
  auto made = std::make_shared<UtTrackingTables>();
  UtTrackingTables& tables = *made;
  const UtGeometry& ut = geometry.ut;
  tables.middle_z = (ut.layer_z.front() + ut.layer_z.back()) / 2;
  for (uint32_t layer = 0; layer < UtGeometry::layer_count; ++layer) {
    tables.layers[layer] = {.z = ut.layer_z[layer] - tables.middle_z, .dxdy = ut.layer_dxdy[layer], .number = layer};
  }
  const float outer_squared = square(tables.layers[0].z);
  tables.sagitta_per_miss =
      outer_squared / (2 * outer_squared - square(tables.layers[1].z) - square(tables.layers[2].z));
  measure_outline(ut, tables);

  // The outer layers measure x alone, and y scatters as x does.
  const Scattering scattering(ut);
  const std::array measures{Measures(tables, orders[0]), Measures(tables, orders[1])};
  const Measures& outer = measures[0];
  tables.y_spread = static_cast<float>(sqrt(scattering.variance(outer.offset)));
  tables.ty_per_y = static_cast<float>(scattering.gain(outer.slope, outer.offset));

  constexpr double central_slope = 0.05;
  const double central_bend = dot(outer.slope, field_residuals(geometry, central_slope, central_slope));
  tables.measures_momentum = square(central_bend) > scattering.variance(outer.slope) ? 1 : 0;
  const auto residuals_at = [&](double tx, double ty) {
    return tables.measures_momentum != 0 ? field_residuals(geometry, tx, ty)
                                         : likeliest_scattering(scattering, outer.offset);
  };

  const Layers central_residuals = residuals_at(central_slope, central_slope);
  tables.typical_share = tables.measures_momentum != 0 ? 0.15F : 0.6F;
  for (uint32_t pairing = 0; pairing < orders.size(); ++pairing) {
    tables.pairings[pairing] = make_pairing(tables, orders[pairing], scattering, central_residuals);
  }

  constexpr uint32_t bins = UtTrackingTables::slope_bins;
  const auto slope_of = [](uint32_t bin) { return (bin + 0.5 - 0.5 * bins) * UtTrackingTables::slope_bin_width; };
  for (uint32_t direction = 0; direction < bins * bins; ++direction) {
    // Beyond the UT's outline the field is that of the magnet's poles, which no track there is helped by.
    const double steepest = tables.half_height / tables.middle_z;
    const Layers residuals =
        residuals_at(slope_of(direction % bins), clamp(slope_of(direction / bins), -steepest, steepest));
    for (uint32_t pairing = 0; pairing < orders.size(); ++pairing) {
      tables.deflections[pairing][direction] = make_deflection(measures[pairing], scattering, residuals);
    }
  }
  return made;
}

}  // namespace blau
