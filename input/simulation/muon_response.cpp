#include "input/simulation/muon_response.hpp"

#include "device/event/units.hpp"

namespace blau::simulated {
namespace {

/// Of each strip or pad. Background is soft, and often stops between the two layers of strips.
constexpr double particle_efficiency = 0.99, background_efficiency = 0.86;

/// Most hits are from showers in the beam pipe and the iron, which are not followed. They come as bursts: this many
/// for an average collision, by station and region.
constexpr std::array<std::array<double, MuonGeometry::region_count>, MuonGeometry::station_count> bursts{
    {{1.6, 1.1, 0.33, 0.07}, {0.68, 0.15, 0.08, 0.12}, {0.72, 0.14, 0.04, 0.015}, {0.39, 0.19, 0.11, 0.04}}};
/// The chance that a burst has one more particle, by station, and the chance that it goes on to the next station.
constexpr std::array<double, MuonGeometry::station_count> another_particle{0.78, 0.72, 0.6, 0.55};
constexpr double next_station = 0.08;
constexpr double burst_size = 55 * mm;

}  // namespace

MuonResponse::MuonResponse(const MuonGeometry& geometry) : geometry_(geometry) {
  for (uint32_t channel = 0; channel < geometry.cabling.size(); ++channel) {
    const MuonTile tile = geometry.cabling[channel];
    if (tile.id == 0) continue;
    const MuonRegion& region = geometry.regions[tile.station_region()];
    const bool is_x_strip = tile.columns() == region.x_strips.columns && tile.rows() == region.x_strips.rows;
    const MuonPlace centre = geometry.place(is_x_strip ? region.x_strips : region.y_strips, tile);
    const MuonHalfSize half_size = geometry.half_sizes[centre.size];
    // Chambers stand before and behind the station's plane, so a sloping track meets them to one side.
    const double margin = 30 * mm + 0.02 * abs(centre.x);
    stations_[tile.station()].add(tiles_.size(), centre.x - half_size.x, centre.x + half_size.x, margin);
    tiles_.push_back({channel, centre, half_size});
  }
}

void MuonResponse::fire(const Crossing& crossing, double efficiency, uint32_t time, Random& random,
                        std::vector<MuonSignal>& signals) const {
  const Vector slopes = (1 / crossing.direction.z) * crossing.direction;
  for (const uint32_t index : stations_[crossing.plane].near(crossing.position.x)) {
    const Tile& tile = tiles_[index];
    const Vector point = crossing.position + (tile.centre.z - crossing.position.z) * slopes;
    if (abs(point.y - tile.centre.y) > tile.half_size.y || abs(point.x - tile.centre.x) > tile.half_size.x) continue;
    if (random.chance(efficiency)) signals.push_back({tile.channel, time});
  }
}

void MuonResponse::add_burst(uint32_t station, uint32_t region, Random& random,
                             std::vector<MuonSignal>& signals) const {
  // The lesser of two numbers favours the pads nearer to the beam.
  const MuonGrid pads = geometry_.regions[station * MuonGeometry::region_count + region].pads;
  const auto any_pad = [&] {
    const MuonPlace place = geometry_.places[pads.first + random.below(12 * pads.columns * pads.rows)];
    return Vector{place.x, place.y, place.z};
  };
  const std::array<Vector, 2> choices{any_pad(), any_pad()};
  const Vector direction = unit(choices[transverse(choices[0]) < transverse(choices[1]) ? 0 : 1]);
  do {
    do {
      const Random::Pair offset = random.two_normals();
      const Vector position = (geometry_.station_z[station] / direction.z) * direction +
                              burst_size * Vector{offset.first, offset.second, 0};
      const uint32_t time = random.chance(0.5) ? 5 + random.below(6) : 2 + random.below(14);
      fire({0, station, position, direction}, background_efficiency, time, random, signals);
    } while (random.chance(another_particle[station]));
  } while (++station < MuonGeometry::station_count && random.chance(next_station));
}

void MuonResponse::digitise(const std::vector<Crossing>& crossings, double activity, Random& random,
                            EventBuilder& event) const {
  std::vector<MuonSignal> signals;
  for (const Crossing& crossing : crossings) {
    const uint32_t time = to_bin(static_cast<float>(7.5 + 2 * random.normal()), 16);
    fire(crossing, particle_efficiency, time, random, signals);
  }
  for (uint32_t station = 0; station < MuonGeometry::station_count; ++station) {
    for (uint32_t region = 0; region < MuonGeometry::region_count; ++region) {
      for (uint32_t left = random.poisson(activity * bursts[station][region]); left > 0; --left) {
        add_burst(station, region, random, signals);
      }
    }
  }
  add_muon_banks(event, geometry_, signals);
}

}  // namespace blau::simulated
