#pragma once

#include "device/muon/muon_cells.hpp"
#include "device/muon/muon_search.hpp"
#include "host/conditions/geometry.hpp"

namespace blau {

/// Throws Error if the strips are finer than any that LHCb has had, so that a cell's do not fit a word.
std::shared_ptr<MuonCells> make_muon_cells(const Geometry& geometry);

std::shared_ptr<MuonSearch> make_muon_search(const Geometry& geometry);

}  // namespace blau
