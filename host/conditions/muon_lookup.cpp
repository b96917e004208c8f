#include "host/conditions/muon_lookup.hpp"

#include "device/event/units.hpp"
#include "device/muon/muon_hits.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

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

/// More than a kernel's rounding errors.
constexpr float margin = 1 * mm;

/// The smallest interval around some others, widened by the margin.
struct Interval {
  float low = infinity;
  float high = -infinity;

  void include(float centre, float half_size) {
    low = min(low, centre - half_size);
    high = max(high, centre + half_size);
  }
  float middle() const { return (low + high) / 2; }
  float half_length() const { return (high - low) / 2 + margin; }
};

/// Calls visit(quarter, place, half-size) for every pad and strip.
void for_each_tile(const MuonGeometry& muon, const MuonRegion& region, auto&& visit) {
  for (const MuonGrid grid : {region.pads, region.x_strips, region.y_strips}) {
    const uint32_t per_quarter = 3U * grid.columns * grid.rows;
    for (uint32_t tile = 0; tile < MuonGeometry::quarter_count * per_quarter; ++tile) {
      const MuonPlace& place = muon.places[grid.first + tile];
      visit(tile / per_quarter, place, muon.half_sizes[place.size]);
    }
  }
}

/// Also widens `z` to hold the region.
MuonRegionSearch find_bounds(const MuonGeometry& muon, const MuonRegion& region, Interval& z) {
  std::array<Interval, MuonGeometry::quarter_count> x, y;
  for_each_tile(muon, region, [&](uint32_t quarter, const MuonPlace& place, MuonHalfSize size) {
    x[quarter].include(place.x, size.x);
    y[quarter].include(place.y, size.y);
    z.include(place.z, 0);
  });
  MuonRegionSearch bounds{.hole = {infinity, infinity}};
  for (uint32_t quarter = 0; quarter < MuonGeometry::quarter_count; ++quarter) {
    bounds.quarters[quarter] = {x[quarter].middle(), y[quarter].middle(), x[quarter].half_length(),
                                y[quarter].half_length()};
  }
  for_each_tile(muon, region, [&](uint32_t quarter, const MuonPlace& place, MuonHalfSize size) {
    // A tile lies beside the hole, or above or below it.
    const float x_edge = abs(place.x) - size.x - margin, y_edge = abs(place.y) - size.y - margin;
    if (x_edge / x[quarter].half_length() > y_edge / y[quarter].half_length()) {
      bounds.hole.x = min(bounds.hole.x, x_edge);
    } else {
      bounds.hole.y = min(bounds.hole.y, y_edge);
    }
  });
  return bounds;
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
  const MuonRegion* region = geometry.muon.regions.data();
  for (MuonStationSearch& station : search->stations) {
    Interval z;
    for (MuonRegionSearch& bounds : station.regions) bounds = find_bounds(geometry.muon, *region++, z);
    station.z = z.middle();
    station.half_depth = z.half_length();
  }
  return search;
}

}  // namespace blau
