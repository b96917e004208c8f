#include <algorithm>

#include "host/conditions/detector_files.hpp"

namespace blau {
namespace {

constexpr uint32_t dies_per_mat = SciFiGeometry::cells_per_mat / SciFiGeometry::cells_per_die;
constexpr uint32_t mats_per_layer = SciFiGeometry::mat_count / SciFiGeometry::layer_count;

/// A mat as the file has it, in the order of the file's arrays.
struct Mat {
  /// The middle of the inner end.
  double x, y, z;
  /// The unit vector across the fibres, towards higher channels.
  double across_x, across_y, across_z;
  /// Along that vector: where cell 0 begins, and the sizes of the parts.
  double first_edge, half_cell, die_gap, link_pitch;
  double dxdy, dzdy, height;

  bool exists() const { return height != 0; }
  /// The changes of x0 and z0 for a millimetre across the fibres.
  double x_rate() const { return across_x - dxdy * across_y; }
  double z_rate() const { return across_z - dzdy * across_y; }
};

constexpr std::array mat_arrays{&Mat::x,        &Mat::y,          &Mat::z,         &Mat::across_x, &Mat::across_y,
                                &Mat::across_z, &Mat::first_edge, &Mat::half_cell, &Mat::die_gap,  &Mat::link_pitch,
                                &Mat::dxdy,     &Mat::dzdy,       &Mat::height};

/// Returns the number of banks.
uint32_t read_header(FileCursor& file) {
  constexpr uint32_t quarters = 4 * SciFiGeometry::layer_count;
  file.expect<uint32_t>(3, "the number of stations");
  file.expect<uint32_t>(4, "the number of layers in a station");
  file.expect<uint32_t>(SciFiGeometry::layer_count, "the number of layers");
  file.expect<uint32_t>(4, "the number of quarters in a layer");
  file.expect<uint32_t>(quarters, "the number of quarters");
  file.skip(quarters * sizeof(uint32_t), "the numbers of modules");
  file.expect<uint32_t>(4, "the number of mats in a module");
  file.skip(sizeof(uint32_t), "the number of mats");
  const auto banks = file.read<uint32_t>("the number of banks");
  if (banks == 0 || banks > SciFiGeometry::max_banks) {
    file.refuse("it lists {} banks, where 1 to {} are possible", banks, SciFiGeometry::max_banks);
  }
  return banks;
}

uint32_t read_version(FileCursor& file) {
  // The oldest files have no version, and the first bank's channel stands in its place.
  if (file.peek<uint32_t>("the version") >= SciFiGeometry::first_channel) return 0;
  const auto version = file.read<uint32_t>("the version");
  if (version > 3) file.refuse_version(version, "0 to 3");
  return version;
}

/// Up to bank version 6 the source ID is the bank's number, and its links read consecutive photodetectors.
void read_consecutive_links(FileCursor& file, uint32_t banks, SciFiGeometry& scifi) {
  scifi.first_bank_version = 4;
  scifi.last_bank_version = 6;
  for (uint32_t bank = 0; bank < banks; ++bank) {
    const auto first = file.read<uint32_t>("the banks' first channels");
    if (first - SciFiGeometry::first_channel >= SciFiGeometry::channel_count) {
      file.refuse("bank {} starts at channel {}, which does not exist", bank, first);
    }
    scifi.bank_of_source[bank] = bank;
    for (uint32_t link = 0; link < SciFiGeometry::links_per_bank; ++link) {
      scifi.links[bank][link] = first + link * SciFiGeometry::cells_per_link;
    }
  }
}

void read_listed_links(FileCursor& file, uint32_t banks, SciFiGeometry& scifi) {
  scifi.first_bank_version = 7;
  scifi.last_bank_version = 8;
  const auto sources = file.read<uint32_t>(banks, "the source IDs");
  for (uint32_t bank = 0; bank < banks; ++bank) {
    const uint32_t source = sources[bank];
    if (source >= scifi.bank_of_source.size()) file.refuse("the source ID {} does not fit 16 bits", source);
    if (scifi.bank_of_source[source] != SciFiGeometry::unknown_bank) {
      file.refuse("the source ID {} is listed twice", source);
    }
    scifi.bank_of_source[source] = bank;
    for (uint32_t& channel : scifi.links[bank]) channel = file.read<uint32_t>("the links' channels");
  }
}

/// All that comes before the mats. Returns the file's version.
uint32_t read_cabling(FileCursor& file, SciFiGeometry& scifi) {
  const uint32_t banks = read_header(file);
  const uint32_t version = read_version(file);
  scifi.bank_of_source.fill(SciFiGeometry::unknown_bank);
  if (version % 2 == 0) {
    read_consecutive_links(file, banks, scifi);
  } else {
    read_listed_links(file, banks, scifi);
  }
  return version;
}

std::vector<Mat> read_mats(FileCursor& file) {
  file.expect<uint32_t>(SciFiGeometry::mat_count, "the number of rows of mats");
  std::vector<Mat> mats(SciFiGeometry::mat_count);
  for (double Mat::* member : mat_arrays) {
    const auto values = file.read_lengths(mats.size(), "the mats' places");
    for (size_t row = 0; row < mats.size(); ++row) mats[row].*member = values[row];
  }
  return mats;
}

void read_shifts(FileCursor& file, const std::vector<Mat>& mats, SciFiGeometry& scifi) {
  // The means of the layers are found from the mats, which every version has.
  file.skip(2 * SciFiGeometry::layer_count * sizeof(float), "the layers' means");
  if (file.remaining() == 0) return;
  const auto shifts = file.read_lengths(SciFiGeometry::channel_count, "the channels' calibration");
  for (size_t index = 0; index < shifts.size(); ++index) {
    if (shifts[index] == 0) continue;
    scifi.x_shift[index] = static_cast<float>(shifts[index] * mats[index / SciFiGeometry::cells_per_mat].x_rate());
    scifi.has_shifts = 1;
  }
}

void place_dies(const std::vector<Mat>& mats, SciFiGeometry& scifi) {
  for (uint32_t die = 0; die < SciFiGeometry::die_count; ++die) {
    const Mat& mat = mats[die / dies_per_mat];
    if (!mat.exists()) continue;
    const uint32_t link = die % dies_per_mat / 2;
    const double in_link = die % 2 == 0 ? 0 : 2 * SciFiGeometry::cells_per_die * mat.half_cell + mat.die_gap;
    const double across = mat.first_edge + link * mat.link_pitch + in_link + mat.half_cell;
    scifi.dies[die] = {.x0 = static_cast<float>(mat.x - mat.dxdy * mat.y + across * mat.x_rate()),
                       .x_step = static_cast<float>(mat.half_cell * mat.x_rate()),
                       .z0 = static_cast<float>(mat.z - mat.dzdy * mat.y + across * mat.z_rate()),
                       .z_step = static_cast<float>(mat.half_cell * mat.z_rate())};
    scifi.fibres[die] = {.y_inner = static_cast<float>(mat.y + across * mat.across_y),
                         .y_step = static_cast<float>(mat.half_cell * mat.across_y),
                         .height = static_cast<float>(mat.height),
                         .dxdy = static_cast<float>(mat.dxdy)};
  }
}

void find_layer_means(const FileCursor& file, const std::vector<Mat>& mats, SciFiGeometry& scifi) {
  for (uint32_t layer = 0; layer < SciFiGeometry::layer_count; ++layer) {
    double z = 0;
    double dxdy = 0;
    double dzdy = 0;
    uint32_t count = 0;
    for (const Mat& mat : std::span(mats).subspan(layer * mats_per_layer, mats_per_layer)) {
      if (!mat.exists()) continue;
      z += mat.z - mat.dzdy * mat.y;
      dxdy += mat.dxdy;
      dzdy += mat.dzdy;
      ++count;
    }
    if (count == 0) file.refuse("layer {} has no mats", layer);
    scifi.layer_z[layer] = static_cast<float>(z / count);
    scifi.layer_dxdy[layer] = static_cast<float>(dxdy / count);
    scifi.layer_dzdy[layer] = static_cast<float>(dzdy / count);
  }
}

/// After this, any cell of a connected link is a channel of a mat that exists.
void disconnect_links_to_nowhere(const FileCursor& file, const std::vector<Mat>& mats, SciFiGeometry& scifi) {
  for (auto& bank : scifi.links) {
    for (uint32_t& channel : bank) {
      const uint32_t row = (channel - SciFiGeometry::first_channel) / SciFiGeometry::cells_per_mat;
      if (row >= mats.size() || !mats[row].exists()) channel = 0;
      if (channel % SciFiGeometry::cells_per_link != 0) {
        file.refuse("a link starts at channel {}, in the middle of a photodetector", channel);
      }
    }
  }
}

void move_mat(Mat& mat, const Movement& movement, const Triple& pivot) {
  std::tie(mat.x, mat.y, mat.z) = std::tuple_cat(movement.moved({mat.x, mat.y, mat.z}, pivot));
  std::tie(mat.across_x, mat.across_y, mat.across_z) =
      std::tuple_cat(movement.turned({mat.across_x, mat.across_y, mat.across_z}));
  const Triple fibre = movement.turned({mat.dxdy, 1, mat.dzdy});
  mat.dxdy = fibre[0] / fibre[1];
  mat.dzdy = fibre[2] / fibre[1];
  mat.height *= fibre[1];
}

}  // namespace

void parse_scifi_geometry(FileCursor file, SciFiGeometry& scifi) {
  const uint32_t version = read_cabling(file, scifi);
  const std::vector<Mat> mats = read_mats(file);
  if (version >= 2) read_shifts(file, mats, scifi);
  file.expect_end();

  place_dies(mats, scifi);
  find_layer_means(file, mats, scifi);
  disconnect_links_to_nowhere(file, mats, scifi);
}

void move_scifi(std::vector<std::byte>& file, const Geometry& geometry, const Movements& movements) {
  FileCursor cursor(file, "scifi_geometry.bin");
  const auto moved = std::make_unique<SciFiGeometry>();
  const uint32_t version = read_cabling(cursor, *moved);
  const FloatsInFile arrays(file, cursor.size() - cursor.remaining() + sizeof(uint32_t));
  std::vector<Mat> mats = read_mats(cursor);
  for (uint32_t row = 0; row < mats.size(); ++row) {
    const std::optional<uint32_t> part = part_of_mat(row);
    if (!part || !mats[row].exists() || movements[*part].is_none()) continue;
    move_mat(mats[row], movements[*part], pivot_of(geometry, *part));
    for (size_t array = 0; array < mat_arrays.size(); ++array) {
      arrays.set(array * mats.size() + row, mats[row].*mat_arrays[array]);
    }
  }
  if (version < 2) return;

  // Allen reads the layers' means from the file.
  find_layer_means(cursor, mats, *moved);
  const FloatsInFile means(file, cursor.size() - cursor.remaining());
  const auto follow = [&](size_t index, float before, float after) {
    if (after != before) means.set(index, means[index] + after - before);
  };
  for (uint32_t layer = 0; layer < SciFiGeometry::layer_count; ++layer) {
    follow(layer, geometry.scifi.layer_z[layer], moved->layer_z[layer]);
    follow(SciFiGeometry::layer_count + layer, geometry.scifi.layer_dxdy[layer], moved->layer_dxdy[layer]);
  }
}

}  // namespace blau
