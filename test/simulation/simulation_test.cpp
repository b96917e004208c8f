#include "input/simulation/simulation.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <future>
#include <map>
#include <set>

#include "device/event/units.hpp"
#include "host/event/mdf_record.hpp"
#include "host/event/odin_bank.hpp"
#include "host/event/truth_banks.hpp"
#include "input/simulation/nominal_geometry.hpp"

namespace blau {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const Geometry& detector() {
  static const auto geometry = nominal_geometry();
  return *geometry;
}

std::vector<std::byte> record_of(const RawEvent& event) {
  std::vector<std::byte> record;
  append_mdf_record(record, event.banks, label_of(event));
  return record;
}

/// A plain reading of the banks, which shares nothing with the encoders.
struct Hits {
  std::map<uint32_t, VeloPoint> velo;
  std::set<uint32_t> ut, scifi;
  size_t muon_channels = 0;

  explicit Hits(const RawEvent& event) {
    for (const RawBank& bank : event.banks) {
      if (bank.type == BankType::velo_clusters) read_velo(bank);
      if (bank.type == BankType::ut) read_ut(bank);
      if (bank.type == BankType::scifi) read_scifi(bank);
      if (bank.type != BankType::muon) continue;
      const size_t trigger_words = (load<uint16_t>(bank.payload, 0) + 3) & ~1;
      for (size_t group = 0, offset = 2 * trigger_words; group < 4; ++group) {
        const size_t count = load<uint16_t>(bank.payload, offset);
        muon_channels += count;
        offset += 2 + 2 * count;
      }
    }
  }

  void read_velo(const RawBank& bank) {
    for (size_t k = 1; k <= load<uint32_t>(bank.payload, 0); ++k) {
      const auto word = load<uint32_t>(bank.payload, 4 * k);
      const uint32_t row = word & 0x3FF, column = word >> 10 & 0xFFF;
      const uint32_t id = 2U << 28 | (column % 4 != 0 ? 1 << 27 : 0) | (row % 4 != 0 ? 1 << 26 : 0) |
                          bank.source << 18 | column / 4 << 8 | row / 4;
      velo[id] = detector().velo.position(bank.source, column / 4, (column % 4) / 4.F, row / 4.F);
    }
  }

  void read_ut(const RawBank& bank) {
    for (size_t k = 0; k < load<uint16_t>(bank.payload, 0); ++k) {
      const auto word = load<uint16_t>(bank.payload, 4 + 2 * k);
      ut.insert(detector().ut.lanes[bank.source][word >> 11 & 7].first_id + (word >> 2 & 511));
    }
  }

  void read_scifi(const RawBank& bank) {
    for (size_t offset = 4; offset < bank.payload.size(); offset += 2) {
      const auto word = load<uint16_t>(bank.payload, offset);
      if (word == 0 && offset + 2 == bank.payload.size()) break;
      const uint32_t id = 5U << 28 | (detector().scifi.links[bank.source][word >> 9] + (word >> 2 & 127));
      if (word % 2 == 0) {
        scifi.insert(id);
        continue;
      }
      const auto second = load<uint16_t>(bank.payload, offset += 2);
      const uint32_t distance = (second >> 2) - (word >> 2);
      for (uint32_t step = 4; step < distance; step += 4) scifi.insert(id + step);
      scifi.insert(distance > 4 ? id + distance : id + distance - 2);
    }
  }
};

TEST(Simulation, DependsOnlyOnSeedAndEventNumber) {
  const Simulation simulation(detector(), {.events = 3, .seed = 7, .pileup = 2});
  std::vector<std::future<RawEvent>> backwards;
  for (uint64_t number = 3; number >= 1; --number) {
    backwards.push_back(std::async(std::launch::async, [&, number] { return simulation.simulate(number); }));
  }
  SimulatedEvents source(Simulation(detector(), {.events = 3, .seed = 7, .pileup = 2}));
  for (uint64_t number = 1; number <= 3; ++number) {
    const RawEvent event = source.next().value();
    EXPECT_TRUE(record_of(event) == record_of(backwards[3 - number].get()));
    const Odin odin = find_odin(event).value();
    EXPECT_EQ(std::tuple(odin.run, odin.event, odin.crossing_type), std::tuple(7U, number, uint32_t{both_beams}));
  }
  EXPECT_EQ(source.progress(), 1);
  EXPECT_FALSE(source.next());
  const Simulation other_seed(detector(), {.seed = 8, .pileup = 2});
  EXPECT_NE(Hits(simulation.simulate(2)).scifi, Hits(other_seed.simulate(2)).scifi);
  EXPECT_NE(Hits(simulation.simulate(2)).scifi, Hits(other_seed.simulate(1)).scifi);
}

TEST(Simulation, RefusesAnUnknownSampleAndAnImpossiblePileUp) {
  EXPECT_THAT([] { return Simulation(detector(), {.sample = "bs_phipi"}); },
              ThrowsMessage<Error>(HasSubstr("Did you mean 'bs_phiphi'")));
  for (const double pileup : {-0.1, 100.5, double{infinity}, std::nan("")}) {
    EXPECT_THAT([&] { return Simulation(detector(), {.pileup = pileup}); },
                ThrowsMessage<Error>(HasSubstr("from 0 to 100")));
  }
}

TEST(Simulation, NamesItsGeometry) {
  RawEvent event = Simulation(detector(), {.pileup = 0}).simulate(1);
  EXPECT_EQ(simulated_geometry_hash(event), detector().hash);
  ASSERT_EQ(event.banks.back().type, BankType::simulation);
  event.banks.back().version = 3;
  EXPECT_THROW(simulated_geometry_hash(event), Error);
  event.banks.back().version = 1;
  event.banks.back().payload = {};
  EXPECT_THROW(simulated_geometry_hash(event), Error);
  event.banks.pop_back();
  EXPECT_FALSE(simulated_geometry_hash(event));
}

TEST(Simulation, LeavesOnlyNoiseWithoutCollisions) {
  const RawEvent event = Simulation(detector(), {.pileup = 0}).simulate(1);
  const Hits hits(event);
  EXPECT_TRUE(decode_truth(event).value().particles.empty());
  EXPECT_TRUE(hits.velo.empty());
  EXPECT_NEAR(hits.ut.size(), 66, 25);
  EXPECT_NEAR(hits.scifi.size(), 432, 65);
}

TEST(Simulation, PutsCollisionsOnTheBeamLine) {
  const auto shifted = std::make_unique<Geometry>(detector());
  shifted->beam_line = {0.8F, -0.5F};
  const Truth truth = decode_truth(Simulation(*shifted, {}).simulate(1)).value();
  ASSERT_FALSE(truth.vertices.empty());
  for (const TrueVertex& vertex : truth.vertices) EXPECT_LT(std::hypot(vertex.x - 0.8, vertex.y + 0.5), 0.15);
}

TEST(Simulation, FlagsEachSignal) {
  const std::map<std::string, int32_t> ancestors{
      {"bs_phiphi", 531}, {"bs_jpsiphi", 531}, {"d0_kpi", 421}, {"ks_mumu", 999999}, {"z_mumu", 23}};
  for (const auto& [sample, ancestor] : ancestors) {
    const Simulation simulation(detector(), {.sample = sample, .pileup = 0});
    int long_signal_tracks = 0;
    for (uint64_t number = 1; number <= 10; ++number) {
      const Truth truth = decode_truth(simulation.simulate(number)).value();
      EXPECT_EQ(truth.vertices.size(), 1);
      for (const TrueParticle& particle : truth.particles) {
        if (!particle.from_signal) continue;
        long_signal_tracks += particle.is_long ? 1 : 0;
        EXPECT_EQ(abs(particle.ancestor_pdg_code), ancestor);
        EXPECT_EQ(particle.from_beauty, ancestor == 531);
        EXPECT_EQ(particle.from_strange, sample == "ks_mumu");
      }
    }
    EXPECT_GE(long_signal_tracks, 6) << sample;
  }
}

class MinimumBias : public testing::Test {
protected:
  struct Event {
    Hits hits;
    Truth truth;
  };

