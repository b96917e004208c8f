#include "input/simulation/hepmc.hpp"

#include <gmock/gmock.h>
#include <zlib.h>

#include <fstream>
#include <random>
#include <regex>

#include "host/event/mdf_record.hpp"
#include "host/event/truth_banks.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/simulation.hpp"
#include "support/samples.hpp"

namespace blau::simulated {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// A collision away from the origin, with a gluon that makes a D0 and a pi0. The D0 flies, and its daughters are a
/// kaon, a muon and a neutrino. A neutron goes down the beam pipe. The arguments are one GeV and one mm in the file's
/// units.
std::string event_text(std::string_view units = "GEV MM", double gev = 1, double mm = 1) {
  const auto particle = [&](int number, int from, int code, Vector p, double mass, int status) {
    return fmt::format("P {} {} {} {:.12e} {:.12e} {:.12e} {:.12e} {:.12e} {}\n", number, from, code, p.x * gev,
                       p.y * gev, p.z * gev, std::hypot(length(p), mass) * gev, mass * gev, status);
  };
  const auto at = [&](Vector x) { return fmt::format("@ {:.12e} {:.12e} {:.12e} 0\n", x.x * mm, x.y * mm, x.z * mm); };
  return fmt::format("E 0 3 9\nU {}\nW 1.0\nA 5 signal 1\nA 0 alphaQCD 0.1\n", units) +
         particle(1, 0, 2212, {0, 0, 6800}, 0.938, 4) + particle(2, 0, 2212, {0, 0, -6800}, 0.938, 4) +
         "V -1 0 [1,2] " + at({0.1, 0.2, 33.3}) + particle(3, -1, 21, {3.3, 1.1, 70}, 0, 62) +
         particle(4, -1, 2112, {0.1, 0, 3000}, 0.94, 1) + particle(5, 3, 421, {3.1, 1.3, 51.7}, 1.865, 2) +
         particle(6, 3, 111, {0.2, -0.2, 18.3}, 0.135, 1) + "V -3 0 [5] " + at({0.41, 0.33, 38.47}) +
         particle(7, -3, -321, {1.7, 0.3, 25.1}, 0.494, 1) + particle(8, -3, -13, {1.1, 0.9, 20.3}, 0.106, 1) +
         particle(9, -3, 14, {0.3, 0.1, 6.3}, 0, 1);
}

std::string listing(const std::string& events) {
  return "HepMC::Version 3.02.05\nHepMC::Asciiv3-START_EVENT_LISTING\nW Default\nT Pythia8\\|8.3\\|\n" + events +
         "HepMC::Asciiv3-END_EVENT_LISTING\n";
}

std::string replaced(std::string text, const std::string& old_part, const std::string& new_part) {
  return text.replace(text.find(old_part), old_part.size(), new_part);
}

class HepMc : public testing::Test {
protected:
  void SetUp() override {
    if (!can_read_hepmc()) GTEST_SKIP() << "Install libhepmc3-dev to run this";
  }

  std::vector<Collision> read_stored() const {
    HepMcReader reader(path);
    std::vector<Collision> collisions;
    while (std::optional<Collision> collision = reader.next()) collisions.push_back(std::move(*collision));
    return collisions;
  }

  std::vector<Collision> read(const std::string& text) const {
    std::ofstream(path, std::ios::binary) << text;
    return read_stored();
  }

  static const Simulation& simulation() {
    static const Simulation made(*nominal_geometry(), {.pileup = 0});
    return made;
  }

  static std::vector<std::byte> simulated(const Collision& collision) {
    std::vector<std::byte> record;
    append_mdf_record(record, simulation().simulate(1, collision).banks, {});
    return record;
  }

