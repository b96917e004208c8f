#include "input/simulation/misalignment.hpp"

#include <gmock/gmock.h>

#include <fstream>

#include "device/event/units.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "stream/error.hpp"
#include "support/samples.hpp"

namespace blau {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

GeometryChanges stored_changes() { return read_misalignment(BLAU_STORED_MISALIGNMENT); }

GeometryChanges changes_from(const std::string& text) {
  const test::TemporaryFolder folder;
  std::ofstream(folder / "wrong.json") << text;
  return read_misalignment(folder / "wrong.json");
}

/// To first order in the angles.
Triple displaced(const Triple& point, const Movement& movement, const Triple& pivot) {
  const auto [x, y, z, rx, ry, rz] = movement.amounts;
  const double u = point[0] - pivot[0], v = point[1] - pivot[1], w = point[2] - pivot[2];
  return {point[0] + x + ry * w - rz * v, point[1] + y + rz * u - rx * w, point[2] + z + rx * v - ry * u};
}

void expect_velo_moved(const Geometry& before, const Geometry& after, const Movements& movements) {
  for (uint32_t sensor = 0; sensor < VeloGeometry::sensor_count; ++sensor) {
    const uint32_t module = sensor / 4;
    const VeloPoint old = before.velo.position(sensor, 600, 0, 30), found = after.velo.position(sensor, 600, 0, 30);
    const Triple in_half =
        displaced({old.x, old.y, old.z}, movements[velo_modules.first + module], {0, 0, before.velo.module_z[module]});
    const Triple expected = displaced(in_half, movements[module % 2], {});
    EXPECT_THAT((Triple{found.x, found.y, found.z}), testing::Pointwise(testing::DoubleNear(0.5 * um), expected));
  }
}

void expect_ut_moved(const Geometry& before, const Geometry& after, const Movements& movements) {
  for (uint32_t sector = 0; sector < UtGeometry::sector_count; ++sector) {
    const UtSegment old = before.ut.sectors[sector].segment(400), found = after.ut.sectors[sector].segment(400);
    const uint32_t layer = before.ut.sectors[sector].layer;
    const auto [x, y, z] = displaced({old.x0 + old.dxdy * old.y_end, old.y_end, old.z},
                                     movements[ut_layers.first + layer], {0, 0, before.ut.layer_z[layer]});
    EXPECT_NEAR(found.x0 + found.dxdy * y, x, 1 * um);
    EXPECT_NEAR(found.y_end, y, 1 * um);
    EXPECT_NEAR(found.z, z, 5 * um);
  }
}

void expect_scifi_moved(const Geometry& before, const Geometry& after, const Movements& movements) {
  uint32_t mats = 0;
  for (uint32_t mat = 0; mat < SciFiGeometry::mat_count; ++mat) {
    const std::optional<uint32_t> part = part_of_mat(mat);
    const uint32_t channel = SciFiGeometry::first_channel + mat * SciFiGeometry::cells_per_mat + 300;
    const uint32_t die = SciFiGeometry::die_of(channel), layer = SciFiGeometry::layer_of(channel);
    ASSERT_EQ(part.has_value(), before.scifi.fibres[die].height != 0);
    if (!part) continue;
    ++mats;
    EXPECT_EQ(part_name(*part), fmt::format("T{}L{}Q{}M{}", channel >> 18, layer % 4, bit_field(channel, 14, 2),
                                            bit_field(channel, 11, 3)));
    const SciFiPoint old = before.scifi.position(channel, 0), found = after.scifi.position(channel, 0);
    const double end = before.scifi.ends(channel, 0).y_outer, lean = before.scifi.layer_dzdy[layer];
    const auto [x, y, z] = displaced({old.x0 + before.scifi.fibres[die].dxdy * end, end, old.z0 + lean * end},
                                     movements[*part], pivot_of(before, *part));
    EXPECT_NEAR(found.x0 + after.scifi.fibres[die].dxdy * y, x, 2 * um);
    EXPECT_NEAR(after.scifi.ends(channel, 0).y_outer, y, 3 * um);
    EXPECT_NEAR(found.z0 + lean * y, z, 5 * um);
  }
  EXPECT_EQ(mats, 4 * scifi_modules.count);
}

void expect_changed(const GeometryFiles& files) {
  const GeometryChanges changes = stored_changes();
  const auto before = parse_geometry(files), after = parse_geometry(changed_geometry(files, changes));
  expect_velo_moved(*before, *after, changes.movements);
  expect_ut_moved(*before, *after, changes.movements);
  expect_scifi_moved(*before, *after, changes.movements);
  for (uint32_t cell = 0; cell < EcalGeometry::cell_count; ++cell) {
    EXPECT_NEAR(after->ecal.gains[cell], before->ecal.gains[cell] * changes.gain_factors[cell], 1e-4);
  }
  EXPECT_TRUE(changed_geometry(files, {}) == files);
}

TEST(Misalignment, MovesEveryChannelWithItsPart) {
  expect_changed(nominal_geometry_files(0));
  expect_changed(nominal_geometry_files(0, run_3_geometry));
}

TEST(Misalignment, MovesLHCbsChannelsToo) {
  SKIP_WITHOUT_SAMPLES();
  expect_changed(read_geometry_files(test::sample("lhcb/geometry")));
}

TEST(Misalignment, DrawsWithTheGivenWidthsAndWritesWhatItDrew) {
  const GeometryChanges changes = stored_changes(), again = changes_from(misalignment_json(changes));
  double shifts = 0, gains = 0;
  for (uint32_t part = 0; part < part_count; ++part) {
    const auto& amounts = changes.movements[part].amounts;
    EXPECT_THAT(again.movements[part].amounts, testing::Pointwise(testing::DoubleNear(1e-12), amounts));
    if (scifi_modules.contains(part)) shifts += square(amounts[along_x]);
  }
  for (const double factor : changes.gain_factors) gains += square(std::log(factor));
  EXPECT_NEAR(sqrt(shifts / scifi_modules.count), 500 * um, 70 * um);
  EXPECT_NEAR(sqrt(gains / EcalGeometry::cell_count), 0.1, 0.006);
  EXPECT_EQ(again.gain_factors, changes.gain_factors);
  EXPECT_GT(changes.gain_factors[4500], 3);
  EXPECT_NEAR(changes.movements[velo_halves.first + 1].amounts[along_x], 30 * um, 1e-8);
}

TEST(Misalignment, RefusesABadFileByNameAndCause) {
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {R"({})", "no version"},
           {R"({"version": 2})", "newer Blau"},
           {R"({"version": 1, "velo_module": {}})", "'velo_modules'"},
           {R"({"version": 1, "velo_modules": {"52": {}}})", "from '0' to '51'"},
           {R"({"version": 1, "ut_layers": {"0": {"x": 1}}})", "x_um"},
           {R"({"version": 1, "velo_halves": {"A": {"x_um": 3500}}})", "at most 3000"},
           {R"({"version": 1, "scifi_modules": {"random": {"rx_mrad": 1}}})", "lean alike"},
           {R"({"version": 1, "ecal_gains": {"random": 10}})", "not a percentage"}}) {
    const std::string& json = text;
    EXPECT_THAT([&] { changes_from(json); }, ThrowsMessage<Error>(AllOf(HasSubstr("wrong.json"), HasSubstr(cause))));
  }
}

