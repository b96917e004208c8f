#include "host/conditions/muon_lookup.hpp"

#include "device/muon/muon_hits.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

// These are part of LHCb's definition of isMuon. A line is a station, from its innermost region outwards.
// clang-format off
constexpr std::array<MuonWindow, 16> x_windows = {{
    {5.2F, 31, 0.06F}, {3.6F, 28, 0.08F}, {2.4F, 21, 0.1F}, {2.4F, 17, 0.15F},
    {5.7F, 30, 0.04F}, {4.4F, 31, 0.06F}, {2.8F, 27, 0.09F}, {2.3F, 22, 0.12F},
    {5.1F, 28, 0.08F}, {3.1F, 33, 0.15F}, {2.3F, 35, 0.23F}, {2.1F, 47, 0.36F},
    {5.8F, 31, 0.07F}, {3.4F, 39, 0.14F}, {2.6F, 56, 0.24F}, {2.8F, 151, 0.49F},
}};
constexpr std::array<MuonWindow, 16> y_windows = {{
    {3.3F, 17, 0.13F}, {2.1F, 15, 0.19F}, {1.7F, 9, 0.19F}, {1.6F, 5, 0.24F},
    {3.6F, 26, 0.11F}, {2.8F, 25, 0.19F}, {1.9F, 16, 0.21F}, {1.8F, 15, 0.32F},
    {4.4F, 30, 0.1F}, {3.3F, 49, 0.22F}, {2.2F, 57, 0.3F}, {2.2F, 92, 0.52F},
    {4.8F, 32, 0.08F}, {3.9F, 55, 0.2F}, {2.6F, 96, 0.34F}, {2.3F, 166, 0.52F},
}};
// clang-format on

/// How a region is divided into cells, which form a grid as its tiles do.
struct CellLayout {
  uint32_t columns;
  uint32_t rows;
  uint32_t x_strips_per_cell;
  uint32_t y_strips_per_cell;
};

CellLayout lay_out_cells(const MuonRegion& region) {
  uint32_t columns = region.read_as_pads() ? 1 : region.y_strips.columns;
  if (region.read_as_pads()) {
    while (region.pads.columns % columns != 0 || region.pads.columns / columns > MuonCells::first_y_bit) ++columns;
  }
  const uint32_t rows = region.x_strips.rows;
  return {columns, rows, region.pads.columns / columns, region.pads.rows / rows};
}

/// 32 cell + bit, with cells counted from the region's first.
uint32_t slot_in_region(MuonTile tile, const MuonRegion& region, const CellLayout& layout) {
  const bool is_x_strip = tile.columns() == region.x_strips.columns && tile.rows() == region.x_strips.rows;
  const uint32_t across = is_x_strip ? layout.x_strips_per_cell : 1;
  const uint32_t up = is_x_strip ? 1 : layout.y_strips_per_cell;
  const auto cell =
      MuonTile::at(0, 0, tile.quarter(), layout.columns, layout.rows, tile.column() / across, tile.row() / up);
  const uint32_t bit = is_x_strip ? tile.column() % across : MuonCells::first_y_bit + tile.row() % up;
  return cell.index_in_region() * MuonCells::bits_per_cell + bit;
}

/// The smallest interval around some values, widened by more than a kernel's rounding errors.
struct Interval {
  float low = infinity;
  float high = -infinity;

  void include(float value) {
    low = min(low, value);
    high = max(high, value);
  }
  float middle() const { return (low + high) / 2; }
  float half_length() const { return (high - low) / 2 + 1; }
};

void find_bounds(const MuonGeometry& muon, const MuonRegion& region, MuonRegionSearch& search) {
  Interval z;
  for (uint32_t quarter = 0; quarter < MuonGeometry::quarter_count; ++quarter) {
    Interval x;
    Interval y;
    for (const MuonGrid grid : {region.pads, region.x_strips, region.y_strips}) {
      const uint32_t tiles = 3U * grid.columns * grid.rows;
      for (const MuonPlace& place : std::span(muon.places).subspan(grid.first + quarter * tiles, tiles)) {
        x.include(place.x);
        y.include(place.y);
        z.include(place.z);
        const MuonHalfSize size = muon.half_sizes[place.size];
        search.largest = {max(search.largest.x, size.x), max(search.largest.y, size.y)};
      }
    }
    search.quarters[quarter] = {x.middle(), y.middle(), x.half_length(), y.half_length()};
  }
  search.z = z.middle();
  search.half_depth = z.half_length();
}

}  // namespace

std::shared_ptr<MuonCells> make_muon_cells(const Geometry& geometry) {
  const MuonGeometry& muon = geometry.muon;
  auto cells = std::make_shared<MuonCells>();
  std::vector<CellLayout> layouts;
  uint32_t sector = 0;
  uint32_t count = 0;
  uint32_t pads = 0;
  for (const MuonRegion& region : muon.regions) {
    const CellLayout layout = layouts.emplace_back(lay_out_cells(region));
    for (uint32_t quarter = 0; quarter < MuonGeometry::quarter_count; ++quarter) {
      count += 3 * layout.columns * layout.rows;
      pads += 3U * region.pads.columns * region.pads.rows;
      cells->first_cell[++sector] = count;
    }
    if (layout.x_strips_per_cell > MuonCells::first_y_bit ||
        layout.y_strips_per_cell > MuonCells::bits_per_cell - MuonCells::first_y_bit || count > MuonCells::max_cells ||
        pads > MuonHits::info.max_rows) {
      throw Error("muon_tables.bin has finer strips or pads than Blau can decode. Check that it is LHCb's file.");
    }
  }

  for (size_t channel = 0; channel < muon.cabling.size(); ++channel) {
    const MuonTile tile = muon.cabling[channel];
    const uint32_t region = tile.station_region();
    const uint32_t first_slot = cells->first_cell[region * MuonGeometry::quarter_count] * MuonCells::bits_per_cell;
    cells->slot_of_channel[channel] = tile.id == 0
                                          ? MuonCells::not_connected
                                          : first_slot + slot_in_region(tile, muon.regions[region], layouts[region]);
  }
  return cells;
}

std::shared_ptr<MuonSearch> make_muon_search(const Geometry& geometry) {
  auto search = std::make_shared<MuonSearch>();
  for (size_t region = 0; region < search->regions.size(); ++region) {
    search->regions[region].x_window = x_windows[region];
    search->regions[region].y_window = y_windows[region];
    find_bounds(geometry.muon, geometry.muon.regions[region], search->regions[region]);
  }
  return search;
}

}  // namespace blau
