// Three stations of four layers. A layer is a row of upright modules, each four fibre mats wide and cut at y = 0.

#include "host/event/sources.hpp"
#include "input/simulation/nominal_detectors.hpp"

namespace blau {
namespace {

constexpr std::array<float, 3> station_z = {7931, 8613, 9298};
constexpr std::array<float, 4> layer_offsets = {-104.9F, -35.1F, 35.1F, 104.9F};
constexpr std::array<uint32_t, 3> modules_per_quarter = {5, 5, 6};
/// The layers are upright, and the beam is not level.
constexpr float lean = 0.003601F;
constexpr float module_spacing = 530;
constexpr float mat_spacing = 130.8F;
constexpr float fibre_begin = 1.5F;
constexpr float fibre_end = 2425.5F;
/// The mat beside the beam begins at this |y|.
constexpr float beam_hole = 116.5F;
constexpr float cell_width = 0.25F;
constexpr float die_gap = 0.22F;
constexpr float photodetector_spacing = 32.7F;

constexpr uint32_t quarter_count = 4 * SciFiGeometry::layer_count;
constexpr uint32_t mats_per_module = 4;
constexpr uint32_t mat_rows_per_quarter = SciFiGeometry::mat_count / quarter_count;

/// The first photodetector of each of a quarter's banks: one bank for each module, or five for six modules.
constexpr uint32_t banks_per_quarter = 5;
constexpr std::array<std::array<uint32_t, banks_per_quarter>, 3> first_photodetectors = {
    {{0, 16, 32, 48, 64}, {0, 16, 32, 48, 64}, {0, 16, 36, 56, 76}}};

/// Quarters are numbered through the whole detector.
uint32_t station_of(uint32_t quarter) { return quarter / 16; }

/// The row of a mat in the file: the middle of its inner end, the direction of rising channels, the sizes of the
/// photodetectors, the slopes of the fibres, and their extent in y.
std::array<float, 13> mat_row(uint32_t quarter, uint32_t module, uint32_t mat) {
  const uint32_t layer = quarter / 4;
  const float right = quarter % 2 == 1 ? 1 : -1;
  const float up = quarter % 4 >= 2 ? 1 : -1;
  const float rising = layer % 2 == 0 ? -up : up;
  const auto [sine, cosine] = stereo_angle(layer);

  // A module is turned about its own middle.
  const float module_x = right * (static_cast<float>(module) + 0.5F) * module_spacing / cosine;
  const float across = rising * (static_cast<float>(mat) - (mats_per_module - 1) / 2.F) * mat_spacing;
  const bool beside_beam = module == 0 && right * across < -mat_spacing;
  const float along = beside_beam ? (up * beam_hole + across * sine) / cosine : up * fibre_begin;
  const float x = module_x + across * cosine + along * sine;
  const float y = along * cosine - across * sine;
  const float z = station_z[layer / 4] + layer_offsets[layer % 4] + lean * y;
  const float first_edge = -(3 * photodetector_spacing + SciFiGeometry::cells_per_link * cell_width + die_gap) / 2;
  return {x,
          y,
          z,  //
          rising * cosine,
          -rising * sine,
          -rising * sine * lean,  //
          first_edge,
          cell_width / 2,
          die_gap,
          photodetector_spacing,  //
          sine / cosine,
          lean,
          (up * fibre_end - along) * cosine};
}

uint32_t first_channel_of(uint32_t quarter, uint32_t photodetector) {
  return SciFiGeometry::first_channel + quarter * mat_rows_per_quarter * SciFiGeometry::cells_per_mat +
         photodetector * SciFiGeometry::cells_per_link;
}

void append_first_channels(std::vector<std::byte>& file) {
  for (uint32_t quarter = 0; quarter < quarter_count; ++quarter) {
    for (const uint32_t photodetector : first_photodetectors[station_of(quarter)]) {
      append_values(file, first_channel_of(quarter, photodetector));
    }
  }
}

/// The same banks, with source IDs of Run 3 and a channel for each link.
void append_links(std::vector<std::byte>& file) {
  constexpr uint32_t not_connected = 14336;
  constexpr uint32_t photodetectors_per_module =
      mats_per_module * SciFiGeometry::cells_per_mat / SciFiGeometry::cells_per_link;
  std::vector<std::byte> links;
  for (uint32_t quarter = 0; quarter < quarter_count; ++quarter) {
    const auto& firsts = first_photodetectors[station_of(quarter)];
    const uint32_t photodetectors = modules_per_quarter[station_of(quarter)] * photodetectors_per_module;
    const System side = quarter % 2 == 1 ? System::scifi_a : System::scifi_c;
    for (uint32_t bank = 0; bank < banks_per_quarter; ++bank) {
      append_values(file, uint32_t{source_id(side, quarter / 2 * banks_per_quarter + bank)});
      const uint32_t end = bank + 1 < banks_per_quarter ? firsts[bank + 1] : photodetectors;
      for (uint32_t link = 0; link < SciFiGeometry::links_per_bank; ++link) {
        const uint32_t photodetector = firsts[bank] + link;
        append_values(links, photodetector < end ? first_channel_of(quarter, photodetector) : not_connected);
      }
    }
  }
  file.insert(file.end(), links.begin(), links.end());
}

/// Each layer's z and slope, and then a shift of 0 for every channel.
void append_calibration(std::vector<std::byte>& file) {
  for (const float z : station_z) {
    for (const float offset : layer_offsets) append_values(file, z + offset);
  }
  for (uint32_t layer = 0; layer < SciFiGeometry::layer_count; ++layer) {
    append_values(file, stereo_angle(layer).sine / stereo_angle(layer).cosine);
  }
  file.resize(file.size() + SciFiGeometry::channel_count * sizeof(float));
}

}  // namespace

void add_nominal_scifi(GeometryFiles& files, const GeometryVersions& versions) {
  auto& file = files["scifi_geometry.bin"];
  constexpr uint32_t layers_per_station = 4;
  constexpr uint32_t quarters_per_layer = 4;
  append_values(file, uint32_t{station_z.size()}, layers_per_station, SciFiGeometry::layer_count, quarters_per_layer,
                quarter_count);

  std::vector<std::array<float, 13>> mats(SciFiGeometry::mat_count);
  uint32_t mats_in_use = 0;
  for (uint32_t quarter = 0; quarter < quarter_count; ++quarter) {
    const uint32_t modules = modules_per_quarter[station_of(quarter)];
    append_values(file, modules);
    for (uint32_t mat = 0; mat < modules * mats_per_module; ++mat) {
      mats[quarter * mat_rows_per_quarter + mat] = mat_row(quarter, mat / mats_per_module, mat % mats_per_module);
    }
    mats_in_use += modules * mats_per_module;
  }

  append_values(file, mats_per_module, mats_in_use, quarter_count * banks_per_quarter, versions.scifi);
  versions.scifi % 2 == 0 ? append_first_channels(file) : append_links(file);
  append_values(file, SciFiGeometry::mat_count);
  append_by_column(file, mats);
  if (versions.scifi >= 2) append_calibration(file);
}

}  // namespace blau
