#include <cmath>

#include "host/conditions/detector_files.hpp"
#include "host/conditions/ut_numbering.hpp"

namespace blau {
namespace {

constexpr uint32_t ut_id_prefix = 0x30000000;
constexpr uint32_t channel_limit = 1U << 28;

/// Files of version 0 leave out the slopes, which are the tangent of 5 degrees in the two middle layers.
constexpr std::array<float, 4> nominal_slopes = {0, 0.08748867F, -0.08748867F, 0};

void find_layer_means(UtGeometry& ut) {
  for (uint32_t layer = 0; layer < UtGeometry::layer_count; ++layer) {
    double z = 0;
    double dxdy = 0;
    for (uint32_t row = ut_first_sectors[layer]; row < ut_first_sectors[layer + 1]; ++row) {
      z += ut.sectors[row].z;
      dxdy += ut.sectors[row].dxdy;
    }
    const uint32_t count = ut_first_sectors[layer + 1] - ut_first_sectors[layer];
    ut.layer_z[layer] = static_cast<float>(z / count);
    ut.layer_dxdy[layer] = static_cast<float>(dxdy / count);
  }
}

/// Before 2023 a sector was named by its station, its layer in the station, one of three regions side by side, and its
/// number in the region, all counted from 1.
std::optional<uint32_t> sector_by_old_name(uint32_t station, uint32_t layer_in_station, uint32_t region,
                                           uint32_t number) {
  constexpr std::array<std::array<uint32_t, 4>, 2> region_starts = {{{0, 84, 164, 248}, {0, 98, 178, 276}}};
  if (station - 1 > 1 || layer_in_station - 1 > 1 || region - 1 > 2) return std::nullopt;
  const auto& starts = region_starts[station - 1];
  if (number - 1 >= starts[region] - starts[region - 1]) return std::nullopt;
  return ut_first_sectors[2 * (station - 1) + layer_in_station - 1] + starts[region - 1] + number - 1;
}

/// The file's arrays, which follow the count and the version.
enum class Array : uint8_t { height = 2, x_step, y_step, z_step, x0, y0, z0, cosine, dxdy };
constexpr size_t header_bytes = 2 * sizeof(uint16_t);

bool has_slopes(const std::vector<std::byte>& file) { return load<uint16_t>(file, sizeof(uint16_t)) == 1; }

void add_slopes(std::vector<std::byte>& file, const UtGeometry& ut) {
  file[sizeof(uint16_t)] = std::byte{1};
  for (const UtSector& sector : ut.sectors) append_values(file, sector.dxdy);
}

/// The file cannot say that a strip leans in z, so each strip keeps the z of its middle.
void move_sector(std::vector<std::byte>& file, uint32_t row, double dxdy, const Movement& movement,
                 const Triple& pivot) {
  const FloatsInFile arrays(file, header_bytes);
  const auto index = [&](Array array) { return static_cast<size_t>(array) * UtGeometry::sector_count + row; };
  const auto get = [&](Array array) { return arrays[index(array)]; };
  const double height = get(Array::height), y = get(Array::y0) + height / 2;
  const Triple middle = movement.moved({get(Array::x0) + dxdy * y, y, abs(get(Array::z0))}, pivot);
  const Triple strip = movement.turned({dxdy * height, height, 0});
  const Triple step =
      movement.turned({get(Array::x_step) + dxdy * get(Array::y_step), get(Array::y_step), get(Array::z_step)});
  const double slope = strip[0] / strip[1];
  arrays.set(index(Array::height), strip[1]);
  arrays.set(index(Array::x_step), step[0] - slope * step[1]);
  arrays.set(index(Array::y_step), step[1]);
  arrays.set(index(Array::z_step), step[2]);
  arrays.set(index(Array::x0), middle[0] - slope * middle[1]);
  arrays.set(index(Array::y0), middle[1] - strip[1] / 2);
  arrays.set(index(Array::z0), std::copysign(middle[2], get(Array::z0)));
  if (!has_slopes(file)) return;
  arrays.set(index(Array::cosine), std::copysign(1 / sqrt(1 + square(slope)), get(Array::cosine)));
  arrays.set(index(Array::dxdy), slope);
}

}  // namespace

void parse_ut_sectors(FileCursor file, UtGeometry& ut) {
  constexpr uint16_t count = UtGeometry::sector_count;
  file.expect<uint16_t>(count, "the number of sectors");
  const auto version = file.read<uint16_t>("the version");
  if (version > 1) file.refuse_version(version, "0 and 1");
  const auto first_strip = file.read<uint32_t>(count, "the first strips");
  const auto pitch = file.read_lengths(count, "the pitches");
  const auto height = file.read_lengths(count, "the strips' heights");
  const auto x_step = file.read_lengths(count, "the steps in x");
  const auto y_step = file.read_lengths(count, "the steps in y");
  const auto z_step = file.read_lengths(count, "the steps in z");
  const auto x0 = file.read_lengths(count, "the sectors' x");
  const auto y0 = file.read_lengths(count, "the sectors' y");
  const auto z0 = file.read_lengths(count, "the sectors' z");
  file.skip(count * sizeof(float), "the cosines");
  const auto slopes = file.read_lengths(version == 1 ? count : 0, "the stereo slopes");
  file.expect_end();

  for (uint32_t layer = 0; layer < UtGeometry::layer_count; ++layer) {
    for (uint32_t row = ut_first_sectors[layer]; row < ut_first_sectors[layer + 1]; ++row) {
      if (pitch[row] < 1e-3F) file.refuse("sector {} has a pitch of {} mm", row, pitch[row]);
      if (first_strip[row] > 1) file.refuse("sector {} numbers its strips from {}", row, first_strip[row]);
      const auto offset = static_cast<float>(1 - first_strip[row]);
      ut.sectors[row] = {.x0 = x0[row] + offset * x_step[row],
                         .x_step = x_step[row],
                         .z = abs(z0[row]) + offset * z_step[row],
                         .z_step = z_step[row],
                         .y_begin = y0[row] + offset * y_step[row],
                         .y_step = y_step[row],
                         .height = height[row],
                         .dxdy = version == 1 ? slopes[row] : nominal_slopes[layer],
                         .weight = 12 / square(pitch[row]),
                         .pitch = pitch[row],
                         .layer = layer,
                         .reversed = z0[row] < 0 ? 1U : 0U};
    }
  }
  find_layer_means(ut);
}

void parse_ut_boards(FileCursor file, UtGeometry& ut) {
  const auto boards = file.read<uint32_t>("the number of boards");
  if (boards == 0 || boards > UtGeometry::max_boards) {
    file.refuse("it lists {} boards, where 1 to {} are possible", boards, UtGeometry::max_boards);
  }
  ut.bank_version = file.read<uint32_t>("the bank version");
  if (ut.bank_version != 3 && ut.bank_version != 4) file.refuse_version(ut.bank_version, "3 and 4");
  const auto strips_per_lane = file.read<uint32_t>(boards, "the list of boards");

  // Only the size tells the layouts apart: each has arrays that name a lane's sector, and then one of channels.
  const size_t lanes = boards * UtGeometry::lanes_per_board;
  const size_t array_bytes = lanes * sizeof(uint32_t);
  const bool old_layout = file.remaining() == 5 * array_bytes;
  if (!old_layout && file.remaining() != 8 * array_bytes) {
    const size_t header = file.size() - file.remaining();
    file.refuse("it is truncated or of an unknown layout: it has {} bytes, and {} boards take {} or {}", file.size(),
                boards, header + 5 * array_bytes, header + 8 * array_bytes);
  }
  const auto names = file.read<uint32_t>((old_layout ? 4 : 7) * lanes, "the lanes' sectors");
  const auto channels = file.read<uint32_t>(lanes, "the lanes' channels");

  for (size_t index = 0; index < lanes; ++index) {
    const size_t board = index / UtGeometry::lanes_per_board;
    const size_t lane = index % UtGeometry::lanes_per_board;
    if (strips_per_lane[board] == 0 || channels[index] == 0) continue;
    if (strips_per_lane[board] != UtGeometry::strips_per_sector) {
      file.refuse("board {} has {} strips a lane, where 512 are expected", board, strips_per_lane[board]);
    }
    const auto part = [&](size_t array) { return names[array * lanes + index]; };
    const auto row = old_layout ? sector_by_old_name(part(0), part(1), part(2), part(3))
                                : ut_sector_at({part(0), part(1), part(2), part(3), part(4), part(5)});
    if (!row || channels[index] >= channel_limit - UtGeometry::strips_per_sector) {
      file.refuse("lane {} of board {} leads to a sector that does not exist", lane, board);
    }
    const uint32_t first_channel =
        old_layout ? channels[index] + 1 : channels[index] & ~(UtGeometry::strips_per_sector - 1);
    const UtSector& sector = ut.sectors[*row];
    ut.lanes[board][lane] = {ut_id_prefix + first_channel, static_cast<uint16_t>(*row),
                             static_cast<uint8_t>(sector.layer), static_cast<uint8_t>(sector.reversed)};
  }
}

void move_ut(std::vector<std::byte>& file, const Geometry& geometry, const Movements& movements) {
  for (uint32_t layer = 0; layer < UtGeometry::layer_count; ++layer) {
    const Movement& movement = movements[ut_layers.first + layer];
    if (movement.is_none()) continue;
    if (movement.amounts[about_z] != 0 && !has_slopes(file)) add_slopes(file, geometry.ut);
    for (uint32_t row = ut_first_sectors[layer]; row < ut_first_sectors[layer + 1]; ++row) {
      move_sector(file, row, geometry.ut.sectors[row].dxdy, movement, pivot_of(geometry, ut_layers.first + layer));
    }
  }
}

}  // namespace blau
