#include "input/simulation/formats.hpp"

#include "host/conditions/geometry.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

void require(std::string_view detector, uint32_t version, uint32_t first, uint32_t last) {
  if (version >= first && version <= last) return;
  throw Error("{} banks of version {} cannot be simulated on this geometry. Choose one from {} to {}.", detector,
              version, first, last);
}

}  // namespace

GeometryVersions geometry_versions(std::string_view format) {
  if (format == "2018") return {};
  if (format == "run3") return run_3_geometry;
  throw Error("'{}' is no format. Give 2018 or run3.", format);
}

BankVersions BankVersions::of(const Geometry& geometry) {
  BankVersions versions{.ut = static_cast<uint8_t>(geometry.ut.bank_version)};
  if (geometry.scifi.last_bank_version == 8) versions.scifi = 8;
  if (geometry.ecal.exists() && !geometry.ecal.has_packed_banks()) versions.ecal = 5;
  if (versions.ut == 4 && versions.scifi == 8) {
    versions.velo_pixels.reset();
    versions.velo_clusters = 4;
  }
  return versions;
}

void BankVersions::check(const Geometry& geometry) const {
  require("ODIN", odin, 6, 7);
  if (velo_pixels) require("VELO super-pixel", *velo_pixels, 2, 4);
  if (velo_clusters) require("VELO cluster", *velo_clusters, 2, 4);
  require("UT", ut, geometry.ut.bank_version, geometry.ut.bank_version);
  require("SciFi", scifi, geometry.scifi.first_bank_version, geometry.scifi.last_bank_version);
  if (geometry.ecal.exists()) require("ECAL", ecal, geometry.ecal.first_bank_version, geometry.ecal.last_bank_version);
}

}  // namespace blau
