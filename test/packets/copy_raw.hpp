#pragma once

#include "device/event/raw_banks.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct RawCopies : Table<uint32_t> {
  static constexpr TableInfo info{.name = "raw_copies", .typical_rows = 20000, .max_rows = 140000};
};

struct CopyRaw : Algorithm {
  static constexpr const char* name = "copy_raw";
  static constexpr const char* purpose = "Shows the raw words as kernels get them, one table after another";

  Input<RawVeloClusters> clusters;
  Input<RawVeloPixels> pixels;
  Input<RawMuon> muon;
  Input<RawEcal> ecal;
  Input<RawOmissions> omissions;
  Output<RawCopies> copies;

  BLAU_DEVICE void run(auto& group) const {
    const Rows<uint32_t> tables[] = {clusters.of(group), pixels.of(group), muon.of(group), ecal.of(group),
                                     omissions.of(group)};
    uint32_t total = 0;
    for (const auto& table : tables) total += table.size();
    const auto copy = copies.claim(group, total);
    if (!copy) return;
    uint32_t first = 0;
    for (const auto& table : tables) {
      group.for_each(table.size(), [&](uint32_t word) { copy.set(first + word, table[word]); });
      first += table.size();
    }
  }
};

}  // namespace blau
