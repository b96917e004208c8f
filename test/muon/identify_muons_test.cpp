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
  return {.q_over_p = 1 / signed_momentum, .end_state = {tx * z, ty * z, z, tx, ty}, .score = 7};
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

struct Verdict {
  bool is_muon;
  float probability;
};

/// Of each track, when the first is a muon that fires the stations whose bits are set.
std::vector<Verdict> verdicts(const std::vector<LongTrack>& tracks, uint32_t stations) {
  static const auto geometry = nominal_geometry();
  std::vector<Verdict> found;
  identify(
      geometry, tracks, {event_with_muon(geometry->muon, tracks[0].end_state, stations)},
      [&](const Results& results, uint32_t event, size_t /*position*/) {
        for (uint32_t track = 0; track < tracks.size(); ++track) {
          found.push_back({results.rows<MuonTags>(event)[track] != 0, results.rows<MuonProbabilities>(event)[track]});
        }
      });
  return found;
}

TEST(IdentifyMuons, TagsAMuonThatReachesTheStationsThatItShould) {
  const auto verdict = [](float momentum, uint32_t stations) {
    return verdicts({track_of(momentum, 0.101F, -0.063F)}, stations).at(0);
  };
  for (const float momentum : {-8 * GeV, 20 * GeV, 1000 * GeV, infinity}) {
    EXPECT_GT(verdict(momentum, 0b1111).probability, 0.9) << momentum;
  }
  for (const uint32_t stations : {0b1110, 0b1101, 0b1011, 0b0111})
    EXPECT_TRUE(verdict(20 * GeV, stations).is_muon) << stations;
  EXPECT_TRUE(verdict(3.5F * GeV, 0b0011).is_muon) << "it stops in the iron";
  EXPECT_FALSE(verdict(20 * GeV, 0b0010).is_muon);
  EXPECT_EQ(verdict(20 * GeV, 0b0001).probability, 0);
  EXPECT_EQ(verdict(2.99F * GeV, 0b1111).probability, 0);
}

TEST(IdentifyMuons, DoubtsATrackWhoseHitsAreAnothers) {
  const LongTrack muon = track_of(30 * GeV, 0.101F, -0.063F), beside = track_of(8 * GeV, 0.106F, -0.06F);
  const std::vector<Verdict> both = verdicts({muon, beside, track_of(30 * GeV, -0.101F, -0.063F)}, 0b1111);
  EXPECT_TRUE(both.at(0).is_muon);
  EXPECT_EQ(both.at(2).probability, 0);
  // A track that is too slow to be looked at leaves the same hits to the other.
  const std::vector<Verdict> alone = verdicts({track_of(1 * GeV, 0.101F, -0.063F), beside}, 0b1111);
  EXPECT_LT(both.at(1).probability, alone.at(1).probability - 0.1);
}

TEST(MuonNetwork, TakesATrackWithoutEcalDataForOneThatOnlyIonises) {
  MuonCandidate candidate{.momentum = 10 * GeV, .radius = 1000, .chi2s = {1, 2, -1, 3}, .hits = 3};
  const MuonNetwork::Inputs without = candidate.inputs();
  candidate.ecal_energy = 400 * MeV;
  EXPECT_EQ(candidate.inputs(), without);
  candidate.ecal_energy = 4 * GeV;
  EXPECT_NE(candidate.inputs(), without);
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

struct Expected {
  std::array<uint32_t, 2> hits_near{};
  uint32_t hits = 0;
  double chi2 = 0;
};

/// Looks at every hit, and inverts the full covariance.
Expected by_definition(const LongTrack& track, const Rows<MuonHit>& hits, const MuonSearch& search) {
  Expected expected;
  if (abs(track.q_over_p) > 1 / (3 * GeV)) return expected;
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
    if (gap >= 4.5 * std::sqrt(scattering(station, station))) continue;
    ++expected.hits_near[station == 0 ? 0 : 1];
    if (rank < nearest[station].rank) nearest[station] = {rank, {x, y}, {hit.half_width, hit.half_height}};
  }
  for (const Nearest& hit : nearest) expected.hits += hit.rank != ~0U ? 1 : 0;
  for (const int axis : {0, 1}) {
    Eigen::MatrixXd covariance = scattering;
    Eigen::VectorXd misses(4);
    for (int station = 0; station < 4; ++station) {
      covariance(station, station) += square(nearest[station].half_size[axis]) / 3;
      misses(station) = nearest[station].miss[axis];
    }
    expected.chi2 += misses.dot(covariance.llt().solve(misses));
  }
  return expected;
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
  size_t total = 0;
  identify(staggered, tracks, events, [&](const Results& results, uint32_t event, size_t /*position*/) {
    const auto candidates = results.rows<MuonCandidates>(event);
    uint32_t row = 0;
    for (uint32_t track = 0; track < tracks.size(); ++track) {
      const Expected expected = by_definition(tracks[track], results.rows<MuonHits>(event), *search);
      if (expected.hits_near[1] == 0) continue;
      ASSERT_LT(row, candidates.size());
      const MuonCandidate found = candidates[row++];
      ASSERT_EQ(std::tuple(found.track, found.hits, found.hits_near_in_m2, found.hits_near_later),
                std::tuple(track, expected.hits, expected.hits_near[0], expected.hits_near[1]));
      ASSERT_NEAR(found.chi2(), expected.chi2, 0.01 * (1 + expected.chi2)) << track;
    }
    EXPECT_EQ(row, candidates.size());
    total += row;
  });
  EXPECT_GT(total, 1000);
  EXPECT_LT(total, 2700);
}

}  // namespace
}  // namespace blau
