#include "checker/loss.hpp"

namespace blau {

std::string_view stage_of(Loss loss) {
  // clang-format off
  switch (loss) {
    case Loss::none:               return "";
    case Loss::filtered:           return "global_event_cut: the event was rejected";
    case Loss::too_large:          return "event_too_large: the event was stopped";
    case Loss::velo_not_decoded:   return "decode_velo_clusters: too few of its hits decoded";
    case Loss::no_velo_track:      return "find_velo_tracks: no VELO track";
    case Loss::few_scifi_hits:     return "detector: it left hits in too few SciFi layers";
    case Loss::scifi_not_decoded:  return "decode_scifi: too few of its hits decoded";
    case Loss::few_ut_hits:        return "detector: it left hits in too few UT layers";
    case Loss::ut_not_decoded:     return "decode_ut: too few of its hits decoded";
    case Loss::no_ut_track:        return "find_ut_tracks: no or wrong UT hits, so no search for it";
    case Loss::not_followed:       return "plan_forward_searches: its VELO track was not followed";
    case Loss::outside_search:     return "plan_forward_searches: its momentum was not searched";
    case Loss::no_forward_seed:    return "find_forward_seeds: no seed at its momentum";
    case Loss::forward_fit:        return "fit_forward_seeds: its seed got too few or wrong hits";
    case Loss::forward_choice:     return "choose_long_tracks: a low score, or a better rival";
    case Loss::hits_taken:         return "list_free_scifi_hits: another track has its hits";
    case Loss::not_seeded:         return "list_free_scifi_hits: the event was too busy to seed";
    case Loss::no_pair:            return "find_scifi_pairs: no pair of its x hits";
    case Loss::pair_fit:           return "fit_scifi_pairs: a bad fit, or wrong x hits";
    case Loss::no_height:          return "find_scifi_heights: its y was not found";
    case Loss::height_fit:         return "fit_scifi_heights: too few or wrong stereo hits";
    case Loss::seed_choice:        return "choose_scifi_seeds: a low score, or a better rival";
    case Loss::velo_track_taken:   return "match_scifi_seeds: its VELO track is in a wrong track";
    case Loss::not_matched:        return "match_scifi_seeds: its seed was not matched to it";
    case Loss::seed_taken:         return "match_scifi_seeds: its seed is in a long track";
    case Loss::no_downstream_hits: return "find_downstream_hits: no or wrong UT hits";
    case Loss::downstream_choice:  return "choose_downstream_tracks: like a ghost, or a better rival";
    case Loss::unknown:            break;
  }
  // clang-format on
  return "unknown: the checker does not know this sequence's steps";
}

}  // namespace blau
