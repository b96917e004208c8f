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
constexpr double trigger_pads_per_channel = 0.86;
/// What reaches the calorimeters. The hardest particles count for less, since they are in the beam pipe.
constexpr double momentum_of_average_collision = 650 * GeV, most_momentum = 50 * GeV;

}  // namespace

MuonResponse::MuonResponse(const MuonGeometry& geometry, const DeadParts& dead) : geometry_(geometry), dead_(dead) {
  std::array<std::vector<PartIndex::Part>, MuonGeometry::station_count> stations;
  for (uint32_t channel = 0; channel < geometry.cabling.size(); ++channel) {
    const MuonTile tile = geometry.cabling[channel];
    if (tile.id == 0) continue;
    const MuonRegion& region = geometry.regions[tile.station_region()];
    const bool is_x_strip = tile.columns() == region.x_strips.columns && tile.rows() == region.x_strips.rows;
    const MuonPlace centre = geometry.place(is_x_strip ? region.x_strips : region.y_strips, tile);
    const MuonHalfSize half_size = geometry.half_sizes[centre.size];
    // Chambers stand before and behind the station's plane, so a sloping track meets them to one side.
    const auto range = [](double middle, double half) {
      return PartIndex::Range::around(middle - half, middle + half, 30 * mm + 0.02 * abs(middle));
    };
    stations[tile.station()].push_back(
        {range(centre.x, half_size.x), range(centre.y, half_size.y), static_cast<uint32_t>(tiles_.size())});
    tiles_.push_back({channel, centre, half_size});
  }
  index_ = PartIndex(stations);
}

void MuonResponse::fire(const Crossing& crossing, double efficiency, uint32_t time, Random& random,
                        std::vector<MuonSignal>& signals) const {
  const Vector slopes = (1 / crossing.direction.z) * crossing.direction;
  index_.for_each_near(crossing.plane, crossing.position.x, crossing.position.y, [&](uint32_t index) {
    const Tile& tile = tiles_[index];
    const Vector point = crossing.position + (tile.centre.z - crossing.position.z) * slopes;
    if (abs(point.y - tile.centre.y) > tile.half_size.y || abs(point.x - tile.centre.x) > tile.half_size.x) return;
    if (random.chance(efficiency)) signals.push_back({tile.channel, time});
  });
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
      const Random::Pair offset = random.quick_normals();
      const Vector position = (geometry_.station_z[station] / direction.z) * direction +
                              burst_size * Vector{offset.first, offset.second, 0};
      const uint32_t time = random.chance(0.5) ? 5 + random.below(6) : 2 + random.below(14);
      fire({0, station, position, direction}, background_efficiency, time, random, signals);
    } while (random.chance(another_particle[station]));
  } while (++station < MuonGeometry::station_count && random.chance(next_station));
}

void MuonResponse::digitise(const std::vector<Crossing>& crossings, const std::vector<Impact>& impacts, Random& random,
                            EventBuilder& event) const {
  std::vector<MuonSignal> signals;
  for (const Crossing& crossing : crossings) {
    const uint32_t time = to_bin(static_cast<float>(7.5 + 2 * random.quick_normals().first), 16);
    fire(crossing, particle_efficiency, time, random, signals);
  }
  double activity = 0;
  for (const Impact& impact : impacts) activity += min(impact.momentum, most_momentum) / momentum_of_average_collision;
  for (uint32_t station = 0; station < MuonGeometry::station_count; ++station) {
    for (uint32_t region = 0; region < MuonGeometry::region_count; ++region) {
      for (uint32_t left = random.poisson(activity * bursts[station][region]); left > 0; --left) {
        add_burst(station, region, random, signals);
      }
    }
  }
  std::erase_if(signals, [&](const MuonSignal& signal) {
    return dead_.has_muon_station(geometry_.cabling[signal.channel].station());
  });
  add_muon_banks(event, geometry_, signals, trigger_pads_per_channel);
}

}  // namespace blau::simulated
