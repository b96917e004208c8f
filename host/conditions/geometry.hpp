#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "device/ecal/ecal_geometry.hpp"
#include "device/event/beam_line.hpp"
#include "device/muon/muon_geometry.hpp"
#include "device/scifi/scifi_geometry.hpp"
#include "device/ut/ut_geometry.hpp"
#include "device/velo/velo_geometry.hpp"
#include "host/conditions/field_map.hpp"

namespace blau {

/// All that is known of the detector. It takes 6 MB, so it never goes on the stack.
struct Geometry {
  VeloGeometry velo;
  UtGeometry ut;
  SciFiGeometry scifi;
  EcalGeometry ecal;
  MuonGeometry muon;
  BeamLine beam_line;
  /// -1 for "magnet down", +1 for "magnet up" and 0 for "magnet off".
  float polarity;
  FieldMap field;
  /// Of the names and contents of the files that were used.
  uint64_t hash;
  /// Events that were simulated without an ECAL still fit when one is added.
  uint64_t hash_without_ecal;

  bool fits(uint64_t simulated_hash) const { return simulated_hash == hash || simulated_hash == hash_without_ecal; }
};

/// The contents of a geometry folder, by file name.
using GeometryFiles = std::map<std::string, std::vector<std::byte>>;

/// Reads a folder in LHCb's formats. Throws Error for a file that is missing, damaged or of an unknown layout.
std::shared_ptr<const Geometry> load_geometry(const std::filesystem::path& folder);

/// Those files of a folder that Blau uses.
GeometryFiles read_geometry_files(const std::filesystem::path& folder);

/// What their Geometry would say, without parsing them.
uint64_t geometry_hash(const GeometryFiles& files);
bool fits(const GeometryFiles& files, uint64_t simulated_hash);

/// Makes the folder if need be. Refuses one that holds files of another geometry, and overwrites nothing.
void write_geometry_files(const GeometryFiles& files, const std::filesystem::path& folder);

/// As load_geometry, from memory. `folder` only names the files in messages.
std::shared_ptr<const Geometry> parse_geometry(const GeometryFiles& files, const std::filesystem::path& folder = {});

}  // namespace blau
