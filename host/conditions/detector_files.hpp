#pragma once

// The parsers of each detector's files. Each fills a geometry that starts as zeros, and checks every index that a
// kernel will follow.

#include "host/conditions/file_cursor.hpp"
#include "host/conditions/movement.hpp"

namespace blau {

void parse_velo_geometry(FileCursor file, VeloGeometry& velo);

void parse_ut_sectors(FileCursor file, UtGeometry& ut);
/// Needs the sectors.
void parse_ut_boards(FileCursor file, UtGeometry& ut);

void parse_scifi_geometry(FileCursor file, SciFiGeometry& scifi);

void parse_ecal_geometry(FileCursor file, EcalGeometry& ecal);

void parse_muon_tables(FileCursor file, MuonGeometry& muon);
/// Needs the tables.
void parse_muon_cabling(FileCursor file, MuonGeometry& muon);

// These change a file that has been parsed into that geometry.

void move_velo(std::vector<std::byte>& file, const Geometry& geometry, const Movements& movements);
/// A file of version 0 becomes one of version 1 if a layer is turned about z, since only that has the strips' slopes.
void move_ut(std::vector<std::byte>& file, const Geometry& geometry, const Movements& movements);
void move_scifi(std::vector<std::byte>& file, const Geometry& geometry, const Movements& movements);
void scale_ecal_gains(std::vector<std::byte>& file, std::span<const double> factors);

/// The floats of a file from some byte on, to be changed where they lie.
class FloatsInFile {
public:
  FloatsInFile(std::vector<std::byte>& file, size_t offset) : bytes_(std::span(file).subspan(offset)) {}

  double operator[](size_t index) const { return load<float>(bytes_, index * sizeof(float)); }

  void set(size_t index, double value) const {
    const auto narrow = static_cast<float>(value);
    std::memcpy(&bytes_[index * sizeof narrow], &narrow, sizeof narrow);
  }

private:
  std::span<std::byte> bytes_;
};

}  // namespace blau
