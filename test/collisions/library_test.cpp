// The built-in collisions against conservation laws and known particle data, and the crossings that are made of them.

#include "input/simulation/library.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "device/event/units.hpp"
#include "host/event/odin_bank.hpp"
#include "input/simulation/mixer.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/species.hpp"

namespace blau::simulated {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct Moments {
  double count = 0, sum = 0, squares = 0;

  void add(double value) {
    ++count;
    sum += value;
    squares += square(value);
  }
  double mean() const { return sum / count; }
  double spread() const { return std::sqrt(squares / count - square(mean())); }
};

std::vector<PiledUp> mix(const SimulationSettings& settings, uint64_t events, BeamLine beam_line = {}) {
  const Mixer mixer(settings, beam_line);
  std::vector<PiledUp> crossings;
  for (uint64_t number = 1; number <= events; ++number) {
    Random random(settings.seed, number);
    crossings.push_back(mixer.mix(number, {}, random));
  }
  return crossings;
}

double eta_of(const Particle& particle) { return std::asinh(particle.momentum.z / transverse(particle.momentum)); }

struct KnownDecay {
  std::string sample;
  int32_t code;
  double mass, lifetime;
  /// For the positive code, without photons.
  std::multiset<int32_t> final_state;
};

void expect_decay(const Collision& chain, const KnownDecay& known) {
  const Particle& head = chain.front();
  ASSERT_EQ(abs(head.pdg_code), known.code);
  Vector momentum;
  double total_energy = 0;
  std::multiset<int32_t> final_state;
  for (const Particle& particle : chain) {
    ASSERT_TRUE(particle.signal);
    if (particle.decayed) continue;
    momentum = momentum + particle.momentum;
    total_energy += energy(particle);
    if (particle.pdg_code == pdg::photon) continue;
    final_state.insert(head.pdg_code > 0 ? particle.pdg_code : -particle.pdg_code);
    ASSERT_NEAR(std::atan2(transverse(particle.momentum), particle.momentum.z), 0.205, 0.1951);
  }
  ASSERT_EQ(final_state, known.final_state);
  // A radiated photon that stays in the beam pipe is not stored.
  if (length(momentum - head.momentum) > 5e-4 * length(momentum)) return;
  const double mass = std::sqrt(square(total_energy) - dot(momentum, momentum));
  ASSERT_NEAR(mass, known.mass, 0.002 * known.mass);
}

TEST(Library, EachSignalHasItsDecayMassAndLifetime) {
  const std::vector<KnownDecay> decays{{"bs_phiphi", 531, 5366.9, 1.5, {321, -321, 321, -321}},
                                       {"bs_jpsiphi", 531, 5366.9, 1.5, {13, -13, 321, -321}},
                                       {"bs_gammagamma", 531, 5366.9, 1.5, {}},
                                       {"b0_kstmumu", 511, 5279.7, 1.52, {13, -13, 321, -211}},
                                       {"b0_kstee", 511, 5279.7, 1.52, {11, -11, 321, -211}},
                                       {"bu_d0pi", 521, 5279.3, 1.64, {211, 321, -211}},
                                       {"bu_jpsik_mumu", 521, 5279.3, 1.64, {13, -13, 321}},
                                       {"bu_jpsik_ee", 521, 5279.3, 1.64, {11, -11, 321}},
                                       {"d0_kpi", 421, 1864.8, 0.410, {-321, 211}},
                                       {"ds_kkpi", 431, 1968.3, 0.504, {321, -321, 211}}};
  const Library library;
  for (const KnownDecay& known : decays) {
    SCOPED_TRACE(known.sample);
    const CollisionSet set = library.unpack(known.sample);
    ASSERT_GE(set.size(), 800);
    Moments lifetime, flavour, missing;
    for (size_t index = 0; index < set.size(); ++index) {
      const Collision chain = set.at(index);
      ASSERT_NO_FATAL_FAILURE(expect_decay(chain, known));
      const Particle& head = chain.front();
      lifetime.add(length(chain[1].origin) * known.mass / length(head.momentum) / 0.29979);
      flavour.add(head.pdg_code > 0 ? 1 : 0);
      Vector rest = head.momentum;
      for (const Particle& particle : chain) rest = particle.decayed ? rest : rest - particle.momentum;
      missing.add(length(rest) > 5e-4 * length(head.momentum) ? 1 : 0);
    }
    EXPECT_NEAR(lifetime.mean(), known.lifetime, 0.12 * known.lifetime);
    EXPECT_NEAR(flavour.mean(), 0.5, 0.06);
    EXPECT_LT(missing.mean(), 0.01);
  }
}

TEST(Library, TheZHasItsLineShapeAndTheKsDecaysInTheVelo) {
  const Library library;
  const CollisionSet bosons = library.unpack("z_mumu"), kaons = library.unpack("ks_mumu");
  std::vector<double> masses;
  for (size_t index = 0; index < bosons.size(); ++index) {
    Collision muons = bosons.at(index);
    std::erase_if(muons, [](const Particle& particle) { return abs(particle.pdg_code) != pdg::muon; });
    ASSERT_GE(muons.size(), 2);
    const Vector momentum = muons[0].momentum + muons[1].momentum;
    masses.push_back(std::sqrt(square(energy(muons[0]) + energy(muons[1])) - dot(momentum, momentum)));
  }
  std::sort(masses.begin(), masses.end());
  EXPECT_NEAR(masses.at(masses.size() / 2), 90.8 * GeV, 0.5 * GeV);
  Moments decay_z;
  for (size_t index = 0; index < kaons.size(); ++index) {
    const Vector vertex = kaons.at(index).back().origin;
    ASSERT_LT(vertex.z, 501 * mm);
    ASSERT_LT(transverse(vertex), 30.1 * mm);
    decay_z.add(vertex.z);
  }
  EXPECT_GT(decay_z.mean(), 100 * mm);
}

// LHCb's figures are those of the particles that the VELO can reconstruct, in 170 of its simulated events.
TEST(Library, MinimumBiasResemblesLhcbsCollisions) {
  const CollisionSet set = Library().unpack("minbias");
  Moments pt, hard;
  for (size_t index = 0; index < set.size(); ++index) {
    for (const Particle& particle : set.at(index)) {
      if (particle.decayed || charge(particle.pdg_code) == 0 || abs(particle.pdg_code) == pdg::electron) continue;
      if (abs(abs(eta_of(particle)) - 3.25) > 1.25 || transverse(particle.momentum) < 200 * MeV) continue;
      pt.add(transverse(particle.momentum));
      hard.add(transverse(particle.momentum) > 1 * GeV ? 1 : 0);
    }
  }
  EXPECT_NEAR(pt.count / 2 / set.size(), 8.8, 0.88);
  EXPECT_NEAR(pt.mean(), 615 * MeV, 61 * MeV);
  EXPECT_NEAR(hard.mean(), 0.134, 0.025);
}

TEST(Mixer, PileUpIsPoissonInTheLuminousRegion) {
  Moments count, x, y, z;
  for (const PiledUp& crossing : mix({.pileup = 3}, 600, {0.8F, -0.5F})) {
    ASSERT_EQ(crossing.crossing_type, both_beams);
    ASSERT_EQ(crossing.ids.pileup.size(), crossing.points.size());
    count.add(crossing.points.size());
    for (const Vector& point : crossing.points) {
      x.add(point.x);
      y.add(point.y);
      z.add(point.z);
    }
    for (const Particle& particle : crossing.particles) ASSERT_TRUE(particle.decayed || particle.pdg_code != 111);
  }
  EXPECT_NEAR(count.mean(), 3, 0.25);
  EXPECT_NEAR(square(count.spread()), 3, 0.6);
  EXPECT_NEAR(x.mean(), 0.8 * mm, 3 * um);
  EXPECT_NEAR(y.mean(), -0.5 * mm, 3 * um);
  EXPECT_NEAR(x.spread(), 30 * um, 2 * um);
  EXPECT_NEAR(z.spread(), 60 * mm, 4 * mm);
}

TEST(Mixer, UsesEveryCollisionBeforeItRepeatsOneAndTurnsItThen) {
  const size_t size = Library().unpack("d0_kpi").size();
  const std::vector<PiledUp> crossings = mix({.sample = "d0_kpi", .pileup = 0}, 2 * size);
  std::map<uint64_t, Particle> first_uses;
  Moments turn;
  for (size_t index = 0; index < crossings.size(); ++index) {
    const Particle& charm = crossings[index].particles.front();
    const auto [first, is_new] = first_uses.emplace(crossings[index].ids.own, charm);
    ASSERT_EQ(is_new, index < size);
    if (is_new) continue;
    const Vector before = first->second.momentum, after = charm.momentum;
    ASSERT_EQ(before.z, after.z);
    turn.add((before.x * after.x + before.y * after.y) / square(transverse(before)));
    const Vector flight = crossings[index].particles[1].origin - crossings[index].points.front();
    ASSERT_LT(length(cross(flight, unit(after))), 0.01 * um);
  }
  EXPECT_NEAR(turn.mean(), 0, 0.08);
  EXPECT_NEAR(turn.spread(), std::sqrt(0.5), 0.03);

  std::multiset<uint64_t> uses;
  for (const PiledUp& crossing : mix({.pileup = 2}, 1000)) {
    uses.insert(crossing.ids.pileup.begin(), crossing.ids.pileup.end());
  }
  // Drawn at random, 15% would be repeats.
  EXPECT_GT(std::set(uses.begin(), uses.end()).size(), 0.95 * uses.size());
}

TEST(Mixer, GasIsHitInTheCellOrByOneBeam) {
  Moments z;
  for (const PiledUp& crossing : mix({.sample = "smog2_argon", .pileup = 0}, 300)) z.add(crossing.points.at(0).z);
  EXPECT_NEAR(z.mean(), -437.5 * mm, 8 * mm);
  EXPECT_NEAR(z.spread(), 100 * mm / std::sqrt(6), 4 * mm);
  EXPECT_GT(mix({.sample = "smog2_argon"}, 1).front().points.size(), 1);

  std::map<CrossingType, Moments> momenta;
  for (const PiledUp& crossing : mix({.sample = "beam_gas"}, 100)) {
    ASSERT_EQ(crossing.points.size(), 1);
    for (const Particle& particle : crossing.particles) momenta[crossing.crossing_type].add(particle.momentum.z);
  }
  EXPECT_EQ(momenta.size(), 2);
  EXPECT_GT(momenta[beam_1_only].mean(), 10 * GeV);
  EXPECT_LT(momenta[beam_2_only].mean(), -10 * GeV);
}

TEST(Mixer, OdinSaysWhichBeamHitTheGas) {
  const Simulation simulation(*nominal_geometry(), {.sample = "beam_gas"});
  std::set<std::pair<uint32_t, uint32_t>> seen;
  for (uint64_t number = 1; number <= 10; ++number) {
    const Odin odin = find_odin(simulation.simulate(number)).value();
    seen.emplace(odin.crossing_type, odin.event_type & (beam_1_gas_event | beam_2_gas_event));
  }
  EXPECT_EQ(seen, (decltype(seen){{1, 0x10}, {2, 0x20}}));
}

TEST(Mixer, LeadAndEmptyCrossingsHaveNoPileUp) {
  size_t busiest = 0;
  for (const PiledUp& crossing : mix({.sample = "pbpb"}, 16)) {
    ASSERT_EQ(crossing.points.size(), 1);
    busiest = max(busiest, crossing.particles.size());
  }
  EXPECT_GT(busiest, 10000);
  Moments pt;
  for (const PiledUp& crossing : mix({.sample = "pbpb_upc"}, 200)) {
    ASSERT_LT(crossing.particles.size(), 10);
    pt.add(transverse(crossing.particles.at(1).momentum + crossing.particles.at(2).momentum));
  }
  EXPECT_NEAR(pt.mean(), 60 * MeV, 20 * MeV);
  const PiledUp empty = mix({.sample = "empty"}, 1).front();
  EXPECT_EQ(empty.crossing_type, no_beam);
  EXPECT_TRUE(empty.points.empty());
  for (const char* sample : {"pbpb", "beam_gas", "empty"}) {
    EXPECT_THAT([&] { mix({.sample = sample, .pileup = 1}, 0); }, ThrowsMessage<Error>(HasSubstr("impossible in")));
  }
}

}  // namespace
}  // namespace blau::simulated
