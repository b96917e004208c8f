#include "configuration/sequences.hpp"

#include "device/downstream/choose_downstream_tracks.hpp"
#include "device/downstream/find_downstream_hits.hpp"
#include "device/downstream/fit_downstream_tracks.hpp"
#include "device/downstream/make_downstream_pairs.hpp"
#include "device/ecal/decode_ecal.hpp"
#include "device/ecal/find_ecal_clusters.hpp"
#include "device/ecal/make_photon_pairs.hpp"
#include "device/ecal/match_ecal.hpp"
#include "device/ecal/sum_ecal.hpp"
#include "device/fit/fit_long_tracks.hpp"
#include "device/fit/fit_velo_tracks.hpp"
#include "device/fit/make_particles.hpp"
#include "device/jets/make_jets.hpp"
#include "device/muon/decode_muon.hpp"
#include "device/muon/identify_muons.hpp"
#include "device/odin/decode_odin.hpp"
#include "device/scifi/decode_scifi.hpp"
#include "device/seeding/choose_scifi_seeds.hpp"
#include "device/seeding/find_scifi_heights.hpp"
#include "device/seeding/find_scifi_pairs.hpp"
#include "device/seeding/fit_scifi_heights.hpp"
#include "device/seeding/fit_scifi_pairs.hpp"
#include "device/seeding/list_free_scifi_hits.hpp"
#include "device/seeding/match_scifi_seeds.hpp"
#include "device/selection/combine_candidates.hpp"
#include "device/selection/global_event_cut.hpp"
#include "device/selection/report_candidates.hpp"
#include "device/selection/select_events.hpp"
#include "device/tracking/choose_long_tracks.hpp"
#include "device/tracking/find_forward_seeds.hpp"
#include "device/tracking/find_ut_tracks.hpp"
#include "device/tracking/fit_forward_seeds.hpp"
#include "device/tracking/plan_forward_searches.hpp"
#include "device/tracking/rate_ghosts.hpp"
#include "device/ut/decode_ut.hpp"
#include "device/velo/decode_velo_clusters.hpp"
#include "device/velo/find_velo_tracks.hpp"
#include "device/velo/sort_velo_clusters.hpp"
#include "device/vertex/find_primary_vertices.hpp"
#include "device/vertex/make_track_pairs.hpp"
#include "stream/error.hpp"
#include "stream/static_sequence.hpp"

