#include "input/simulation/ut_response.hpp"

#include "device/event/units.hpp"
#include "input/simulation/ut_banks.hpp"

namespace blau::simulated {
namespace {

constexpr uint32_t strips = UtGeometry::strips_per_sector;
constexpr double thickness = 0.3 * mm;
/// The geometry's sectors reach the beam, but the sensors have a hole.
constexpr double hole_radius = 33.4 * mm;
constexpr double efficiency = 0.995;
constexpr double diffusion = 3 * um;
/// Of a particle at right angles, in thresholds.
constexpr double typical_signal = 4.5;
/// Knock-on electrons that stay in the sensor, which widen a cluster on one side.
constexpr double knock_on_chance = 0.085, knock_on_range = 0.3 * mm;
constexpr double noise_per_strip = 1.23e-4;
constexpr uint32_t widest_cluster = 4;
/// So a typical signal is near the middle of the range of a strip's charge.
constexpr float counts_per_threshold = 3;

void add_true_hits(const StripCluster& cluster, const UtLane& lane, uint32_t strip, std::vector<TrueHit>& hits) {
  for (const StripSignal& signal : cluster.signals) {
    if (signal.particle != no_particle) hits.push_back({signal.particle, lane.layer, lane.first_id + strip});
  }
}

/// For each of its strips.
std::vector<uint32_t> charges_of(const StripCluster& cluster) {
  std::vector<float> sums(cluster.width);
  for (const StripSignal& signal : cluster.signals) sums[signal.channel - cluster.first_channel] += signal.size;
  std::vector<uint32_t> charges;
  charges.reserve(sums.size());
  for (const float sum : sums)
    charges.push_back(to_bin(counts_per_threshold * sum + 0.5F, UtStrip::highest_charge + 1));
  return charges;
}

}  // namespace

UtResponse::UtResponse(const UtGeometry& geometry, const DeadParts& dead) : geometry_(geometry), dead_(dead) {
  for (uint32_t board = 0; board < UtGeometry::max_boards; ++board) {
    for (uint32_t lane = 0; lane < UtGeometry::lanes_per_board; ++lane) {
      const UtLane input = geometry.lanes[board][lane];
      if (input.connected()) readouts_[input.sector] = {board, lane, true};
    }
  }
  std::array<std::vector<PartIndex::Part>, UtGeometry::layer_count> layers;
  for (uint32_t index = 0; index < UtGeometry::sector_count; ++index) {
    const UtSector& sector = geometry.sectors[index];
    layers[sector.layer].push_back({PartIndex::Range::around(sector.x0, sector.x0 + strips * sector.x_step, 10 * mm),
                                    PartIndex::Range::around(sector.y_begin, sector.y_begin + sector.height, 20 * mm),
                                    index});
  }
  sectors_ = PartIndex(layers);
}

void UtResponse::collect(const Crossing& crossing, uint32_t index, Random& random,
                         std::vector<StripSignal>& signals) const {
  const Vector slopes = (1 / crossing.direction.z) * crossing.direction;
  const UtSector& sector = geometry_.sectors[index];
  const auto strip_at = [&](const Vector& point) {
    return (point.x - sector.dxdy * point.y - sector.x0) / sector.x_step;
  };
  const Vector point = crossing.at(sector.z + strip_at(crossing.at(sector.z)) * sector.z_step);
  const double strip = strip_at(point);
  const double along = (point.y - sector.y_begin - strip * sector.y_step) / sector.height;
  if (along < 0 || along > 1 || strip < -0.5 || strip >= strips - 0.5 || transverse(point) < hole_radius) return;
  if (!random.chance(efficiency)) return;

  const StripRow row{index * strips, strips};
  const double half_width =
      (thickness / 2 * min(abs(slopes.x - sector.dxdy * slopes.y), 5.) + diffusion) / sector.pitch;
  const double size = typical_signal * (0.8 + 0.3 * random.quick_exponential()) * length(slopes);
  spread_signal(signals, row, crossing.particle, strip, half_width, size);
  if (random.chance(knock_on_chance)) {
    const double half_range = knock_on_range * random.exponential() / (2 * sector.pitch);
    spread_signal(signals, row, crossing.particle, strip + random.sign() * half_range, half_range,
                  typical_signal * half_range);
  }
}

std::vector<TrueHit> UtResponse::digitise(const std::vector<Crossing>& crossings, Random& random,
                                          EventBuilder& event) const {
  constexpr uint32_t channels = UtGeometry::sector_count * strips;
  std::vector<StripSignal> signals;
  signals.reserve(2 * crossings.size());
  for (const Crossing& crossing : crossings) {
    const Vector& at = crossing.position;
    sectors_.for_each_near(crossing.plane, at.x - geometry_.layer_dxdy[crossing.plane] * at.y, at.y,
                           [&](uint32_t sector) { collect(crossing, sector, random, signals); });
  }
  for (uint32_t left = random.poisson(noise_per_strip * channels); left > 0; --left) {
    signals.push_back({random.below(channels), no_particle, 1});
  }
  return geometry_.bank_version == 3 ? send_clusters(signals, event) : send_strips(signals, event);
}

std::vector<TrueHit> UtResponse::send_clusters(std::vector<StripSignal>& signals, EventBuilder& event) const {
  std::vector<UtCluster> clusters;
  std::vector<TrueHit> hits;
  for (const StripCluster& cluster : find_clusters(signals, strips, widest_cluster)) {
    const uint32_t sector = cluster.first_channel / strips;
    const Readout readout = readouts_[sector];
    if (!readout.connected) continue;
    const auto quarters = static_cast<uint32_t>(4 * (cluster.first_channel % strips + cluster.centre) + 0.5);
    if (!dead_.has_ut_sector(sector)) clusters.push_back({readout.board, readout.lane, quarters, cluster.width});
    add_true_hits(cluster, geometry_.lanes[readout.board][readout.lane], quarters / 4, hits);
  }
  add_ut_banks(event, geometry_, clusters);
  return hits;
}

std::vector<TrueHit> UtResponse::send_strips(std::vector<StripSignal>& signals, EventBuilder& event) const {
  for (StripSignal& signal : signals) {
    if (geometry_.sectors[signal.channel / strips].reversed != 0) signal.channel ^= strips - 1;
  }
  std::vector<UtStrip> sent;
  std::vector<TrueHit> hits;
  std::array<uint32_t, UtGeometry::sector_count> fired{};
  for (const StripCluster& run : find_clusters(signals, strips, strips)) {
    const uint32_t sector = run.first_channel / strips;
    const Readout readout = readouts_[sector];
    fired[sector] += run.width;
    if (!readout.connected || fired[sector] > UtStrip::most_in_lane) continue;
    uint32_t strip = run.first_channel % strips, sum = 0, moment = 0;
    for (const uint32_t charge : charges_of(run)) {
      if (!dead_.has_ut_sector(sector)) sent.push_back({readout.board, readout.lane, strip, charge});
      sum += charge;
      moment += charge * strip++;
    }
    const uint32_t nearest_strip = (2 * moment + sum) / (2 * sum);
    add_true_hits(run, geometry_.lanes[readout.board][readout.lane], nearest_strip, hits);
  }
  add_ut_strip_banks(event, geometry_, sent);
  return hits;
}

}  // namespace blau::simulated
