#pragma once

// The parsers of each detector's files. Each fills a geometry that starts as zeros, and checks every index that a
// kernel will follow.

#include "host/conditions/file_cursor.hpp"
#include "host/conditions/geometry.hpp"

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

}  // namespace blau
