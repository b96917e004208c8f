#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "device/muon/muon_geometry.hpp"
#include "device/scifi/scifi_geometry.hpp"
#include "device/ut/ut_geometry.hpp"
#include "device/velo/velo_geometry.hpp"

namespace blau::simulated {

/// The parts of the detector that send no hits. Particles cross them as ever and the truth keeps their hits, so an
/// efficiency is still a share of what the whole detector could find.
class DeadParts {
public:
  /// Takes names such as "ut-layer:2" or "scifi-mat:4.2.0.3". Throws Error if there is no such part.
  DeadParts(const std::vector<std::string>& names, const SciFiGeometry& scifi);

  bool has_velo_sensor(uint32_t sensor) const { return velo_modules_[sensor / VeloGeometry::sensors_per_module]; }
  bool has_ut_sector(uint32_t sector) const { return ut_sectors_[sector]; }
  bool has_scifi_channel(uint32_t channel) const {
    return scifi_mats_[(channel - SciFiGeometry::first_channel) / SciFiGeometry::cells_per_mat];
  }
  bool has_muon_station(uint32_t station) const { return muon_stations_[station]; }

private:
  class Name;

  void add(Name& name, const SciFiGeometry& scifi);
  void add_ut_stave(uint32_t layer, uint32_t stave);

  std::bitset<VeloGeometry::module_count> velo_modules_;
  std::bitset<UtGeometry::sector_count> ut_sectors_;
  std::bitset<SciFiGeometry::mat_count> scifi_mats_;
  std::bitset<MuonGeometry::station_count> muon_stations_;
};

}  // namespace blau::simulated
