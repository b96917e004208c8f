// Four flat stations, each tiled without gaps by four nested regions. Each region is twice the size of the one inside.

#include "input/simulation/nominal_detectors.hpp"

namespace blau {
namespace {

struct Grid {
  uint32_t columns;
  uint32_t rows;

  bool operator==(const Grid&) const = default;
};

struct Strips {
  Grid x;
  Grid y;
};

struct Station {
  float z;
  float half_width;
  float half_height;
  /// A region whose two grids are equal is read as pads.
  std::array<Strips, MuonGeometry::region_count> regions;
  uint32_t boards;
};

constexpr std::array<Strips, 4> front_regions = {
    {{{48, 1}, {8, 8}}, {{48, 2}, {4, 8}}, {{48, 2}, {2, 8}}, {{48, 2}, {2, 8}}}};
constexpr std::array<Strips, 4> rear_regions = {
    {{{12, 8}, {12, 8}}, {{12, 2}, {4, 8}}, {{12, 2}, {2, 8}}, {{12, 2}, {2, 8}}}};
constexpr std::array<Station, MuonGeometry::station_count> stations = {{
    {15270, 4909, 4076, front_regions, 4},
    {16470, 5293, 4398, front_regions, 2},
    {17670, 5677, 4713, rear_regions, 2},
    {18870, 6060, 5029, rear_regions, 2},
}};

constexpr uint32_t file_version = 2;

/// Appends the tiles of a quarter of a region, in the order of the tables.
void add_tiles(std::vector<MuonTile>& tiles, uint32_t station, uint32_t region, uint32_t quarter, Grid grid) {
  for (uint32_t row = 0; row < 2 * grid.rows; ++row) {
    for (uint32_t column = row < grid.rows ? grid.columns : 0; column < 2 * grid.columns; ++column) {
      tiles.push_back(MuonTile::at(station, region, quarter, grid.columns, grid.rows, column, row));
    }
  }
}

MuonHalfSize half_size_of(MuonTile tile) {
  const Station& station = stations[tile.station()];
  const auto shrink = static_cast<float>(4 << (MuonGeometry::region_count - 1 - tile.region()));
  return {station.half_width / shrink / static_cast<float>(tile.columns()),
          station.half_height / shrink / static_cast<float>(tile.rows())};
}

std::array<float, 3> centre_of(MuonTile tile) {
  const MuonHalfSize half_size = half_size_of(tile);
  const float x = static_cast<float>(2 * tile.column() + 1) * half_size.x;
  const float y = static_cast<float>(2 * tile.row() + 1) * half_size.y;
  return {tile.quarter() < 2 ? x : -x, tile.quarter() % 3 == 0 ? y : -y, stations[tile.station()].z};
}

void append_table(std::vector<std::byte>& file, Grid (*grid_of)(const Strips&)) {
  constexpr uint32_t sizes_per_row = 24;
  std::vector<uint32_t> columns;
  std::vector<uint32_t> rows;
  std::vector<float> half_widths;
  std::vector<float> half_heights;
  std::vector<uint32_t> first;
  std::vector<std::byte> centre_lists;
  for (uint32_t station = 0; station < stations.size(); ++station) {
    std::vector<MuonTile> tiles;
    for (uint32_t region = 0; region < MuonGeometry::region_count; ++region) {
      const Grid grid = grid_of(stations[station].regions[region]);
      columns.push_back(grid.columns);
      rows.push_back(grid.rows);
      first.push_back(tiles.size());
      for (uint32_t quarter = 0; quarter < MuonGeometry::quarter_count; ++quarter) {
        add_tiles(tiles, station, region, quarter, grid);
      }
      half_widths.insert(half_widths.end(), sizes_per_row * grid.rows, half_size_of(tiles.back()).x);
      half_heights.insert(half_heights.end(), sizes_per_row * grid.rows, half_size_of(tiles.back()).y);
    }
    append_values(centre_lists, uint64_t{tiles.size()});
    for (const MuonTile tile : tiles) append_values(centre_lists, centre_of(tile));
  }
  append_list(file, columns);
  append_list(file, rows);
  append_list(file, half_widths);
  append_list(file, half_heights);
  append_list(file, first);
  append_values(file, uint64_t{stations.size()});
  file.insert(file.end(), centre_lists.begin(), centre_lists.end());
}

/// A board reads one or two whole quarters of a station.
void append_boards(std::vector<std::byte>& file, uint32_t station) {
  const uint32_t quarters_per_board = MuonGeometry::quarter_count / stations[station].boards;
  std::vector<MuonTile> tiles;
  for (uint32_t quarter = 0; quarter < MuonGeometry::quarter_count; ++quarter) {
    for (uint32_t region = 0; region < MuonGeometry::region_count; ++region) {
      const Strips& strips = stations[station].regions[region];
      add_tiles(tiles, station, region, quarter, strips.x);
      if (strips.y != strips.x) add_tiles(tiles, station, region, quarter, strips.y);
    }
    if ((quarter + 1) % quarters_per_board == 0) {
      append_list(file, tiles);
      tiles.clear();
    }
  }
}

}  // namespace

void add_nominal_muon(GeometryFiles& files) {
  auto& tables = files["muon_tables.bin"];
  append_values(tables, file_version);
  append_table(tables, [](const Strips& strips) { return Grid{strips.x.columns, strips.y.rows}; });
  append_table(tables, [](const Strips& strips) { return strips.x; });
  append_table(tables, [](const Strips& strips) { return strips.y; });

  auto& cabling = files["muon_geometry.bin"];
  append_values(cabling, file_version, uint64_t{MuonGeometry::board_count});
  for (uint32_t station = 0; station < stations.size(); ++station) append_boards(cabling, station);
}

}  // namespace blau
