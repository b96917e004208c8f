#pragma once

#include <string_view>

#include "stream/portable.hpp"

namespace blau {

/// Why a particle has no track, in the order of the steps.
enum class Loss : uint8_t {
  none,
  filtered,
  too_large,
  velo_not_decoded,
  no_velo_track,
  few_scifi_hits,
  scifi_not_decoded,
  few_ut_hits,
  ut_not_decoded,
  no_ut_track,
  not_followed,
  outside_search,
  no_forward_seed,
  forward_fit,
  forward_choice,
  hits_taken,
  not_seeded,
  no_pair,
  pair_fit,
  no_height,
  height_fit,
  seed_choice,
  velo_track_taken,
  not_matched,
  seed_taken,
  no_downstream_hits,
  downstream_choice,
  unknown,
};

/// "STEP: CAUSE", which lasts for ever. Empty for Loss::none.
std::string_view stage_of(Loss loss);

}  // namespace blau
