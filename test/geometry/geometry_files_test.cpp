// The layouts that have no sample are made here from the nominal files, and so is every kind of damage.

#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "host/event/bytes.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "support/samples.hpp"

namespace blau {
namespace {

using File = std::vector<std::byte>;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// With the magnet off, which spares filling the field.
const GeometryFiles& clean_files() {
  static const GeometryFiles files = nominal_geometry_files(0);
  return files;
}

const Geometry& clean() {
  static const auto geometry = parse_geometry(clean_files());
  return *geometry;
}

template <class T>
File with_value(File file, size_t offset, T value) {
  std::memcpy(&file.at(offset), &value, sizeof value);
  return file;
}

std::shared_ptr<const Geometry> parse_with(const std::string& name, const File& file) {
  GeometryFiles files = clean_files();
  files[name] = file;
  return parse_geometry(files, "folder");
}

void expect_refusal(const std::string& name, const File& file, const std::string& cause) {
  EXPECT_THAT([&] { parse_with(name, file); },
              ThrowsMessage<Error>(AllOf(HasSubstr("folder/" + name), HasSubstr(cause))));
}

template <class T>
void expect_refusal(const std::string& name, size_t offset, T value, const std::string& cause) {
  expect_refusal(name, with_value(clean_files().at(name), offset, value), cause);
}

constexpr size_t scifi_version_offset = 224;
constexpr size_t scifi_banks = 240;

TEST(GeometryFiles, SurviveWritingAndReading) {
  const test::TemporaryFolder folder;
  write_geometry_files(clean_files(), folder / "made/here");
  std::ofstream(folder / "made/here/rich_1.bin") << "not ours";
  EXPECT_EQ(load_geometry(folder / "made/here")->hash, clean().hash);
  EXPECT_NE(nominal_geometry(1)->hash, clean().hash);

  write_geometry_files(clean_files(), folder / "made/here");
  EXPECT_THAT([&] { write_geometry_files(nominal_geometry_files(1), folder / "made/here"); },
              ThrowsMessage<Error>(HasSubstr("polarity.bin belongs to another geometry")));
  EXPECT_EQ(load_geometry(folder / "made/here")->hash, clean().hash);
}

TEST(GeometryFiles, MissingOnesAreNamed) {
  const test::TemporaryFolder folder;
  const auto expect_message = [](const std::filesystem::path& path, const char* text) {
    EXPECT_THAT([&] { load_geometry(path); }, ThrowsMessage<Error>(HasSubstr(text)));
  };
  expect_message(folder / "nowhere", "nowhere");
  write_geometry_files(clean_files(), folder.path());
  expect_message(folder / "polarity.bin", "not a folder");
  std::filesystem::remove(folder / "ut_boards.bin");
  std::filesystem::remove(folder / "beamline.bin");
  expect_message(folder.path(), "lacks ut_boards.bin, beamline.bin");
  std::filesystem::create_symlink(folder / "unmounted", folder / "magfield.bin");
  expect_message(folder.path(), "magfield.bin");
}

TEST(GeometryFiles, TheEcalMayBeLeftOut) {
  const test::TemporaryFolder folder;
  write_geometry_files(clean_files(), folder.path());
  EXPECT_TRUE(load_geometry(folder.path())->ecal.exists());
  std::filesystem::remove(folder / "ecal_geometry.bin");
  const auto without = load_geometry(folder.path());
  EXPECT_FALSE(without->ecal.exists());
  EXPECT_TRUE(clean().fits(without->hash));
  EXPECT_FALSE(without->fits(clean().hash));
}

TEST(GeometryFiles, WrongSizesAreRefused) {
  for (const auto& [name, whole] : clean_files()) {
    for (const size_t size : {size_t{0}, size_t{3}, whole.size() / 3, whole.size() - 1}) {
      expect_refusal(name, File(whole.begin(), whole.begin() + size), name == "beamline.bin" ? "" : "truncated");
    }
    File longer = whole;
    longer.resize(whole.size() + 8);
    expect_refusal(name, longer, "");
  }
}

TEST(GeometryFiles, UnknownVersionsAreRefused) {
  expect_refusal("ut_geometry.bin", 2, uint16_t{2}, "version 2 is unknown");
  expect_refusal("ut_boards.bin", 4, 5, "version 5 is unknown");
  expect_refusal("scifi_geometry.bin", scifi_version_offset, 4, "version 4 is unknown");
  expect_refusal("ecal_geometry.bin", 0, 6, "version 6 is unknown");
  expect_refusal("muon_tables.bin", 0, 4, "version 4 is unknown");
  expect_refusal("muon_geometry.bin", 0, 4, "version 4 is unknown");
  expect_refusal("beamline.bin", with_value(File(48), 0, 3), "version 3 is unknown");
}

TEST(GeometryFiles, ImpossibleValuesAreRefused) {
  expect_refusal("polarity.bin", 0, 0.5F, "the polarity is 0.5");
  expect_refusal("beamline.bin", 4, std::nanf(""), "nan at byte 4");
  expect_refusal("velo_geometry.bin", 0, 53, "modules is 53");
  expect_refusal("velo_geometry.bin", 8, 100.F, "not in order");
  expect_refusal("ut_geometry.bin", 4 + 4 * 1048, 0.F, "pitch of 0");
  expect_refusal("ut_boards.bin", 0, 1000, "1000 boards");
  expect_refusal("ut_boards.bin", 8 + 4 * 240 + 3 * 24 * 240, 8, "lane 0 of board 0");
  expect_refusal("scifi_geometry.bin", scifi_version_offset + 4, 0x40001, "middle of a photodetector");
  expect_refusal("ecal_geometry.bin", 4, 400, "card codes");
  expect_refusal("ecal_geometry.bin", 20, 1 << 20, "whole cards");
  expect_refusal("ecal_geometry.bin", 24, uint16_t{5}, "cell 5 is on two channels");
  expect_refusal("muon_tables.bin", 12, 64, "64 by 8");
  expect_refusal("muon_geometry.bin", 12, uint64_t{1} << 62, "addresses");
  expect_refusal("muon_geometry.bin", 20, MuonTile::at(0, 0, 0, 48, 1, 0, 0), "does not have");
}

void expect_indices_in_bounds(const Geometry& geometry) {
  for (const auto& board : geometry.ut.lanes) {
    for (const UtLane lane : board) ASSERT_LT(lane.sector, UtGeometry::sector_count);
  }
  for (const auto& bank : geometry.scifi.links) {
    for (const uint32_t first : bank) {
      ASSERT_TRUE(first == 0 || geometry.scifi.fibres.at(SciFiGeometry::die_of(first + 127)).height != 0);
    }
  }
  for (const MuonTile tile : geometry.muon.cabling) {
    if (tile.id == 0) continue;
    const MuonRegion& region = geometry.muon.regions[tile.station_region()];
    const MuonGrid grid = tile.columns() == region.x_strips.columns ? region.x_strips : region.y_strips;
    ASSERT_LT(geometry.muon.places.at(grid.first + tile.index_in_region()).size, MuonGeometry::max_half_sizes);
  }
}

TEST(GeometryFiles, RandomDamageIsRefusedOrHarmless) {
  std::mt19937 random(1);
  int refused = 0;
  for (const char* name : {"ut_boards.bin", "scifi_geometry.bin", "muon_tables.bin", "muon_geometry.bin"}) {
    for (int trial = 0; trial < 15; ++trial) {
      // Counts and indices come early in each file.
      File file = clean_files().at(name);
      file[random() % (trial % 2 == 0 ? 300 : 3000)] ^= static_cast<std::byte>(1 << random() % 8);
      try {
        expect_indices_in_bounds(*parse_with(name, file));
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 10);
}

TEST(NewerLayouts, BeamLineAndAbsentVeloModules) {
  for (const int version : {1, 2}) {
    File file;
    append_values(file, version, 1.1F, -0.2F);
    file.resize(32 + 8 * version);
    const BeamLine beam = parse_with("beamline.bin", file)->beam_line;
    EXPECT_EQ(beam.x, 1.1F);
    EXPECT_EQ(beam.y, -0.2F);
  }
  File velo = clean_files().at("velo_geometry.bin");
  append_values(velo, 0x400);
  EXPECT_EQ(parse_with("velo_geometry.bin", velo)->velo.absent_module_pairs, 0x400);
}

TEST(NewerLayouts, UtWithSlopesAndAReversedSector) {
  File file = with_value(clean_files().at("ut_geometry.bin"), 2, uint16_t{1});
  file = with_value(file, 4 + 8 * 4 * 1048, -2331.F);
  for (uint32_t row = 0; row < UtGeometry::sector_count; ++row) append_values(file, 0.01F);
  const auto geometry = parse_with("ut_geometry.bin", file);
  EXPECT_EQ(geometry->ut.sectors[0].z, 2331);
  EXPECT_EQ(geometry->ut.sectors[500].dxdy, 0.01F);
  EXPECT_EQ(geometry->ut.lanes[0][0].reversed, 1);
  EXPECT_EQ(geometry->ut.lanes[0][1].reversed, 0);
}

/// Lists the links of each bank in reverse order, under a source ID of Run 3.
File scifi_with_listed_links(int version) {
  const File& original = clean_files().at("scifi_geometry.bin");
  File file(original.begin(), original.begin() + scifi_version_offset);
  append_values(file, version);
  for (uint32_t bank = 0; bank < scifi_banks; ++bank) append_values(file, 0x3800 + 3 * bank);
  for (uint32_t bank = 0; bank < scifi_banks; ++bank) {
    for (int link = 23; link >= 0; --link) append_values(file, link < 16 ? clean().scifi.links[bank][link] : 14336);
  }
  file.insert(file.end(), original.begin() + scifi_version_offset + 4 + 4 * scifi_banks, original.end());
  return file;
}

TEST(NewerLayouts, SciFiWithListedLinks) {
  const File file = scifi_with_listed_links(1);
  EXPECT_EQ(file.size(), 104104);
  const auto geometry = parse_with("scifi_geometry.bin", file);
  EXPECT_EQ(geometry->scifi.first_bank_version, 7);
  EXPECT_EQ(geometry->scifi.bank_of_source[0x3800 + 3 * 77], 77);
  EXPECT_EQ(geometry->scifi.bank_of_source[77], SciFiGeometry::unknown_bank);
  EXPECT_EQ(geometry->scifi.links[77][20], clean().scifi.links[77][3]);
  EXPECT_EQ(geometry->scifi.links[77][0], 0);
  expect_refusal("scifi_geometry.bin", with_value(file, scifi_version_offset + 8, 0x3800), "listed twice");
}

TEST(NewerLayouts, SciFiWithShifts) {
  constexpr uint32_t stereo_channel = 0x50123;
  for (File file :
       {with_value(clean_files().at("scifi_geometry.bin"), scifi_version_offset, 2), scifi_with_listed_links(3)}) {
    file.resize(file.size() + 96);
    EXPECT_EQ(parse_with("scifi_geometry.bin", file)->scifi.has_shifts, 0);
    const size_t shifts = file.size();
    file.resize(shifts + 4 * SciFiGeometry::channel_count);
    EXPECT_THAT(file.size(), testing::AnyOf(3226888, 3249928));
    const auto geometry = parse_with("scifi_geometry.bin", with_value(file, shifts + 4 * 0x10123, 2.F));
    // Channels there rise towards -x, across fibres that lean by 5 degrees.
    EXPECT_NEAR(geometry->scifi.position(stereo_channel, 0).x0 - clean().scifi.position(stereo_channel, 0).x0,
                -2 / 0.996195, 1e-4);
  }
}

}  // namespace
}  // namespace blau
