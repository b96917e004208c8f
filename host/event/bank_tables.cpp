#include "host/event/bank_tables.hpp"

namespace blau {

size_t table_of(BankType type) {
  switch (type) {
    case BankType::odin:
      return odin_table;
    case BankType::velo_clusters:
      return clusters_table;
    case BankType::velo_pixels:
    case BankType::old_velo_pixels:
      return pixels_table;
    case BankType::ut:
      return ut_table;
    case BankType::scifi:
      return scifi_table;
    case BankType::muon:
    case BankType::muon_error:
      return muon_table;
    case BankType::ecal_packed:
    case BankType::calorimeter:
      return ecal_table;
    default:
      return no_table;
  }
}

bool is_error(BankType type) {
  switch (type) {
    case BankType::velo_error:
    case BankType::ut_error:
    case BankType::scifi_error:
    case BankType::ecal_error:
    case BankType::calorimeter_error:
      return true;
    default:
      return is_readout_error(type);
  }
}

}  // namespace blau