  static const std::vector<Event>& events() {
    static const std::vector<Event> all = [] {
      std::vector<Event> made;
      SimulatedEvents source(Simulation(detector(), {.events = 40}));
      while (const auto event = source.next()) made.push_back({Hits(*event), decode_truth(*event).value()});
      return made;
    }();
    return all;
  }
};

TEST_F(MinimumBias, TruthNamesHitsOfTheBanksWhereTheParticleWas) {
  std::vector<double> misses;
  for (const Event& event : events()) {
    for (const TrueParticle& particle : event.truth.particles) {
      for (const uint32_t id : particle.velo_ids) ASSERT_TRUE(event.hits.velo.contains(id));
      for (const uint32_t id : particle.ut_ids) ASSERT_TRUE(event.hits.ut.contains(id));
      for (const uint32_t id : particle.scifi_ids) ASSERT_TRUE(event.hits.scifi.contains(id));
      if (!particle.is_long || particle.pt < 1.5 * GeV) continue;
      const VeloPoint hit = event.hits.velo.at(particle.velo_ids.front());
      const double radius = (hit.z - particle.z) / std::sinh(particle.eta);
      misses.push_back(std::hypot(particle.x + radius * std::cos(particle.phi) - hit.x,
                                  particle.y + radius * std::sin(particle.phi) - hit.y));
    }
  }
  ASSERT_GT(misses.size(), 50);
  std::sort(misses.begin(), misses.end());
  EXPECT_NEAR(misses[misses.size() / 2], 17 * um, 5 * um);
}

TEST_F(MinimumBias, ResemblesLhcbsSimulation) {
  std::map<std::string, double> counts;
  for (const Event& event : events()) {
    counts["VELO hits"] += event.hits.velo.size();
    counts["UT hits"] += event.hits.ut.size();
    counts["SciFi hits"] += event.hits.scifi.size();
    counts["muon channels"] += event.hits.muon_channels;
    counts["particles"] += event.truth.particles.size();
    for (const TrueParticle& particle : event.truth.particles) {
      if (particle.eta < 2 || particle.eta > 5 || abs(particle.pdg_code) == 11) continue;
      counts["velo"] += particle.in_velo ? 1 : 0;
      counts["long"] += particle.is_long ? 1 : 0;
      counts["long above 5 GeV"] += particle.is_long && particle.p > 5 * GeV ? 1 : 0;
    }
  }
  // Events differ much in size, so only the VELO's count is compared as it is, and the others in proportion to it.
  const double scale = counts["VELO hits"] / 2065;
  EXPECT_NEAR(scale / events().size(), 1, 0.25);
  const std::map<std::string, double> in_lhcb{{"UT hits", 1287},         {"SciFi hits", 3860}, {"muon channels", 262},
                                              {"particles", 1044},       {"velo", 112.5},      {"long", 63.4},
                                              {"long above 5 GeV", 41.6}};
  for (const auto& [name, expected] : in_lhcb) EXPECT_NEAR(counts[name] / scale, expected, 0.15 * expected) << name;
}

}  // namespace
}  // namespace blau
