#pragma once

// The versions in which the simulation writes geometry files and banks. docs/formats.md lists them.

#include <cstdint>
#include <optional>
#include <string_view>

namespace blau {

struct Geometry;

/// Those of the nominal detector's files. Without a choice they are those of LHCb's simulation of 2018.
struct GeometryVersions {
  bool velo_has_mask = false;
  /// ut_boards.bin has the version of the banks that it is for.
  uint32_t ut_sectors = 0, ut_boards = 3;
  uint32_t scifi = 0;
  uint32_t ecal = 3;
  /// Tables of version 3 have other strips and pads in four regions, for which only cabling of version 3 has room.
  uint32_t muon_tables = 2, muon_cabling = 2;
  uint32_t beam_line = 0;
};

/// The newest of each.
inline constexpr GeometryVersions run_3_geometry{.velo_has_mask = true,
                                                 .ut_sectors = 1,
                                                 .ut_boards = 4,
                                                 .scifi = 3,
                                                 .ecal = 5,
                                                 .muon_tables = 3,
                                                 .muon_cabling = 3,
                                                 .beam_line = 2};

/// "2018" or "run3". Throws Error for any other name.
GeometryVersions geometry_versions(std::string_view format);

/// A geometry's cabling leaves little choice of these, and none for the muon banks.
struct BankVersions {
  uint8_t odin = 7;
  /// Without a version, that kind of VELO bank is not written.
  std::optional<uint8_t> velo_pixels = 2, velo_clusters = 3;
  uint8_t ut = 3, scifi = 5, ecal = 2;

  /// The usual ones for the cabling. If both the UT and the SciFi have that of Run 3, the VELO sends only clusters.
  static BankVersions of(const Geometry& geometry);

  /// Throws Error for a version that does not exist, or that the geometry is not cabled for.
  void check(const Geometry& geometry) const;
};

}  // namespace blau
