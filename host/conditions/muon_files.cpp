#include "host/conditions/detector_files.hpp"

namespace blau {
namespace {

constexpr uint32_t region_total = MuonGeometry::station_count * MuonGeometry::region_count;

/// One of the three tables of muon_tables.bin, for pads, x strips or y strips. Regions are 4 station + region.
struct Table {
  std::vector<uint32_t> columns;
  std::vector<uint32_t> rows;
  std::vector<float> half_widths;
  std::vector<float> half_heights;
  /// Each region's first tile in its station's list.
  std::vector<uint32_t> first;
  /// x, y and z of each tile.
  std::array<std::vector<float>, MuonGeometry::station_count> centres;
};

/// Chambers differ in size, so a region lists a size for each row of each half of each block of the grid.
uint32_t sizes_in_region(uint32_t rows) { return 24 * rows; }
uint32_t tiles_in_region(uint32_t columns, uint32_t rows) { return 12 * columns * rows; }

std::vector<uint32_t> read_per_region(FileCursor& file, const char* what) {
  file.expect<uint64_t>(region_total, "the number of regions");
  return file.read<uint32_t>(region_total, what);
}

Table read_table(FileCursor& file) {
  Table table;
  table.columns = read_per_region(file, "the grids");
  table.rows = read_per_region(file, "the grids");
  uint64_t sizes = 0;
  for (uint32_t region = 0; region < region_total; ++region) {
    // A tile's ID has no room for more.
    if (table.columns[region] - 1 >= 63 || table.rows[region] - 1 >= 16) {
      file.refuse("a grid of {} by {} tiles is impossible", table.columns[region], table.rows[region]);
    }
    sizes += sizes_in_region(table.rows[region]);
  }
  for (auto* half_sizes : {&table.half_widths, &table.half_heights}) {
    const auto count = file.read<uint64_t>("the number of tile sizes");
    *half_sizes = file.read_lengths(count, "the tiles' sizes");
    if (count < sizes) file.refuse("it lists {} tile sizes, where its grids need {}", count, sizes);
  }
  table.first = read_per_region(file, "the regions' first tiles");
  file.expect<uint64_t>(MuonGeometry::station_count, "the number of stations");
  for (auto& centres : table.centres) {
    const auto count = file.read<uint64_t>("the number of tiles");
    centres = file.read_lengths(3 * min<uint64_t>(count, file.size()), "the tiles' centres");
  }
  return table;
}

/// Packs the regions of the file's tables into the geometry's arrays.
class GridPacker {
public:
  GridPacker(const FileCursor& file, MuonGeometry& muon) : file_(file), muon_(muon) {}

  MuonGrid add(const Table& table, uint32_t region) {
    const uint32_t columns = table.columns[region];
    const uint32_t rows = table.rows[region];
    const std::vector<float>& centres = table.centres[region / MuonGeometry::region_count];
    const uint32_t tiles = tiles_in_region(columns, rows);
    if (uint64_t{table.first[region]} + tiles > centres.size() / 3)
      file_.refuse("its grids overrun its lists of tiles");
    if (places_ + tiles > MuonGeometry::max_places || sizes_ + sizes_in_region(rows) > MuonGeometry::max_half_sizes) {
      file_.refuse("it has more tiles than Blau has room for");
    }

    const MuonGrid grid{static_cast<uint16_t>(columns), static_cast<uint16_t>(rows), places_};
    for (uint32_t quarter = 0; quarter < MuonGeometry::quarter_count; ++quarter) {
      for (uint32_t row = 0; row < 2 * rows; ++row) {
        for (uint32_t column = row < rows ? columns : 0; column < 2 * columns; ++column) {
          const uint32_t index = MuonTile::at(0, 0, quarter, columns, rows, column, row).index_in_region();
          const uint32_t size = 6 * rows * quarter + 4 * row - 2 * min(row + 1, rows) + 2 * column / columns;
          const float* centre = &centres[3 * (table.first[region] + index)];
          muon_.places[places_ + index] = {centre[0], centre[1], centre[2], sizes_ + size};
        }
      }
    }
    places_ += tiles;
    add_sizes(table, region);
    return grid;
  }

private:
  void add_sizes(const Table& table, uint32_t region) {
    uint32_t first = 0;
    for (uint32_t earlier = 0; earlier < region; ++earlier) first += sizes_in_region(table.rows[earlier]);
    for (uint32_t index = first; index < first + sizes_in_region(table.rows[region]); ++index) {
      muon_.half_sizes[sizes_++] = {table.half_widths[index], table.half_heights[index]};
    }
  }

