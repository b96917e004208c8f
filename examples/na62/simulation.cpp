#include "simulation.hpp"

#include <algorithm>
#include <cmath>

#include "stream/error.hpp"

namespace blau {
namespace {

constexpr double focal_length = 17020, refractive_index = 1 + 62.8e-6, electron_radius = 190.7;
constexpr double masses_in_gev[] = {0.000511, 0.105658, 0.139570};
/// The number of photons goes with the square of the radius.
constexpr double photons_of_electron = 14;
/// With the width of a tube, the first makes the resolution 4.7 mm.
constexpr double photon_spread = 1.5, time_spread = 0.1;
/// How far a ring's centre lies from the middle, in x and in y. That is 6 mrad.
constexpr double largest_offset = 100;
constexpr double noise_hits = 1, read_out_window = 100;
/// From a tube's centre to the corner of its cell.
constexpr double tube_reach = 10.4;

}  // namespace

RichSimulation::RichSimulation(const RichTubes& tubes, uint64_t seed) : tubes_(tubes), random_(seed) {
  for (uint32_t channel = 0; channel < RichTubes::channels; ++channel) {
    if (!tubes.by_channel[channel].is_tube) continue;
    channels_.push_back(channel);
    centre_x_ += tubes.by_channel[channel].x;
  }
  if (channels_.empty()) throw Error("the table of tubes has no rows. Give one with the detector's tubes.");
  centre_x_ /= static_cast<float>(channels_.size());
}

RichEvent RichSimulation::next(uint32_t rings) {
  RichEvent event;
  while (event.rings.size() < rings) {
    const RichRing ring = draw_ring();
    add_photons(ring, event);
    event.rings.push_back(ring);
  }
  add_noise(event);
  // A tube fires only once.
  std::ranges::stable_sort(event.hits, {}, &SimulatedHit::channel);
  const auto repeated = std::ranges::unique(event.hits, {}, &SimulatedHit::channel);
  event.hits.erase(repeated.begin(), repeated.end());
  return event;
}

RichRing RichSimulation::draw_ring() {
  const double mass = masses_in_gev[random_() % std::size(masses_in_gev)], momentum = uniform(15, 35);
  const double beta = momentum / std::hypot(momentum, mass);
  return {static_cast<float>(centre_x_ + uniform(-largest_offset, largest_offset)),
          static_cast<float>(uniform(-largest_offset, largest_offset)),
          static_cast<float>(focal_length * std::tan(std::acos(1 / (refractive_index * beta))))};
}

void RichSimulation::add_photons(const RichRing& ring, RichEvent& event) {
  const double mean = photons_of_electron * square(ring.radius / electron_radius);
  for (int left = std::poisson_distribution(mean)(random_); left > 0; --left) {
    const double angle = uniform(-pi, pi), radius = ring.radius + normal(photon_spread);
    const double x = ring.x + radius * std::cos(angle), y = ring.y + radius * std::sin(angle);
    const auto distance_squared = [&](uint32_t channel) {
      return square(tubes_.by_channel[channel].x - x) + square(tubes_.by_channel[channel].y - y);
    };
    const uint32_t nearest = std::ranges::min(channels_, {}, distance_squared);
    if (distance_squared(nearest) > square(tube_reach)) continue;
    event.hits.push_back({nearest, static_cast<float>(normal(time_spread)), static_cast<int>(event.rings.size())});
  }
}

void RichSimulation::add_noise(RichEvent& event) {
  for (int left = std::poisson_distribution(noise_hits)(random_); left > 0; --left) {
    const uint32_t channel = channels_[random_() % channels_.size()];
    event.hits.push_back({channel, static_cast<float>(uniform(-read_out_window / 2, read_out_window / 2)), -1});
  }
}

}  // namespace blau
