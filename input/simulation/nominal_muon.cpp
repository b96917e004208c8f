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

Strips strips_of(uint32_t station, uint32_t region, uint32_t tables_version) {
  if (tables_version == 3) {
    if (station == 0 && region == 1) return {{48, 2}, {4, 16}};
    if (station == 0 && region >= 2) return {{48, 8}, {48, 8}};
    if (station == 3 && region == 3) return {{12, 8}, {12, 8}};
  }
  return stations[station].regions[region];
}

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

void append_table(std::vector<std::byte>& file, uint32_t version, Grid (*grid_of)(const Strips&)) {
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
      const Grid grid = grid_of(strips_of(station, region, version));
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

void add_channels(std::vector<MuonTile>& tiles, uint32_t station, uint32_t region, uint32_t quarter,
                  uint32_t tables_version) {
  const Strips strips = strips_of(station, region, tables_version);
  add_tiles(tiles, station, region, quarter, strips.x);
  if (strips.y != strips.x) add_tiles(tiles, station, region, quarter, strips.y);
}

/// Cabling of version 2. A board reads one or two whole quarters of a station.
void append_boards(std::vector<std::byte>& file, uint32_t tables_version) {
  append_values(file, uint64_t{MuonGeometry::board_count});
  for (uint32_t station = 0; station < stations.size(); ++station) {
    const uint32_t quarters_per_board = MuonGeometry::quarter_count / stations[station].boards;
    for (uint32_t first = 0; first < MuonGeometry::quarter_count; first += quarters_per_board) {
      std::vector<MuonTile> tiles;
      for (uint32_t quarter = first; quarter < first + quarters_per_board; ++quarter) {
        for (uint32_t region = 0; region < MuonGeometry::region_count; ++region) {
          add_channels(tiles, station, region, quarter, tables_version);
        }
      }
      append_list(file, tiles);
    }
  }
}

constexpr size_t channels_per_link = MuonGeometry::channels_per_link;
constexpr size_t channels_per_half_board = MuonGeometry::links_per_half_board * channels_per_link;

/// A link reads part of one region of one quarter, and a half board part of one side of one station. Spare places are
/// 0.
std::vector<MuonTile> lay_out_links(uint32_t tables_version) {
  std::vector<MuonTile> tiles;
  for (uint32_t station = 0; station < stations.size(); ++station) {
    for (uint32_t quarter = 0; quarter < MuonGeometry::quarter_count; ++quarter) {
      for (uint32_t region = 0; region < MuonGeometry::region_count; ++region) {
        add_channels(tiles, station, region, quarter, tables_version);
        tiles.resize(round_up(tiles.size(), channels_per_link));
      }
      if (quarter % 2 == 1) tiles.resize(round_up(tiles.size(), channels_per_half_board));
    }
  }
  tiles.resize(MuonGeometry::half_board_count * channels_per_half_board);
  return tiles;
}

/// Cabling of version 3.
void append_links(std::vector<std::byte>& file, uint32_t tables_version) {
  const std::vector<MuonTile> tiles = lay_out_links(tables_version);
  for (size_t first = 0; first < tiles.size(); first += 2 * channels_per_half_board) {
    append_values(file, tiles[first].station());
  }
  std::array<uint32_t, MuonGeometry::half_board_count> active_links{};
  std::vector<std::array<uint32_t, 2>> regions_and_quarters;
  for (size_t first = 0; first < tiles.size(); first += channels_per_link) {
    if (tiles[first].id != 0) ++active_links[first / channels_per_half_board];
    regions_and_quarters.push_back({tiles[first].region(), tiles[first].quarter()});
  }
  append_values(file, active_links);
  append_by_column(file, regions_and_quarters);
  for (const MuonTile tile : tiles) append_values(file, tile);
}

}  // namespace

void add_nominal_muon(GeometryFiles& files, const GeometryVersions& versions) {
  const uint32_t version = versions.muon_tables;
  auto& tables = files["muon_tables.bin"];
  append_values(tables, version);
  append_table(tables, version, [](const Strips& strips) { return Grid{strips.x.columns, strips.y.rows}; });
  append_table(tables, version, [](const Strips& strips) { return strips.x; });
  append_table(tables, version, [](const Strips& strips) { return strips.y; });

  auto& cabling = files["muon_geometry.bin"];
  append_values(cabling, versions.muon_cabling);
  versions.muon_cabling == 2 ? append_boards(cabling, version) : append_links(cabling, version);
}

}  // namespace blau