  const FileCursor& file_;
  MuonGeometry& muon_;
  uint32_t places_ = 0;
  uint32_t sizes_ = 0;
};

void find_station_z(MuonGeometry& muon) {
  for (uint32_t station = 0; station < MuonGeometry::station_count; ++station) {
    double sum = 0;
    uint32_t count = 0;
    for (uint32_t region = 0; region < MuonGeometry::region_count; ++region) {
      const MuonGrid pads = muon.regions[station * MuonGeometry::region_count + region].pads;
      const uint32_t tiles = tiles_in_region(pads.columns, pads.rows);
      for (uint32_t tile = 0; tile < tiles; ++tile) sum += muon.places[pads.first + tile].z;
      count += tiles;
    }
    muon.station_z[station] = static_cast<float>(sum / count);
  }
}

/// Files without a version pack the same fields more tightly.
MuonTile tile_from_old_id(uint32_t id) {
  return MuonTile::at(bit_field(id, 15, 3) % MuonGeometry::station_count, bit_field(id, 13, 2), bit_field(id, 11, 2),
                      bit_field(id, 18, 6), bit_field(id, 24, 4), bit_field(id, 4, 7), bit_field(id, 0, 4));
}

bool is_read_out(MuonTile tile, const MuonGeometry& muon) {
  const MuonRegion& region = muon.regions[tile.station_region()];
  const auto has_grid = [&](MuonGrid grid) { return tile.columns() == grid.columns && tile.rows() == grid.rows; };
  const bool inside = tile.column() < 2 * tile.columns() && tile.row() < 2 * tile.rows();
  const bool in_hole = tile.column() < tile.columns() && tile.row() < tile.rows();
  return tile.id >> 29 == 0 && (has_grid(region.x_strips) || has_grid(region.y_strips)) && inside && !in_hole;
}

void connect(const FileCursor& file, uint32_t channel, MuonTile tile, MuonGeometry& muon) {
  if (tile.id != 0 && !is_read_out(tile, muon)) {
    file.refuse("it names the tile {:#x}, which muon_tables.bin does not have", tile.id);
  }
  muon.cabling[channel] = tile;
}

void read_boards(FileCursor& file, bool old_ids, MuonGeometry& muon) {
  muon.bank_version = 2;
  file.expect<uint64_t>(MuonGeometry::board_count, "the number of boards");
  for (uint32_t board = 0; board < MuonGeometry::board_count; ++board) {
    const auto count = file.read<uint64_t>("the number of addresses");
    if (count > MuonGeometry::addresses_per_board) file.refuse("board {} has {} addresses, over 4096", board, count);
    const auto ids = file.read<uint32_t>(count, "the boards' tiles");
    for (uint32_t address = 0; address < count; ++address) {
      const MuonTile tile = old_ids ? tile_from_old_id(ids[address]) : MuonTile{ids[address]};
      connect(file, board * MuonGeometry::addresses_per_board + address, tile, muon);
    }
  }
}

void read_links(FileCursor& file, MuonGeometry& muon) {
  constexpr uint32_t half_boards = MuonGeometry::half_board_count;
  constexpr uint32_t channels_per_half_board = MuonGeometry::links_per_half_board * MuonGeometry::channels_per_link;
  muon.bank_version = 3;
  // The tiles themselves say where they are, so the lists of stations, regions and quarters are not needed.
  file.skip(half_boards / 2 * sizeof(uint32_t), "the boards' stations");
  const auto active_links = file.read<uint32_t>(half_boards, "the numbers of links");
  file.skip(2 * half_boards * MuonGeometry::links_per_half_board * sizeof(uint32_t), "the links' regions");
  const auto ids = file.read<uint32_t>(muon.cabling.size(), "the links' tiles");
  for (uint32_t half_board = 0; half_board < half_boards; ++half_board) {
    const uint32_t links = active_links[half_board];
    if (links > MuonGeometry::links_per_half_board)
      file.refuse("half board {} has {} links, over 24", half_board, links);
    muon.active_links[half_board] = links;
    const uint32_t first = half_board * channels_per_half_board;
    for (uint32_t channel = first; channel < first + links * MuonGeometry::channels_per_link; ++channel) {
      connect(file, channel, {ids[channel]}, muon);
    }
  }
}

}  // namespace

void parse_muon_tables(FileCursor file, MuonGeometry& muon) {
  // The oldest files have no version, and start with the number of regions.
  if (file.peek<uint32_t>("the version") != region_total) {
    const auto version = file.read<uint32_t>("the version");
    if (version != 2 && version != 3) file.refuse_version(version, "2 and 3");
  }
  const Table pads = read_table(file);
  const Table x_strips = read_table(file);
  const Table y_strips = read_table(file);
  file.expect_end();

  GridPacker packer(file, muon);
  for (uint32_t index = 0; index < region_total; ++index) {
    if (pads.columns[index] != x_strips.columns[index] || pads.rows[index] != y_strips.rows[index] ||
        pads.columns[index] % y_strips.columns[index] != 0 || pads.rows[index] % x_strips.rows[index] != 0) {
      file.refuse("the pads of M{}R{} are not the crossings of its strips", index / 4 + 2, index % 4 + 1);
    }
    const bool read_as_pads =
        x_strips.columns[index] == y_strips.columns[index] && x_strips.rows[index] == y_strips.rows[index];
    MuonRegion& region = muon.regions[index];
    region.pads = packer.add(pads, index);
    region.x_strips = read_as_pads ? region.pads : packer.add(x_strips, index);
    region.y_strips = read_as_pads ? region.pads : packer.add(y_strips, index);
  }
  find_station_z(muon);
}

void parse_muon_cabling(FileCursor file, MuonGeometry& muon) {
  // The oldest files have no version, and start with five lists of the four stations' sizes.
  if (file.remaining() >= sizeof(uint64_t) && file.peek<uint64_t>("the version") == MuonGeometry::station_count) {
    file.skip(5 * (sizeof(uint64_t) + MuonGeometry::station_count * sizeof(float)), "the stations' sizes");
    read_boards(file, true, muon);
  } else if (const auto version = file.read<uint32_t>("the version"); version == 2) {
    read_boards(file, false, muon);
  } else if (version == 3) {
    read_links(file, muon);
  } else {
    file.refuse_version(version, "2 and 3");
  }
  file.expect_end();
}

}  // namespace blau
