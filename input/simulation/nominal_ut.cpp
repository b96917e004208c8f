// Four layers of upright staves, each of 14 square sensors. Neighbours are staggered in z, so that they can overlap.

#include "host/conditions/ut_numbering.hpp"
#include "input/simulation/nominal_detectors.hpp"

namespace blau {
namespace {

constexpr std::array<float, UtGeometry::layer_count> layer_z = {2327.5, 2372.5, 2597.5, 2642.5};
constexpr uint32_t sensors_per_stave = 14;
constexpr float sensor_size = 97.28F;
constexpr float sensor_spacing = 96.08F;
constexpr float stave_stagger = 5;
constexpr float sensor_stagger = 2.2175F;

struct Sector {
  UtMounting mounting;
  float pitch;
  float length;
  /// Where strip 0 begins, from the middle of the stave, before the stave is turned.
  float across;
  float along;
  float stave_x;
  float z;
};

/// Each slot of a stave holds a sensor, but the two sensors nearest the beam are cut in y and take two slots each.
void add_slot(std::vector<Sector>& sectors, UtMounting mounting, uint32_t slot) {
  const bool cut_in_y = mounting.stave == 0 && slot >= 6 && slot <= 9;
  if (!cut_in_y && (slot == 7 || slot == 8)) return;
  const uint32_t sensor = slot - (slot >= 7 ? 1 : 0) - (slot >= 9 ? 1 : 0);
  const uint32_t side_by_side = mounting.stave <= 1 && slot >= 5 && slot <= 10 ? 2 : 1;
  const float pitch = sensor_size / static_cast<float>(side_by_side * UtGeometry::strips_per_sector);
  const float length = cut_in_y ? sensor_size / 2 : sensor_size;
  const float centre = (static_cast<float>(sensor) - (sensors_per_stave - 1) / 2.F) * sensor_spacing;
  const float along = centre - sensor_size / 2 + (cut_in_y && slot % 2 == 1 ? length : 0);

  const float behind = (mounting.stave + mounting.side) % 2 == 1 ? 1 : -1;
  const float stave_z = layer_z[mounting.layer] + behind * stave_stagger;
  const float z = stave_z + (sensor % 2 == 0 ? behind : -behind) * sensor_stagger;
  // Seen from the collisions, the staves are evenly spaced.
  const float distance =
      (static_cast<float>(mounting.stave) + 0.5F) * sensor_spacing * stave_z / layer_z[mounting.layer];

  mounting.module = slot / 2;
  mounting.face = 1 - slot % 2;
  for (mounting.half = 0; mounting.half < side_by_side; ++mounting.half) {
    const float across = (static_cast<float>(mounting.half) - 1) * sensor_size / 2 + pitch / 2;
    sectors.at(ut_sector_at(mounting).value()) = {
        mounting, pitch, length, across, along, mounting.side == 1 ? distance : -distance, z};
  }
}

std::vector<Sector> lay_out_sectors() {
  constexpr uint32_t slots_per_stave = 16;
  std::vector<Sector> sectors(UtGeometry::sector_count);
  for (uint32_t layer = 0; layer < UtGeometry::layer_count; ++layer) {
    for (const uint32_t side : {0, 1}) {
      for (uint32_t stave = 0; stave < ut_staves_per_side(layer); ++stave) {
        for (uint32_t slot = 0; slot < slots_per_stave; ++slot) {
          add_slot(sectors, {.stave = stave, .layer = layer, .side = side}, slot);
        }
      }
    }
  }
  return sectors;
}

std::vector<std::byte> sectors_file(const std::vector<Sector>& sectors, uint16_t version) {
  std::vector<std::array<float, 9>> rows;
  std::vector<std::array<float, 1>> slopes;
  for (const Sector& sector : sectors) {
    const auto [sine, cosine] = stereo_angle(sector.mounting.layer);
    // A stave is turned about its own middle, except that the two beside the beam are turned about the beam.
    const float from_pivot = sector.across + (sector.mounting.stave == 0 ? sector.stave_x : 0);
    rows.push_back({sector.pitch, sector.length * cosine, sector.pitch / cosine, -sector.pitch * sine, 0,
                    (sector.stave_x + sector.across) / cosine, sector.along * cosine - from_pivot * sine, sector.z,
                    cosine});
    slopes.push_back({sine / cosine});
  }
  constexpr uint32_t first_strip = 1;
  std::vector<std::byte> file;
  append_values(file, uint16_t{UtGeometry::sector_count}, version);
  for (size_t row = 0; row < rows.size(); ++row) append_values(file, first_strip);
  append_by_column(file, rows);
  if (version >= 1) append_by_column(file, slopes);
  return file;
}

/// The lanes of a layer's boards take its sectors in order.
std::vector<std::byte> boards_file(const std::vector<Sector>& sectors, uint32_t bank_version) {
  constexpr uint32_t ut_type = 2;
  const uint32_t board_count = bank_version == 3 ? 240 : 216, boards_per_layer = bank_version == 3 ? 64 : 54;
  std::vector<std::array<uint32_t, 1>> strips_per_lane(board_count);
  std::vector<std::array<uint32_t, 8>> lanes(board_count * UtGeometry::lanes_per_board);
  for (uint32_t row = 0; row < sectors.size(); ++row) {
    const auto [half, module, face, stave, layer, side] = sectors[row].mounting;
    const uint32_t channel =
        half << 9 | module << 10 | face << 13 | stave << 14 | layer << 18 | side << 20 | ut_type << 21;
    const uint32_t lane = layer * boards_per_layer * UtGeometry::lanes_per_board + row - ut_first_sectors[layer];
    lanes[lane] = {half, module, face, stave, layer, side, ut_type, channel};
    strips_per_lane[lane / UtGeometry::lanes_per_board] = {UtGeometry::strips_per_sector};
  }
  std::vector<std::byte> file;
  append_values(file, board_count, bank_version);
  append_by_column(file, strips_per_lane);
  append_by_column(file, lanes);
  return file;
}

}  // namespace

void add_nominal_ut(GeometryFiles& files, const GeometryVersions& versions) {
  const std::vector<Sector> sectors = lay_out_sectors();
  files["ut_geometry.bin"] = sectors_file(sectors, versions.ut_sectors);
  files["ut_boards.bin"] = boards_file(sectors, versions.ut_boards);
}

}  // namespace blau
