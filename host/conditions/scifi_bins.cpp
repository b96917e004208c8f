#include "host/conditions/scifi_bins.hpp"

#include <algorithm>
#include <vector>

namespace blau {
namespace {

constexpr uint32_t dies_per_zone = SciFiGeometry::die_count / SciFiGeometry::zone_count;

/// The x0 that a die's hits can have.
struct Extent {
  uint32_t die;
  float low = infinity, high = -infinity;
};

uint32_t first_channel_of(uint32_t die) { return SciFiGeometry::first_channel + die * SciFiGeometry::cells_per_die; }

/// The dies that exist, towards +x.
std::vector<Extent> dies_of_zone(const SciFiGeometry& scifi, uint32_t zone) {
  std::vector<Extent> dies;
  for (uint32_t die = zone * dies_per_zone; die < (zone + 1) * dies_per_zone; ++die) {
    constexpr uint32_t modules = SciFiBins::per_zone / 64;
    if (scifi.fibres[die].height == 0 || bit_field(first_channel_of(die), 11, 3) >= modules) continue;
    Extent& extent = dies.emplace_back(Extent{die});
    for (uint32_t half_cell = 0; half_cell < 2 * SciFiGeometry::cells_per_die; ++half_cell) {
      const float x0 = scifi.position(first_channel_of(die) + half_cell / 2, half_cell % 2).x0;
      extent = {die, min(extent.low, x0), max(extent.high, x0)};
    }
  }
  std::ranges::stable_sort(dies, {}, &Extent::low);
  return dies;
}

void place_zone(const SciFiGeometry& scifi, uint32_t zone, SciFiBins& bins, std::vector<uint32_t>& bin_of_die) {
  const std::vector<Extent> dies = dies_of_zone(scifi, zone);
  if (dies.empty()) return;
  const auto size = static_cast<uint32_t>(dies.size());
  const uint32_t first_bin = (SciFiBins::per_zone - size) / 2;
  SciFiBins::Ruler& ruler = bins.rulers[zone / 2];
  if (ruler.per_mm == 0) {
    // An even share includes half of the gap between modules, at either end.
    constexpr float half_gap = 3.5F;
    ruler.per_mm = static_cast<float>(size) / (dies.back().high - dies.front().low + 2 * half_gap);
    ruler.at_beam = static_cast<float>(first_bin) - (dies.front().low - half_gap) * ruler.per_mm;
  }
  for (uint32_t bin = first_bin; const Extent& extent : dies) {
    constexpr float rounding = 0.01F;
    const float low = (static_cast<float>(bin) - ruler.at_beam) / ruler.per_mm, high = low + 1 / ruler.per_mm;
    ruler.overhang = max(ruler.overhang, max(low - extent.low, extent.high - high) + rounding);
    bin_of_die[extent.die] = zone * SciFiBins::per_zone + bin++;
    bins.first_channel[bin_of_die[extent.die]] = first_channel_of(extent.die);
  }
}

}  // namespace

std::shared_ptr<SciFiBins> make_scifi_bins(const Geometry& geometry) {
  const SciFiGeometry& scifi = geometry.scifi;
  auto bins = std::make_shared<SciFiBins>();
  std::vector<uint32_t> bin_of_die(SciFiGeometry::die_count, SciFiBins::not_connected);
  for (uint32_t zone = 0; zone < SciFiGeometry::zone_count; ++zone) place_zone(scifi, zone, *bins, bin_of_die);

  for (auto& links : bins->of_link) links.fill(SciFiBins::not_connected);
  // In the older cabling a bank's spare links name the photodetectors of the next bank, so the lowest link has them.
  for (uint32_t link = 0; link < SciFiGeometry::links_per_bank; ++link) {
    for (uint32_t bank = 0; bank < SciFiGeometry::max_banks; ++bank) {
      if (scifi.links[bank][link] == 0) continue;
      const uint32_t die = SciFiGeometry::die_of(scifi.links[bank][link]);
      if (bin_of_die[die] == SciFiBins::not_connected) continue;
      bins->of_link[bank][link] = bin_of_die[die + 1] << 16 | bin_of_die[die];
      bin_of_die[die] = SciFiBins::not_connected;
    }
  }
  return bins;
}

}  // namespace blau
