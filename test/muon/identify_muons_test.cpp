#include "device/muon/identify_muons.hpp"

#include <gtest/gtest.h>

#include <Eigen/Cholesky>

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
  for (const float momentum : {2990.F, -3010.F, 5990.F, -6010.F, infinity}) {
    tracks.push_back(track_of(momentum, 0.051F, -0.033F));
  }
  tracks.push_back(track_of(20 * GeV, -0.051F, -0.033F));
  const std::map<uint32_t, std::string> expected = {
      {0b1111, "011110"}, {0b0111, "011110"}, {0b1011, "011110"}, {0b0011, "011000"}, {0b1110, "000110"},
      {0b1101, "000110"}, {0b1100, "000000"}, {0b0101, "000000"}, {0b0000, "000000"},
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

/// The covariance of a muon's distances from its track, at the four stations.
Eigen::MatrixXd scattering_of(const LongTrack& track, const MuonSearch& search) {
  Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(4, 4);
  const auto add_kink = [&](double z, double variance, double thickness) {
    for (int row = 0; row < 4; ++row) {
      for (int column = 0; column < 4; ++column) {
        const double a = search.stations[row].z - z, b = search.stations[column].z - z;
        if (a > 0 && b > 0) covariance(row, column) += variance * (a * b + square(thickness) / 12);
      }
    }
  };
  add_kink(track.end_state.z, square(MuonPath::track_slope_error), 0);
  for (uint32_t station = 0; station < 4; ++station) {
    const MuonAbsorber absorber = MuonAbsorber::before(station);
    add_kink(search.stations[station].z - absorber.distance, absorber.kink_variance(1 / abs(track.q_over_p)),
             absorber.thickness);
  }
  return covariance;
}

/// Looks at every hit, and inverts the full covariance.
bool is_muon_by_definition(const LongTrack& track, const Rows<MuonHit>& hits, const MuonSearch& search) {
  const Eigen::MatrixXd scattering = scattering_of(track, search);
  struct Nearest {
    uint32_t rank = ~0U;
    /// A station without a hit has one of no weight.
    std::array<double, 2> miss{}, half_size{1e9, 1e9};
  };
  std::array<Nearest, 4> nearest;
  for (uint32_t row = 0; row < hits.size(); ++row) {
    const MuonHit hit = hits[row];
    const uint32_t station = hit.tile.station();
    const float x = hit.x - track.end_state.x_at(hit.z), y = hit.y - track.end_state.y_at(hit.z);
    const float gap = std::hypot(max(abs(x) - hit.half_width, 0.F), max(abs(y) - hit.half_height, 0.F));
    // Squared distances are compared to 8 bits.
    const uint32_t rank = bit_cast<uint32_t>(x * x + y * y) >> 16;
    if (rank < nearest[station].rank && gap < 3.5 * std::sqrt(scattering(station, station))) {
      nearest[station] = {rank, {x, y}, {hit.half_width, hit.half_height}};
    }
  }
  const auto is_found = [](const Nearest& hit) { return hit.rank != ~0U; };
  const auto found = std::count_if(nearest.begin(), nearest.end(), is_found);
  const double p = 1 / abs(track.q_over_p);
  if (p < 3 * GeV || (p < 6 * GeV ? !is_found(nearest[0]) || !is_found(nearest[1]) : found < 3)) return false;

  double chi2 = 0;
  for (const int axis : {0, 1}) {
    Eigen::MatrixXd covariance = scattering;
    Eigen::VectorXd misses(4);
    for (int station = 0; station < 4; ++station) {
      covariance(station, station) += square(nearest[station].half_size[axis]) / 3;
      misses(station) = nearest[station].miss[axis];
    }
    chi2 += misses.dot(covariance.llt().solve(misses));
  }
  return chi2 < 4 * 2 * static_cast<double>(found);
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
  for (const double occupancy : {0.02, 0.1, 0.3}) {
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
