#include "commands/collisions.hpp"

#include <numbers>

#include "packing.hpp"

namespace blau::inline atlas {
namespace {

constexpr BarrelTracker tracker;
constexpr double sensor_thickness = 0.25 * mm, charge_spread = 0.015 * mm, efficiency = 0.99;
/// 13.6 MeV times the root of a layer's 2.5% of a radiation length.
constexpr double scattering_momentum = 2.15 * MeV;
constexpr uint32_t noise_hits_per_layer = 40;

struct Flight {
  double x = 0, y = 0, z, direction, cot_theta, curvature;

  double radius() const { return std::hypot(x, y); }
  /// The angle between the path and the radius.
  double incidence() const { return std::remainder(direction - std::atan2(y, x), 2 * std::numbers::pi); }

  void advance(double path) {
    const double turn = curvature * path;
    x += (std::sin(direction + turn) - std::sin(direction)) / curvature;
    y -= (std::cos(direction + turn) - std::cos(direction)) / curvature;
    z += cot_theta * path;
    direction += turn;
  }

  /// By Newton's method.
  void go_to(double target) {
    advance(target - radius());
    for (int step = 0; step < 3; ++step) advance((target - radius()) / std::cos(incidence()));
  }

  void scatter(double pt, Dice& dice) {
    const double secant = std::hypot(1, cot_theta);
    const double angle = scattering_momentum / (pt * std::sqrt(secant));
    direction += dice.gaussian(angle * secant);
    cot_theta += dice.gaussian(angle * secant * secant);
  }
};

/// Where a particle crosses a module, in mm from its corner, and how far it moves each way within the sensor.
struct Crossing {
  uint32_t module;
  double across, along, across_spread, along_spread;
};

/// Calls fire(channel) for those that the charge reaches.
void for_each_reached(double centre, double spread, double pitch, uint32_t channels, const auto& fire) {
  const double reach = std::abs(spread) / 2 + charge_spread;
  const auto last = std::min<int64_t>(std::floor((centre + reach) / pitch), channels - 1);
  for (auto channel = std::max<int64_t>(std::floor((centre - reach) / pitch), 0); channel <= last; ++channel) {
    fire(static_cast<uint32_t>(channel));
  }
}

void fire_pixels(const BarrelLayer& layer, const Crossing& at, int particle, std::vector<TrueHit>& hits) {
  for_each_reached(at.along, at.along_spread, layer.module_length / layer.columns, layer.columns, [&](uint32_t column) {
    for_each_reached(at.across, at.across_spread, layer.row_pitch(), layer.rows,
                     [&](uint32_t row) { hits.push_back({channel_at(at.module, column, row), particle}); });
  });
}

void fire_strips(const BarrelLayer& layer, const Crossing& at, int particle, std::vector<TrueHit>& hits) {
  for (const uint32_t side : {0, 1}) {
    const double across = at.across + side * tracker.stereo_angle * (at.along - layer.module_length / 2);
    for_each_reached(across, at.across_spread, layer.row_pitch(), layer.rows,
                     [&](uint32_t row) { hits.push_back({channel_at(at.module, side, row), particle}); });
  }
}

void record(const BarrelLayer& layer, bool has_strips, const Flight& flight, int particle, Dice& dice,
            TrackerResponse& response) {
  const double phi = std::atan2(flight.y, flight.x);
  const double stave = (phi + pi) / layer.stave_angle();
  const double place = flight.z / layer.module_length + layer.modules_per_stave / 2.0;
  if (place < 0 || place >= layer.modules_per_stave || stave >= layer.staves) return;
  const Crossing crossing{.module = layer.first_module + static_cast<uint32_t>(stave) * layer.modules_per_stave +
                                    static_cast<uint32_t>(place),
                          .across = std::fmod(stave, 1) * layer.rows * layer.row_pitch(),
                          .along = std::fmod(place, 1) * layer.module_length,
                          .across_spread = sensor_thickness * std::tan(flight.incidence()),
                          .along_spread = sensor_thickness * flight.cot_theta};
  if (has_strips) fire_strips(layer, crossing, particle, response.strips);
  if (!has_strips) fire_pixels(layer, crossing, particle, response.pixels);
  const double measured_phi = phi + dice.gaussian((has_strips ? 0.02 : 0.012) * mm) / layer.radius;
  response.points.push_back({position_at(layer.radius * std::cos(measured_phi), layer.radius * std::sin(measured_phi),
                                         flight.z + dice.gaussian((has_strips ? 0.7 : 0.1) * mm)),
                             particle});
}

/// Calls visit(layer, whether it has strips), from the inside out.
void for_each_layer(const auto& visit) {
  for (const BarrelLayer& layer : tracker.pixel_layers) visit(layer, false);
  for (const BarrelLayer& layer : tracker.strip_layers) visit(layer, true);
}

}  // namespace

std::vector<TrueParticle> simulate_pile_up(Dice& dice) {
  std::vector<TrueParticle> particles;
  for (int collision = 0; collision < 30; ++collision) {
    const double z = dice.gaussian(luminous_length);
    for (uint32_t left = dice.below(25); left > 0; --left) {
      particles.push_back({dice.below(2) == 0 ? 1.0 : -1.0, 250 * MeV + dice.exponential(500 * MeV),
                           dice.between(-1.4, 1.4), dice.between(-pi, pi), z});
    }
  }
  return particles;
}

TrackerResponse simulate_tracker(const std::vector<TrueParticle>& particles, Dice& dice) {
  TrackerResponse response;
  for (size_t index = 0; index < particles.size(); ++index) {
    const TrueParticle& particle = particles[index];
    if (particle.charge == 0) continue;
    Flight flight{0, 0, particle.z, particle.phi, std::sinh(particle.eta), particle.curvature()};
    for_each_layer([&](const BarrelLayer& layer, bool has_strips) {
      flight.go_to(layer.radius);
      if (dice.between(0, 1) < efficiency) record(layer, has_strips, flight, static_cast<int>(index), dice, response);
      flight.scatter(particle.pt, dice);
    });
  }
  for_each_layer([&](const BarrelLayer& layer, bool has_strips) {
    for (uint32_t hit = 0; hit < noise_hits_per_layer; ++hit) {
      const double phi = dice.between(-pi, pi);
      const double z = dice.between(-0.5, 0.5) * layer.modules_per_stave * layer.module_length;
      record(layer, has_strips, {layer.radius * std::cos(phi), layer.radius * std::sin(phi), z, phi}, -1, dice,
             response);
    }
  });
  return response;
}

std::vector<uint32_t> pack_true_hits(const std::vector<TrueHit>& hits) {
  std::vector<Channel> channels;
  for (const TrueHit& hit : hits) channels.push_back(hit.channel);
  return pack_hit_stream(std::move(channels));
}

}  // namespace blau::inline atlas
