#pragma once

// Rejects the busiest events before they are reconstructed, from the sizes and headers of their raw banks.

#include "device/ut/ut_banks.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct GlobalEventCut : Algorithm {
  static constexpr const char* name = "global_event_cut";
  static constexpr const char* purpose = "Leaves the busiest events unreconstructed, if it is given a limit";
  static constexpr uint32_t threads = 32;

  Input<RawSciFi> raw_scifi;
  Input<RawUt> raw_ut;
  Parameter<uint32_t> max_scifi_clusters{"max_scifi_clusters", 0, "",
                                         "the limit on half the bytes of the SciFi banks, less 2; 0 for none"};
  Parameter<uint32_t> max_ut_hits{"max_ut_hits", 0, "", "the limit on the hits in the UT banks' headers; 0 for none"};

  Counter filtered{"events_filtered", "the global event cut rejected the event"};

  BLAU_DEVICE static uint32_t scifi_clusters(auto& group, const BankList& banks) {
    return max(group.sum(banks.size(), [&](uint32_t bank) { return banks[bank].bytes; }) / 2, 2U) - 2;
  }

  BLAU_DEVICE static uint32_t ut_hits(auto& group, const BankList& banks) {
    return group.sum(banks.size(), [&](uint32_t bank) { return summarise_ut_bank(banks[bank]).words; });
  }

  BLAU_DEVICE void run(auto& group) const {
    bool too_busy =
        max_scifi_clusters != 0 && scifi_clusters(group, BankList(raw_scifi.of(group))) > max_scifi_clusters;
    if (!too_busy && max_ut_hits != 0) too_busy = ut_hits(group, BankList(raw_ut.of(group))) > max_ut_hits;
    if (!too_busy) return;
    group.once([&] { filtered.raise(group); });
    group.stop(Stop::filtered);
  }
};

}  // namespace blau
