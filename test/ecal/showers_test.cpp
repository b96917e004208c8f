// Clusters, matches and photon pairs, from counts and showers that the tests choose.

#include <gmock/gmock.h>

#include "checker/mass_peak.hpp"
#include "configuration/configuration.hpp"
#include "device/ecal/ecal_counts.hpp"
#include "device/ecal/find_ecal_clusters.hpp"
#include "device/event/units.hpp"
#include "ecal/given_lines.hpp"
#include "input/simulation/ecal_banks.hpp"
#include "input/simulation/ecal_response.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "support/pipeline.hpp"

namespace blau::test {
namespace {

using Counts = std::vector<int32_t>;
using simulated::Random;

constexpr uint32_t cells = EcalGeometry::cell_count;
constexpr float shower_z = 12650.5F;
constexpr double pi0_mass = 134.977 * MeV;

const std::shared_ptr<const Geometry>& geometry() {
  static const auto nominal = nominal_geometry(0);
  return nominal;
}

const EcalGeometry& ecal() { return geometry()->ecal; }

struct Found {
  std::vector<EcalCluster> clusters, photons;
  std::vector<PhotonPair> pairs;
  std::vector<EcalMatch> matches;
  std::vector<float> velo_ets;
};

template <class TableType>
auto rows_of(const Results& results, uint32_t event) {
  const auto rows = results.rows<TableType>(event);
  std::vector<typename TableType::Row> list(rows.size());
  for (uint32_t row = 0; row < rows.size(); ++row) list[row] = rows[row];
  return list;
}

std::vector<Found> reconstruct(const std::vector<Counts>& given, const std::vector<GivenTrack>& tracks = {},
                               Totals* totals = nullptr) {
  std::vector<RawEvent> events;
  for (const Counts& counts : given) {
    EventBuilder builder;
    simulated::add_ecal_banks(builder, ecal(), counts);
    events.push_back(builder.finish());
  }
  Sequence sequence{"showers"};
  sequence.steps.push_back({&algorithm_info<GiveLines>, GiveLines::name});
  for (const char* name : {"decode_ecal", "find_ecal_clusters", "match_ecal", "make_photon_pairs"}) {
    sequence.steps.push_back({&compiled_algorithm(name), name});
  }
  const auto lines = std::make_shared<GivenLines>();
  for (const GivenTrack& track : tracks) lines->tracks.at(lines->count++) = track;
  Conditions conditions = make_conditions(geometry(), sequence);
  conditions.add(lines);

  std::vector<Found> all;
  const Totals raised = run_sequence(sequence, conditions, events, [&](const Results& results, uint32_t event, size_t) {
    EXPECT_EQ(results.status(event).stop, Stop::none);
    all.push_back({rows_of<EcalClusters>(results, event), rows_of<Photons>(results, event),
                   rows_of<PhotonPairs>(results, event), rows_of<EcalMatches>(results, event),
                   rows_of<VeloEcalEts>(results, event)});
  });
  if (totals != nullptr) *totals = raised;
  return all;
}

double side_of(uint32_t cell) { return 121.9 / (cell < 2688 ? 1 : (cell < 4480 ? 2 : 3)); }

/// From the cells' shapes, and not from the geometry's lists.
std::vector<uint32_t> cells_touching(uint32_t cell) {
  std::vector<uint32_t> touching;
  const EcalCentre* centres = ecal().centres.data();
  for (uint32_t other = 0; other < cells; ++other) {
    const double across = centres[other].x - centres[cell].x, up = centres[other].y - centres[cell].y;
    if (across > 125 || across < -125 || other == cell) continue;
    if (max(abs(across), abs(up)) < (side_of(cell) + side_of(other)) / 2 + 1) touching.push_back(other);
  }
  return touching;
}

/// Few values, so that neighbours are often equal.
Counts random_counts(Random& random, double occupancy) {
  constexpr std::array values{-200, 10, 11, 49, 50, 200, 200, 700, 3839};
  Counts counts(cells);
  for (int32_t& count : counts) count = random.chance(occupancy) ? values.at(random.below(values.size())) : 0;
  return counts;
}

TEST(EcalClusters, AreTheLocalMaximaWithTheirNeighbours) {
  Random random(1, 1);
  const std::vector<Counts> given{random_counts(random, 0.1), random_counts(random, 0.7)};
  const std::vector<Found> found = reconstruct(given);
  for (size_t event = 0; event < given.size(); ++event) {
    const Counts& counts = given[event];
    size_t row = 0;
    for (uint32_t seed = 0; seed < cells; ++seed) {
      if (counts[seed] < 50) continue;
      const std::vector<uint32_t> touching = cells_touching(seed);
      const auto is_higher = [&](uint32_t other) {
        return std::pair(counts[other], seed) > std::pair(counts[seed], other);
      };
      if (std::ranges::any_of(touching, is_higher)) continue;
      const double own = ecal().gains[seed] * (counts[seed] - 0.4);
      double energy = own;
      for (const uint32_t other : touching)
        energy += counts[other] > 10 ? ecal().gains[other] * (counts[other] - 0.4) : 0;
      const EcalCluster& cluster = found[event].clusters.at(row++);
      ASSERT_EQ(cluster.seed, seed);
      ASSERT_NEAR(cluster.e19, own / energy, 1e-5);
      energy *= FindEcalClusters::calibration_at(seed).energy_scale;
      ASSERT_NEAR(cluster.energy, energy, 1e-5 * energy);
      ASSERT_NEAR(cluster.et,
                  energy * std::sin(std::atan(std::hypot(cluster.position.x, cluster.position.y) / shower_z)),
                  1e-5 * energy);
    }
    EXPECT_EQ(row, found[event].clusters.size());
    EXPECT_GT(row, 200);
  }
}

TEST(EcalClusters, MeasureTheShareOfTheirBestBlockOfFourCells) {
  // Away from the borders between areas, a block is the cells that meet in one of the seed's corners.
  Random random(10, 1);
  const Counts counts = random_counts(random, 0.5);
  const Found found = reconstruct({counts})[0];
  const auto energy = [&](uint32_t cell) { return counts[cell] > 10 ? ecal().gains[cell] * (counts[cell] - 0.4) : 0; };
  size_t compared = 0;
  for (const EcalCluster& cluster : found.clusters) {
    const std::vector<uint32_t> touching = cells_touching(cluster.seed);
    const double side = side_of(cluster.seed);
    if (std::ranges::any_of(touching, [&](uint32_t other) { return side_of(other) != side; })) continue;
    const EcalCentre seed = ecal().centres[cluster.seed];
    double best = 0;
    for (const auto& [across, up] : {std::pair{-0.5, -0.5}, {-0.5, 0.5}, {0.5, -0.5}, {0.5, 0.5}}) {
      double block = energy(cluster.seed);
      for (const uint32_t other : touching) {
        const EcalCentre centre = ecal().centres[other];
        const double distance = std::hypot(centre.x - seed.x - across * side, centre.y - seed.y - up * side);
        if (distance < side) block += energy(other);
      }
      best = max(best, block);
    }
    ASSERT_NEAR(cluster.e49 / cluster.e19, best / energy(cluster.seed), 1e-4) << cluster.seed;
    ++compared;
  }
  EXPECT_GT(compared, 200);
}

/// From the origin to a point of the calorimeter.
TrackState line_to(float x, float y) { return {0, 0, 0, x / shower_z, y / shower_z}; }

simulated::Impact impact(int32_t pdg_code, double mass, double p, const TrackState& line) {
  constexpr float front = 12600;
  const double cosine = 1 / std::hypot(1., line.tx, line.ty);
  return {pdg_code, mass, p, {line.x_at(front), line.y_at(front), front}, {cosine * line.tx, cosine * line.ty, cosine}};
}

Counts shower(const std::vector<simulated::Impact>& impacts, Random& random) {
  return simulated::digitise_ecal(ecal(), simulated::shower_in_ecal(ecal(), impacts, random), random);
}

TEST(EcalClusters, MeasureAPhotonInEachArea) {
  Random random(2, 1);
  for (const auto& [x, side] : {std::pair{650.F, 40.6}, {1400.F, 61.0}, {2800.F, 121.9}}) {
    constexpr int photons = 60;
    const double energy = 2 * GeV * shower_z / x;
    std::vector<TrackState> lines;
    std::vector<Counts> given;
    for (int photon = 0; photon < photons; ++photon) {
      lines.push_back(line_to(x + 122 * random.uniform(), 122 * random.uniform()));
      given.push_back(shower({impact(22, 0, energy, lines.back())}, random));
    }
    const std::vector<Found> found = reconstruct(given);
    double sum = 0, squared_misses = 0;
    for (int photon = 0; photon < photons; ++photon) {
      ASSERT_EQ(found[photon].photons.size(), 1);
      const EcalCluster& cluster = found[photon].photons[0];
      sum += cluster.energy;
      squared_misses += square(cluster.position.x - lines[photon].x_at(shower_z)) +
                        square(cluster.position.y - lines[photon].y_at(shower_z));
    }
    // The scale is for whole crossings, where other particles make up for part of the lost tail.
    EXPECT_NEAR(sum / photons / energy, 0.97, 0.04) << x;
    // The middle of the seed would miss by 0.29 of its side.
    EXPECT_LT(std::sqrt(squared_misses / (2 * photons)), 0.2 * side) << x;
  }
}

TEST(MatchEcal, TellsElectronsFromPionsAndMuons) {
  Random random(3, 1);
  const std::vector<GivenTrack> tracks{{line_to(0, 500), line_to(-1500, 510), 20 * GeV},
                                       {line_to(0, 900), line_to(-2500, 900), 10 * GeV},
                                       {line_to(0, -500), line_to(1500, -510), 20 * GeV},
                                       {line_to(0, -900), line_to(2500, -900), 10 * GeV},
                                       {line_to(0, 1500), line_to(5000, 1500), 3 * GeV}};
  constexpr int events = 50;
  std::vector<Counts> given(events);
  for (Counts& counts : given) {
    counts = shower(
        {impact(11, 0.5, tracks[0].p, tracks[0].after_magnet), impact(-11, 0.5, tracks[1].p, tracks[1].after_magnet),
         impact(211, 139.6, tracks[2].p, tracks[2].after_magnet),
         impact(13, 105.7, tracks[3].p, tracks[3].after_magnet)},
        random);
  }
  std::array<uint32_t, 5> tagged{};
  for (const Found& found : reconstruct(given, tracks)) {
    for (size_t track = 0; track < tracks.size(); ++track) tagged.at(track) += found.matches.at(track).is_electron;
    EXPECT_NEAR(found.matches[0].e_over_p, 0.88, 0.15) << "a footprint lacks the tail";
    EXPECT_EQ(found.matches[4].e_over_p, 0) << "it misses the calorimeter";
    for (const EcalCluster& photon : found.photons) EXPECT_GT(photon.position.x, 0) << "an electron's cluster";
  }
  EXPECT_THAT(tagged, testing::ElementsAre(events, events, testing::Le(2), 0, 0));
}

TEST(MatchEcal, GivesAnElectronItsPhotonButNotAnotherTracksShower) {
  Random random(4, 1);
  const std::vector<GivenTrack> tracks{{line_to(900, 1000), line_to(2500, 1000), 10 * GeV},
                                       {line_to(-900, -1000), line_to(-2500, -1000), 10 * GeV},
                                       {line_to(0, -1000), line_to(-900, -1000), 15 * GeV},
                                       {line_to(900, 1000), line_to(0, 0), 10 * GeV, 1}};
  std::vector<simulated::Impact> impacts{impact(22, 0, 30 * GeV, tracks[0].before_magnet)};
  for (size_t track = 0; track < 3; ++track)
    impacts.push_back(impact(11, 0.5, tracks[track].p, tracks[track].after_magnet));
  const Found found = reconstruct({shower(impacts, random)}, tracks)[0];
  // A footprint holds only the core of a shower.
  EXPECT_NEAR(found.matches.at(0).brem_energy / (30 * GeV), 0.85, 0.15);
  EXPECT_EQ(found.matches.at(1).is_electron, 1);
  EXPECT_EQ(found.matches.at(1).brem_energy, 0);
  EXPECT_NEAR(found.velo_ets.at(0) / (30 * GeV * std::hypot(900, 1000) / shower_z), 0.9, 0.12);
  EXPECT_EQ(found.velo_ets.at(3), 0) << "it flies backwards";
  EXPECT_EQ(found.photons.size(), 1);
}

TEST(MatchEcal, KeepsAnElectronThatSaturatesAndAPhotonUnderASoftTrack) {
  Random random(5, 1);
  const std::vector<GivenTrack> tracks{{line_to(2400, 60), line_to(2500, 60), 200 * GeV},
                                       {line_to(0, 60), line_to(-2500, 60), 4 * GeV}};
  const Counts counts = shower(
      {impact(11, 0.5, 200 * GeV, tracks[0].after_magnet), impact(22, 0, 20 * GeV, tracks[1].after_magnet)}, random);
  const Found found = reconstruct({counts}, tracks)[0];
  EXPECT_LT(found.matches.at(0).e_over_p, 0.5);
  EXPECT_EQ(found.matches.at(0).is_electron, 1);
  EXPECT_EQ(found.matches.at(1).is_electron, 0);
  ASSERT_EQ(found.photons.size(), 1);
  EXPECT_NEAR(found.photons[0].energy, 20 * GeV, 2 * GeV);
}

/// From the sum of the four-momenta.
double mass_of(const EcalCluster& a, const EcalCluster& b) {
  const auto part = [&](float Vector3::* axis) {
    const auto of = [&](const EcalCluster& photon) {
      const Vector3& at = photon.position;
      return double{photon.energy} * (at.*axis) / std::hypot(double{at.x}, double{at.y}, double{at.z});
    };
    return of(a) + of(b);
  };
  return std::sqrt(square(double{a.energy} + b.energy) -
                   square(std::hypot(part(&Vector3::x), part(&Vector3::y), part(&Vector3::z))));
}

TEST(PhotonPairs, OfHardPhotonsNeedNoNarrowClusters) {
  Random random(9, 1);
  // Both land on a corner of four cells.
  const float corner = 10 * ecal().module_size;
  const Counts counts =
      shower({impact(22, 0, 30 * GeV, line_to(corner, 0)), impact(22, 0, 30 * GeV, line_to(-corner, 0))}, random);
  const Found found = reconstruct({counts})[0];
  ASSERT_EQ(found.pairs.size(), 1);
  EXPECT_LT(found.photons[0].e19, 0.4);
  EXPECT_GT(found.photons[0].e49, 0.95);
  EXPECT_NEAR(found.pairs[0].mass, 60 * GeV * corner / std::hypot(corner, shower_z), 400 * MeV);
}

TEST(PhotonPairs, AreWhatTryingEveryPairGives) {
  Random random(6, 1);
  Counts counts(cells);
  for (int32_t& count : counts)
    count = random.chance(0.02) ? static_cast<int32_t>(100 + 300 * random.exponential()) : 0;
  const Found found = reconstruct({counts})[0];
  size_t row = 0, heavy = 0;
  for (uint32_t later = 0; later < found.photons.size(); ++later) {
    for (uint32_t earlier = 0; earlier < later; ++earlier) {
      const EcalCluster &a = found.photons[earlier], &b = found.photons[later];
      const double mass = mass_of(a, b);
      if ((min(a.e19, b.e19) < 0.6 || mass >= 700) && min(a.et, b.et) < 2000) continue;
      const PhotonPair& pair = found.pairs.at(row++);
      ASSERT_EQ(std::pair(pair.first, pair.second),
                a.energy >= b.energy ? std::pair(earlier, later) : std::pair(later, earlier));
      EXPECT_NEAR(pair.mass, mass, 1e-4 * mass);
      heavy += mass > 700 ? 1 : 0;
    }
  }
  EXPECT_EQ(row, found.pairs.size());
  EXPECT_GT(heavy, 10);
  EXPECT_GT(row, heavy + 10);
}

/// The counts of whole minimum-bias crossings.
std::vector<Counts> crossings(uint32_t count) {
  const Sequence decoding{"decoding", {{&compiled_algorithm("decode_ecal"), "decode_ecal"}}};
  const auto whole = nominal_geometry();
  std::vector<Counts> all;
  run_sequence(decoding, whole, simulate_events(*whole, count), [&](const Results& results, uint32_t event, size_t) {
    const std::vector<int16_t> counts = rows_of<EcalCounts>(results, event);
    all.emplace_back(counts.begin(), counts.end());
  });
  return all;
}

/// The photons of a pi0 that has a pT of 1 to 2.5 GeV and an eta of 2 to 4.
std::vector<simulated::Impact> pi0_decay(Random& random) {
  const double pt = 1000 + 1500 * random.uniform(), energy = pt * std::cosh(2 + 2 * random.uniform());
  const double slope = pt / std::sqrt(square(energy) - square(pt)), share = 0.2 + 0.6 * random.uniform();
  const double opening = 2 * std::asin(pi0_mass / (2 * energy * std::sqrt(share * (1 - share))));
  const SineAndCosine around = random.azimuth(), turn = random.azimuth();
  // Small steps of the slope, outwards and sideways, that turn the line by the same angle.
  const double outwards = turn.cosine * (1 + square(slope)), sideways = turn.sine * std::hypot(1, slope);
  const auto photon = [&](double part, double angle) {
    const double radial = slope + angle * outwards, across = angle * sideways;
    return impact(22, 0, part * energy,
                  {0, 0, 0, static_cast<float>(radial * around.cosine - across * around.sine),
                   static_cast<float>(radial * around.sine + across * around.cosine)});
  };
  return {photon(share, (1 - share) * opening), photon(1 - share, -share * opening)};
}

TEST(PhotonPairs, OfPi0sInWholeCrossingsPeakAtTheirMass) {
  Random random(8, 1);
  const std::vector<Counts> others = crossings(40);
  std::vector<Counts> given;
  std::vector<std::vector<simulated::Impact>> decays;
  for (size_t event = 0; event < 3000; ++event) {
    decays.push_back(pi0_decay(random));
    const std::vector<float> energies = simulated::shower_in_ecal(ecal(), decays.back(), random);
    given.push_back(others[event % others.size()]);
    for (uint32_t cell = 0; cell < cells; ++cell) {
      if (energies[cell] > 0) given.back()[cell] += to_int(energies[cell] / ecal().gains[cell] + 0.5F);
    }
  }
  const std::vector<Found> found = reconstruct(given);
  MassPeak peak(55, 215);
  for (size_t event = 0; event < given.size(); ++event) {
    const auto is_true = [&](uint32_t row) {
      const EcalCluster& photon = found[event].photons[row];
      return std::ranges::any_of(decays[event], [&](const simulated::Impact& real) {
        return std::hypot(real.at(shower_z).x - photon.position.x, real.at(shower_z).y - photon.position.y) <
               side_of(photon.seed);
      });
    };
    for (const PhotonPair& pair : found[event].pairs) {
      if (is_true(pair.first) && is_true(pair.second)) peak.add(pair.mass);
    }
  }
  const MassPeak::Fit fit = peak.fit().value_or(MassPeak::Fit{});
  EXPECT_NEAR(fit.mass, pi0_mass, 0.02 * pi0_mass);
  EXPECT_LT(fit.width, 13 * MeV);
  EXPECT_GT(fit.signal, 500);
}

TEST(PhotonPairs, AreOfTheHardestPhotonsInTheBusiestEvent) {
  // As many seeds as fit, each of them hard.
  Random random(7, 1);
  Counts counts(cells);
  for (uint32_t cell = 0; cell < cells; ++cell) {
    const auto is_lit = [&](uint16_t other) { return other != EcalGeometry::none && counts[other] > 0; };
    if (std::ranges::none_of(ecal().neighbours[cell], is_lit))
      counts[cell] = static_cast<int32_t>(1000 + random.below(2800));
  }
  Totals totals;
  const Found found = reconstruct({counts}, {}, &totals)[0];
  ASSERT_GT(found.photons.size(), 1400);
  EXPECT_EQ(totals["photons_not_paired"], found.photons.size() - 128);
  ASSERT_EQ(found.pairs.size(), 128 * 127 / 2);
  float softest = infinity;
  for (const PhotonPair& pair : found.pairs)
    softest = std::min({softest, found.photons[pair.first].et, found.photons[pair.second].et});
  EXPECT_LT(
      std::ranges::count_if(found.photons, [&](const EcalCluster& photon) { return photon.et > 1.001F * softest; }),
      128);
}

}  // namespace
}  // namespace blau::test
