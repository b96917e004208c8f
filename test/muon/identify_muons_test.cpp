#include "device/muon/identify_muons.hpp"

#include <gtest/gtest.h>

#include "device/muon/decode_muon.hpp"
#include "host/conditions/muon_lookup.hpp"
#include "input/simulation/muon_banks.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"
#include "muon/given_tracks.hpp"
#include "stream/static_sequence.hpp"
#include "support/pipeline.hpp"

namespace blau {
namespace {

constexpr auto identification = steps(step<GiveLongTracks>(), step<DecodeMuon>(), step<IdentifyMuons>());

void identify(const std::shared_ptr<const Geometry>& geometry, const std::vector<LongTrack>& tracks,
              const std::vector<RawEvent>& events, const test::EventVisitor& visit) {
  const Sequence sequence = checked_sequence<identification>("muon");
  auto given = std::make_shared<GivenLongTracks>();
  for (const LongTrack& track : tracks) given->tracks.at(given->count++) = track;
  Conditions conditions = make_conditions(geometry, sequence);
  conditions.add(given);
  test::run_sequence(sequence, conditions, events, visit);
}

LongTrack track_of(float signed_momentum, float tx, float ty) {
  constexpr float z = 9410;
  return {.q_over_p = 1 / signed_momentum, .end_state = {tx * z, ty * z, z, tx, ty}};
}

RawEvent event_where(const MuonGeometry& muon, const std::function<bool(MuonTile)>& fires) {
  std::vector<simulated::MuonSignal> signals;
  for (uint32_t channel = 0; channel < muon.cabling.size(); ++channel) {
    if (muon.cabling[channel].id != 0 && fires(muon.cabling[channel])) signals.push_back({channel, 7});
  }
  EventBuilder event;
  simulated::add_muon_banks(event, muon, signals);
  return event.finish();
}

/// A muon along `state` fires the strips and pads that it crosses, in the stations whose bits are set.
RawEvent event_with_muon(const MuonGeometry& muon, const TrackState& state, uint32_t stations) {
  return event_where(muon, [&](MuonTile tile) {
    const MuonRegion& region = muon.regions[tile.station_region()];
    const MuonPlace place = muon.place(tile.rows() == region.x_strips.rows ? region.x_strips : region.y_strips, tile);
    const MuonHalfSize size = muon.half_sizes[place.size];
    return bit_field(stations, tile.station(), 1) != 0 && abs(place.x - state.x_at(place.z)) < size.x &&
           abs(place.y - state.y_at(place.z)) < size.y;
  });
}

TEST(IdentifyMuons, MomentumDecidesWhichStationsAreNeeded) {
  const auto geometry = nominal_geometry();
  std::vector<LongTrack> tracks;
  for (const float momentum : {2990.F, -3010.F, 5990.F, 6010.F, -9990.F, 10010.F, infinity}) {
    tracks.push_back(track_of(momentum, 0.051F, -0.033F));
  }
  tracks.push_back(track_of(20 * GeV, -0.051F, -0.033F));
  const std::map<uint32_t, std::string> expected = {
      {0b1111, "01111110"}, {0b0111, "01111000"}, {0b1011, "01111000"}, {0b0011, "01100000"},
      {0b1110, "00000000"}, {0b1101, "00000000"}, {0b0000, "00000000"},
  };
  for (const auto& entry : expected) {
    std::string tags;
    identify(geometry, tracks, {event_with_muon(geometry->muon, tracks[0].end_state, entry.first)},
             [&](const Results& results, uint32_t event, size_t /*position*/) {
               const auto rows = results.rows<MuonTags>(event);
               for (uint32_t track = 0; track < rows.size(); ++track) tags += std::to_string(rows[track]);
             });
    EXPECT_EQ(tags, entry.second) << "stations " << entry.first;
  }
}

TEST(IdentifyMuons, TagsEveryTrackOfAnEventWithoutMuonBanks) {
  std::vector<int> tags;
  identify(nominal_geometry(), {track_of(20 * GeV, 0.1F, 0.1F)}, {RawEvent{}},
           [&](const Results& results, uint32_t event, size_t /*position*/) {
             ASSERT_EQ(results.rows<MuonTags>(event).size(), 1);
             tags.push_back(results.rows<MuonTags>(event)[0]);
           });
  EXPECT_EQ(tags, std::vector{0});
}

/// Looks at every hit, in double precision.
bool is_muon_by_definition(const LongTrack& track, const Rows<MuonHit>& hits, const MuonSearch& search) {
  const double gev = 1e-3 / std::abs(track.q_over_p);
  const auto window = [&](const MuonWindow& shape) {
    return 1.2 * (shape.constant + shape.at_rest * std::exp(-shape.fall_per_gev * gev));
  };
  std::array<bool, 4> found{};
  for (uint32_t row = 0; row < hits.size(); ++row) {
    const MuonHit hit = hits[row];
    const MuonRegionSearch& region = search.regions[hit.tile.station_region()];
    if (abs(hit.x - track.end_state.x_at(hit.z)) < hit.half_width * window(region.x_window) &&
        abs(hit.y - track.end_state.y_at(hit.z)) < hit.half_height * window(region.y_window)) {
      found[hit.tile.station()] = true;
    }
  }
  if (gev < 3 || !found[0] || !found[1]) return false;
  return gev < 6 || (gev < 10 ? found[2] || found[3] : found[2] && found[3]);
}

TEST(IdentifyMuons, LookingHitsUpFindsWhatScanningThemAllDoes) {
  simulated::Random random(4, 0);
  auto staggered = std::make_shared<Geometry>(*nominal_geometry());
  for (MuonPlace& place : staggered->muon.places) place.z += static_cast<float>(random.uniform(-170, 170));
  std::vector<LongTrack> tracks;
  while (tracks.size() < 1000) {
    const auto slope = [&] { return static_cast<float>(random.sign() * 0.4 * square(random.uniform())); };
    tracks.push_back(
        track_of(static_cast<float>(random.sign() * (2000 + 8000 * random.exponential())), slope(), slope()));
  }
  std::vector<RawEvent> events;
  for (const double occupancy : {0.003, 0.01, 0.03}) {
    events.push_back(event_where(staggered->muon, [&](MuonTile /*tile*/) { return random.chance(occupancy); }));
  }

  const auto search = make_muon_search(*staggered);
  int muons = 0;
  identify(staggered, tracks, events, [&](const Results& results, uint32_t event, size_t /*position*/) {
    const auto tags = results.rows<MuonTags>(event);
    ASSERT_EQ(tags.size(), tracks.size());
    for (uint32_t track = 0; track < tags.size(); ++track) {
      ASSERT_EQ(tags[track], is_muon_by_definition(tracks[track], results.rows<MuonHits>(event), *search)) << track;
      muons += tags[track];
    }
  });
  EXPECT_GT(muons, 300);
  EXPECT_LT(muons, 2700);
}

}  // namespace
}  // namespace blau
