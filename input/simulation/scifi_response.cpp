#include "input/simulation/scifi_response.hpp"

#include <set>

#include "device/event/units.hpp"
#include "input/simulation/scifi_banks.hpp"
#include "input/simulation/sort_by_key.hpp"

namespace blau::simulated {
namespace {

constexpr uint32_t cells_per_die = SciFiGeometry::cells_per_die;
constexpr uint32_t cells_per_link = SciFiGeometry::cells_per_link;
/// The depth of a mat that gives enough light to be seen.
constexpr double mat_thickness = 0.9 * mm;
/// Steeper particles are mostly soft electrons, which stop in the mat.
constexpr double steepest_slope = 2.2;
constexpr double efficiency = 0.98;
/// The few photons of a crossing put its centre off by this much.
constexpr double light_centre_error = 70 * um;
/// Light spreads at least this far to either side, and further by an exponential with that mean.
constexpr double light_spread = 0.10 * mm, further_light_spread = 0.05 * mm;
/// Of a cell that is lit over its whole width, in thresholds.
constexpr double full_signal = 4;
/// Dark counts of the photodetectors.
constexpr double noise_clusters_per_link = 0.107;

/// A photodetector sends only so many words, and more in the modules next to the beam.
uint32_t most_words(uint32_t channel) { return bit_field(channel, 11, 3) == 0 ? 31 : 10; }

/// `channel` is that of a hit that a decoder makes of the cluster.
void add_true_hits(const StripCluster& cluster, uint32_t channel, std::vector<TrueHit>& hits) {
  const bool in_pieces = cluster.width > 2 * SciFiCluster::widest_in_one_word;
  const uint32_t id = SciFiGeometry::lhcb_id(channel);
  for (const StripSignal& signal : cluster.signals) {
    const bool in_piece = signal.channel + 1 >= channel && signal.channel <= channel + 2;
    if (signal.particle == no_particle || (in_pieces && !in_piece)) continue;
    if (!hits.empty() && hits.back().particle == signal.particle && hits.back().lhcb_id == id) continue;
    hits.push_back({signal.particle, SciFiGeometry::layer_of(channel), id});
  }
}

}  // namespace

SciFiResponse::SciFiResponse(const SciFiGeometry& geometry, uint8_t bank_version, const DeadParts& dead)
    : geometry_(geometry), bank_version_(bank_version), dead_(dead) {
  std::set<uint32_t> links;
  for (const auto& bank : geometry.links) links.insert(bank.begin(), bank.end());
  links.erase(0);
  std::array<std::vector<PartIndex::Part>, SciFiGeometry::layer_count> layers;
  for (const uint32_t link : links) {
    for (const uint32_t first : {link, link + cells_per_die}) {
      dies_.push_back(first);
      const SciFiEnds ends = geometry.ends(first, 0);
      const float begin = geometry.position(first, 0).x0, end = geometry.position(first + cells_per_die - 1, 1).x0;
      layers[SciFiGeometry::layer_of(first)].push_back({PartIndex::Range::around(begin, end, 3 * mm),
                                                        PartIndex::Range::around(ends.y_inner, ends.y_outer, 10 * mm),
                                                        first});
    }
  }
  index_ = PartIndex(layers);
}

void SciFiResponse::collect(const Crossing& crossing, Random& random, std::vector<StripSignal>& signals) const {
  if (!random.chance(efficiency)) return;
  const double dzdy = geometry_.layer_dzdy[crossing.plane], dxdy = geometry_.layer_dxdy[crossing.plane];
  const Vector slopes = (1 / crossing.direction.z) * crossing.direction;
  const Vector on_layer = crossing.position + (dzdy * crossing.position.y) * slopes;
  const double error = light_centre_error * random.quick_normals().first;
  const double half_width = mat_thickness / 2 * min(abs(slopes.x - dxdy * slopes.y), steepest_slope) + light_spread +
                            further_light_spread * random.quick_exponential();

  index_.for_each_near(crossing.plane, on_layer.x - dxdy * on_layer.y, on_layer.y, [&](uint32_t first) {
    const SciFiDie die = geometry_.dies[SciFiGeometry::die_of(first)];
    const SciFiFibres fibres = geometry_.fibres[SciFiGeometry::die_of(first)];
    const Vector point = on_layer + (die.z0 + dzdy * on_layer.y - on_layer.z) * slopes;
    const double x0 = point.x - fibres.dxdy * point.y + error, cell_width = 2 * die.x_step;
    const double rough_cell = (x0 - die.x0) / cell_width;
    if (rough_cell < -0.75 || rough_cell > cells_per_die - 0.25) return;
    const double along = (point.y - fibres.y_inner - 2 * rough_cell * fibres.y_step) / fibres.height;
    if (along < 0 || along > 1) return;
    // Going by the nearest cell's own place takes in its calibration.
    const uint32_t nearest = to_bin(static_cast<float>(rough_cell + 0.5), cells_per_die);
    const double cell = nearest + (x0 - geometry_.position(first + nearest, 0).x0) / cell_width;
    const double half_cells = half_width / abs(cell_width);
    spread_signal(signals, {first, cells_per_die}, crossing.particle, cell, half_cells, 2 * half_cells * full_signal);
  });
}

std::vector<TrueHit> SciFiResponse::digitise(std::vector<Crossing> crossings, Random& random,
                                             EventBuilder& event) const {
  sort_by_key(crossings, [&](const Crossing& crossing) {
    const Vector& at = crossing.position;
    return PartIndex::bin(crossing.plane, at.x - geometry_.layer_dxdy[crossing.plane] * at.y);
  });
  std::vector<StripSignal> signals;
  signals.reserve(4 * crossings.size());
  for (const Crossing& crossing : crossings) collect(crossing, random, signals);
  for (uint32_t left = random.poisson(noise_clusters_per_link * static_cast<double>(dies_.size()) / 2); left > 0;
       --left) {
    const StripRow die{dies_[random.below(dies_.size())], cells_per_die};
    spread_signal(signals, die, no_particle, random.uniform(0, cells_per_die - 1), 0.8, full_signal);
  }

  std::vector<SciFiCluster> clusters;
  std::vector<TrueHit> hits;
  std::vector<uint32_t> channels;
  clusters.reserve(signals.size());
  hits.reserve(signals.size());
  uint32_t link = 0, words = 0;
  for (const StripCluster& found : find_clusters(signals, cells_per_link, cells_per_link)) {
    if (found.first_channel / cells_per_link != link) words = 0;
    link = found.first_channel / cells_per_link;
    words += found.width > SciFiCluster::widest_in_one_word ? 2 : 1;
    if (words > most_words(found.first_channel)) continue;
    clusters.push_back({found.first_channel, found.width, static_cast<uint32_t>(2 * found.centre + 0.5)});
    decode_channels(clusters.back(), bank_version_, channels);
    for (const uint32_t channel : channels) add_true_hits(found, channel, hits);
  }
  std::erase_if(clusters, [&](const SciFiCluster& cluster) { return dead_.has_scifi_channel(cluster.first_channel); });
  add_scifi_banks(event, geometry_, clusters, bank_version_);
  return hits;
}

}  // namespace blau::simulated