namespace blau {
namespace {

// clang-format off
constexpr auto velo = steps(
    step<DecodeOdin>(),
    step<DecodeVeloClusters>(),
    step<ClusterVeloPixels>(),
    step<SortVeloClusters>(),
    step<FindVeloTracks>(),
    step<FitVeloTracks>());

constexpr auto velo_from_pixels = steps(
    step<DecodeOdin>(),
    step<ClusterVeloPixels>(),
    step<SortVeloClusters>(),
    step<FindVeloTracks>(),
    step<FitVeloTracks>());

constexpr auto pv = steps(velo, step<FindPrimaryVertices>());

constexpr auto ut_tracking = steps(step<DecodeUt>(), step<FindUtTracks>());

constexpr auto velo_ut = steps(velo, ut_tracking);

constexpr auto forward_search = steps(
    step<DecodeSciFi>(),
    step<PlanForwardSearches>(),
    step<FindForwardSeeds>(),
    step<FitForwardSeeds>());

constexpr auto forward_tracking = steps(forward_search, step<ChooseLongTracks>());

constexpr auto forward = steps(velo_ut, forward_tracking);

/// Adds to the table forward_tracks, if there is one.
constexpr auto seeding_and_matching = steps(
    step<ListFreeSciFiHits>().reads<LongTracks>("forward_tracks"),
    step<FindSciFiPairs>(),
    step<FitSciFiPairs>(),
    step<FindSciFiHeights>(),
    step<FitSciFiHeights>(),
    step<ChooseSciFiSeeds>(),
    step<MatchSciFiSeeds>().reads<LongTracks>("forward_tracks"));

constexpr auto matching_alone = steps(step<DecodeSciFi>(), seeding_and_matching);

constexpr auto forward_then_matching = steps(
    forward_search,
    step<ChooseLongTracks>().writes<LongTracks>("forward_tracks"),
    seeding_and_matching);

constexpr auto trackmatching_veloscifi = steps(velo, matching_alone);

constexpr auto downstream_tracking = steps(
    step<FindDownstreamHits>(),
    step<FitDownstreamTracks>(),
    step<ChooseDownstreamTracks>(),
    step<MakeDownstreamPairs>());

constexpr auto calorimetry = steps(
    step<DecodeEcal>(),
    step<SumEcal>(),
    step<FindEcalClusters>(),
    step<MatchEcal>(),
    step<MakePhotonPairs>());

constexpr auto before_tracking = steps(step<GlobalEventCut>(), pv);

constexpr auto after_tracking = steps(
    step<FitLongTracks>(),
    step<RateGhosts>(),
    calorimetry,
    step<DecodeMuon>(),
    step<IdentifyMuons>(),
    step<MakeParticles>(),
    step<MakeTrackPairs>(),
    step<MakeJets>(),
    step<CombineCandidates>(),
    step<SelectEvents>(),
    step<ReportCandidates>());

constexpr auto hlt1_pp_forward = steps(before_tracking, ut_tracking, forward_tracking, after_tracking);
constexpr auto hlt1_pp_default = steps(before_tracking, ut_tracking, forward_then_matching, downstream_tracking, after_tracking);
constexpr auto hlt1_pp_no_ut = steps(before_tracking, forward_then_matching, after_tracking);
constexpr auto hlt1_pp_matching = steps(before_tracking, ut_tracking, matching_alone, downstream_tracking, after_tracking);
constexpr auto hlt1_pp_matching_no_ut = steps(before_tracking, matching_alone, after_tracking);
constexpr auto hlt1_lead_lead = steps(before_tracking, ut_tracking, forward_then_matching, after_tracking);

constexpr ShippedSequence sequences[] = {
    {"velo", "VELO tracks", checked_sequence<velo>},
    {"veloSP", "VELO tracks from super-pixels, even where there are Retina clusters", checked_sequence<velo_from_pixels>},
    {"pv", "VELO tracks and primary vertices", checked_sequence<pv>},
    {"veloUT", "VELO tracks with UT hits and a rough momentum", checked_sequence<velo_ut>},
    {"forward", "Long tracks, followed from the VELO into the SciFi", checked_sequence<forward>},
    {"trackmatching_veloscifi", "Long tracks, from SciFi seeds and VELO tracks", checked_sequence<trackmatching_veloscifi>},
    {"hlt1_pp_forward", "The proton-proton trigger, with forward tracking", checked_sequence<hlt1_pp_forward>, "hlt1_pp_forward.json"},
    {"hlt1_pp_default", "The same, with seeding, matching and downstream tracks", checked_sequence<hlt1_pp_default>, "hlt1_pp_default.json"},
    {"hlt1_pp_no_ut", "The same without the UT, and so without downstream tracks", checked_sequence<hlt1_pp_no_ut>, "hlt1_pp_no_ut.json"},
    {"hlt1_pp_matching", "hlt1_pp_default without forward tracking", checked_sequence<hlt1_pp_matching>, "hlt1_pp_default.json"},
    {"hlt1_pp_matching_no_ut", "The same without the UT", checked_sequence<hlt1_pp_matching_no_ut>, "hlt1_pp_no_ut.json"},
    {"hlt1_PbPb", "The lead-lead trigger", checked_sequence<hlt1_lead_lead>, "hlt1_PbPb.json"},
};

/// Allen's names, and the sequences that do the same.
constexpr std::pair<std::string_view, std::string_view> other_names[] = {
    {"hlt1_pp_no_gec", "hlt1_pp_forward"},
    {"hlt1_pp_forward_then_matching", "hlt1_pp_default"},
    {"hlt1_pp_forward_then_matching_and_downstream", "hlt1_pp_default"},
    {"hlt1_pp_forward_then_matching_and_downstream_with_parkf", "hlt1_pp_default"},
    {"hlt1_pp_forward_then_matching_no_ut", "hlt1_pp_no_ut"},
    {"hlt1_PbPb_default", "hlt1_PbPb"},
};
// clang-format on

}  // namespace

std::span<const ShippedSequence> shipped_sequences() {
  static const std::vector<ShippedSequence> all = [] {
    std::vector<ShippedSequence> joined = built_in_sequences();
    joined.insert(joined.begin(), std::begin(sequences), std::end(sequences));
    return joined;
  }();
  return all;
}

const ShippedSequence& shipped_sequence_named(std::string_view name) {
  for (const auto& [allens, ours] : other_names) {
    if (name == allens) return shipped_sequence_named(ours);
  }
  std::vector<std::string> known;
  for (const ShippedSequence& sequence : shipped_sequences()) {
    if (sequence.name == name) return sequence;
    known.emplace_back(sequence.name);
  }
  throw Error("there is no sequence '{}'. {}", name, suggest(name, known));
}

Sequence shipped_sequence(std::string_view name) { return shipped_sequence_named(name).make(name); }

}  // namespace blau