  test::TemporaryFolder folder;
  std::filesystem::path path = folder / "events.hepmc3";
};

TEST_F(HepMc, GivesTheVisibleParticlesAndTheirAncestors) {
  const std::vector<Collision> collisions = read(listing(event_text() + event_text()));
  ASSERT_EQ(collisions.size(), 2);
  const Collision& collision = collisions.back();
  std::vector<std::tuple<int, int, bool, bool>> found;
  for (const Particle& one : collision) found.emplace_back(one.pdg_code, one.mother, one.decayed, one.signal);
  EXPECT_EQ(found, (decltype(found){
                       {421, -1, true, true}, {111, -1, false, false}, {-321, 0, false, true}, {-13, 0, false, true}}));
  EXPECT_EQ(length(collision[1].origin), 0);
  EXPECT_LT(length(collision[2].origin - Vector{0.31, 0.13, 5.17}), 1e-5);
  EXPECT_LT(length(collision[2].momentum - Vector{1700, 300, 25100}), 1e-2);
  EXPECT_NEAR(collision[0].lifetime, 0.1865 / 0.29979, 1e-4);

  const Truth truth = decode_truth(simulation().simulate(1, collision)).value();
  EXPECT_EQ(truth.vertices.size(), 1);
  const auto is_muon = [](const TrueParticle& one) { return one.pdg_code == -13 && one.from_charm && one.from_signal; };
  EXPECT_EQ(std::count_if(truth.particles.begin(), truth.particles.end(), is_muon), 1);
}

TEST_F(HepMc, AllUnitsGiveTheSameEvents) {
  const std::vector<std::byte> expected = simulated(read(listing(event_text())).at(0));
  for (const std::string& text :
       {event_text("MEV MM", 1000, 1), event_text("GEV CM", 1, 0.1), event_text("MEV CM", 1000, 0.1)}) {
    EXPECT_TRUE(simulated(read(listing(text)).at(0)) == expected) << text;
  }
  EXPECT_FALSE(simulated(read(listing(event_text("GEV CM"))).at(0)) == expected);
}

TEST_F(HepMc, ReadsFilesAsPeopleSaveThem) {
  const std::string text = listing(event_text());
  const std::vector<std::byte> expected = simulated(read(text).at(0));
  const auto with = [&](const char* pattern, const char* part) {
    return regex_replace(text, std::regex(pattern), part);
  };
  for (const std::string& variant : {with("\n", "\r\n"), with("\n", " \n\n"), with(" ", "\t "), "\xEF\xBB\xBF" + text,
                                     text.substr(0, text.size() - 1), text + text}) {
    EXPECT_TRUE(simulated(read(variant).back()) == expected) << variant;
  }
  gzFile packed = gzopen(path.c_str(), "wb");
  gzputs(packed, text.c_str());
  gzclose(packed);
  EXPECT_TRUE(simulated(read_stored().at(0)) == expected);
  std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
  EXPECT_THAT([&] { read_stored(); }, ThrowsMessage<Error>(HasSubstr("cut short")));
}

TEST_F(HepMc, DamageIsNamedWithItsLine) {
  const std::string text = listing(event_text());
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "has no events"},
      {listing(""), "has no events"},
      {"<LesHouchesEvents>\n", "line 1: this is not HepMC3"},
      {"HepMC::Version 2.06.09\nHepMC::IO_GenEvent-START_EVENT_LISTING\n", "line 2: this is HepMC2"},
      {replaced(text, "U GEV MM\n", ""), "line 5: the event has no units"},
      {replaced(text, "U GEV", "U KEV"), "line 6: the units must be"},
      {replaced(text, "1.700000", "1,700000"), "line 18: '1,700000000000e+00' is not a finite number"},
      {replaced(text, "1.700000000000e+00", "nan"), "line 18: 'nan'"},
      {replaced(text, "1.700000000000e+00", "1e9"), "Check the units"},
      {listing(event_text("GEV MM", 1000)), "Check the units"},
      {replaced(text, "A 5 signal", "A 10 signal"), "line 8: the signal is particle '10', which does not exist"},
      {replaced(text, "P 7 -3", "P 7 -4"), "line 18: '-4' stands where"},
      {replaced(text, "[5]", "[50]"), "line 17: '50' stands where"},
      {replaced(text, "[5]", "[8]"), "line 5: the event"},
      {replaced(text, "E 0 3 9", "E 0 3 10"), "has 9 of its 10 particles"},
      {replaced(text, "E 0 3 9", "E 0 4 9"), "vertices"},
      {replaced(text, "E 0 3 9", "E 0 3 2000000000"), "from 0 to 1000000"},
      {replaced(text, "-321", "-4122"), "code -4122, which the simulation cannot follow"}};
  for (const auto& [damaged, message] : cases) {
    EXPECT_THAT([&] { read(damaged); }, ThrowsMessage<Error>(AllOf(HasSubstr(path.string()), HasSubstr(message))));
  }
  for (size_t size = 0; size < text.size() - 1; size += 3) EXPECT_THROW(read(text.substr(0, size)), Error) << size;
}

TEST_F(HepMc, AnyChangedLetterGivesAnErrorOrAnEventThatCanBeSimulated) {
  std::mt19937 random(1);
  const std::string text = listing(event_text()), letters = "0123456789-e. \nPV";
  int refused = 0, trials = 1000;
  for (int trial = 0; trial < trials; ++trial) {
    std::string damaged = text;
    damaged[random() % text.size()] = letters[random() % letters.size()];
    std::vector<Collision> collisions;
    try {
      collisions = read(damaged);
    } catch (const Error&) {
      ++refused;
    }
    if (trial % 10 == 0 && !collisions.empty()) simulated(collisions.front());
  }
  EXPECT_GT(refused, trials / 4);
  EXPECT_LT(refused, trials);
}

}  // namespace
}  // namespace blau::simulated