TEST(NewGeometryFolder, IsWholeOrAbsentAndReplacesNothing) {
  const test::TemporaryFolder top;
  fs::create_directory(top / "old");
  for (const char* name : {"polarity.bin", "ut_tables.bin", "report.txt"}) std::ofstream(top / "old" / name) << "old";
  const GeometryFiles files{{"polarity.bin", std::vector<std::byte>(4)}};

  const NewGeometryFolder folder(top / "new/"), rival(top / "new");
  EXPECT_THROW(folder.write(files, {}, top / "vanished"), Error);
  EXPECT_FALSE(fs::exists(top / "new"));
  folder.write(files, {{"notes.txt", "new"}}, top / "old");
  EXPECT_THROW(rival.write({{"polarity.bin", {}}}, {}, ""), Error);

  EXPECT_TRUE(read_geometry_files(top / "new") == files);
  EXPECT_TRUE(fs::exists(top / "new/ut_tables.bin") && fs::exists(top / "new/notes.txt"));
  EXPECT_FALSE(fs::exists(top / "new/report.txt"));
  EXPECT_EQ(std::distance(fs::directory_iterator(top.path()), {}), 2);
  EXPECT_THAT([&] { NewGeometryFolder(top / "old"); }, ThrowsMessage<Error>(HasSubstr("there already")));
  EXPECT_THAT([&] { NewGeometryFolder(top / "no/such"); }, ThrowsMessage<Error>(HasSubstr("No such file")));
}

}  // namespace
}  // namespace blau
