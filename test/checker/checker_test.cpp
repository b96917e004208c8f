#include "checker/checker.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <random>

#include "checker/reference.hpp"
#include "host/event/truth_banks.hpp"
#include "input/open_events.hpp"
#include "stream/error.hpp"
#include "support/samples.hpp"

namespace blau::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using Track = Reconstruction::Track;
using Counts = std::pair<double, uint64_t>;

/// The first `count` hits of particle `key` in one detector, on successive sensors.
std::vector<uint32_t> hits(uint32_t code, uint32_t key, uint32_t count) {
  std::vector<uint32_t> ids;
  for (uint32_t hit = 0; hit < count; ++hit) ids.push_back(code << 28 | hit << 18 | (5 * key + 5) << 8 | 100);
  return ids;
}

TrueParticle long_particle(uint32_t key, int32_t pdg_code = 211) {
  return {.key = key,
          .pdg_code = pdg_code,
          .p = 10000,
          .pt = 600,
          .eta = 3.5,
          .is_long = true,
          .in_velo = true,
          .in_ut = true,
          .in_scifi = true,
          .mother_key = key,
          .velo_ids = hits(2, key, 10),
          .ut_ids = hits(3, key, 4),
          .scifi_ids = hits(5, key, 12)};
}

/// With so many hits of the particle, and so many of noise.
Track track_on(uint32_t key, HitCounts right, HitCounts wrong = {}) {
  constexpr uint32_t noise = 140;
  Track track;
  for (const auto& ids : {hits(2, key, right.velo), hits(3, key, right.ut), hits(5, key, right.scifi),
                          hits(2, noise, wrong.velo), hits(3, noise, wrong.ut), hits(5, noise, wrong.scifi)}) {
    track.ids.insert(track.ids.end(), ids.begin(), ids.end());
  }
  return track;
}

bool matches(const Track& track, const Truth& truth = {{long_particle(1)}}) {
  return !match_tracks({&track, 1}, truth).is_ghost[0];
}

Counts counts(const PhysicsReport& report, const std::string& name) {
  return {report.figure(name).numerator, report.figure(name).denominator};
}

PhysicsReport check(const Reconstruction& reconstruction, const Truth& truth) {
  Checker checker;
  checker.add(reconstruction, truth);
  return checker.report();
}

TEST(Matching, Needs70PercentInEachDetector) {
  EXPECT_TRUE(matches(track_on(1, {7}, {3})));
  EXPECT_FALSE(matches(track_on(1, {6}, {3})));
  EXPECT_FALSE(matches(track_on(1, {2, 4, 12}, {1})));
  EXPECT_FALSE(matches(track_on(1, {10, 4, 8}, {0, 0, 4})));
  EXPECT_TRUE(matches(track_on(1, {0, 0, 12}, {2})));
  EXPECT_FALSE(matches(track_on(1, {}, {2})));
}

TEST(Matching, AllowsOneWrongUtHitUnlessTheTrackIsLong) {
  EXPECT_TRUE(matches(track_on(1, {10, 3}, {0, 1})));
  EXPECT_FALSE(matches(track_on(1, {10, 2}, {0, 2})));
  EXPECT_TRUE(matches(track_on(1, {10, 0, 12}, {0, 4})));
}

TEST(Matching, JoinsAMotherInTheVeloWithHerDaughterInTheSciFi) {
  Track track = track_on(1, {10});
  for (const uint32_t id : hits(5, 2, 12)) track.ids.push_back(id);
  Truth truth{{long_particle(1), long_particle(2)}};
  EXPECT_FALSE(matches(track, truth));
  truth.particles[1].mother_key = 1;
  EXPECT_THAT(match_tracks({&track, 1}, truth).of_particle, testing::Each(testing::SizeIs(1)));
}

TEST(Matching, ForgivesAPixelOnlyBetweenDifferentClusterings) {
  constexpr uint32_t fraction = 1U << 26, column = 256;
  const auto shifted = [](uint32_t shift) {
    Track track = track_on(1, {10});
    for (uint32_t& id : track.ids) id += shift;
    return track;
  };
  EXPECT_TRUE(matches(shifted(fraction)));
  EXPECT_TRUE(matches(shifted(fraction + column - 1)));
  EXPECT_FALSE(matches(shifted(fraction + 2)));
  EXPECT_FALSE(matches(shifted(1)));

  const Truth retina{{{.velo_ids = shifted(fraction).ids}}};
  EXPECT_TRUE(matches(shifted(1), retina));
  EXPECT_FALSE(matches(shifted(2 * fraction), retina));
}

TEST(Checker, CountsFoundParticlesClonesGhostsAndMuons) {
  const Truth truth{
      {long_particle(1, 13), long_particle(2), long_particle(3), long_particle(4, -11), long_particle(5, -13)}};
  std::vector<Track> tracks = {track_on(1, {10, 4, 12}), track_on(1, {7, 0, 9}, {3, 0, 1}),
                               track_on(2, {10, 4, 6}),  track_on(4, {10, 4, 12}),
                               track_on(5, {10, 4, 12}), track_on(3, {10}, {0, 0, 12})};
  tracks[1].is_muon = tracks[2].is_muon = true;
  const PhysicsReport report = check({.long_tracks = tracks, .has_muon_identification = true}, truth);
  EXPECT_EQ(counts(report, "long/ghost_rate"), Counts(1, 6));
  EXPECT_EQ(counts(report, "long/01_long/efficiency"), Counts(3, 4));
  EXPECT_EQ(counts(report, "long/01_long/clone_rate"), Counts(1, 4));
  EXPECT_EQ(counts(report, "long/07_long_electrons/efficiency"), Counts(1, 1));
  EXPECT_EQ(counts(report, "muon/efficiency"), Counts(1, 2));
  EXPECT_EQ(counts(report, "muon/misidentification_rate"), Counts(1, 2));
  EXPECT_EQ(counts(report, "muon/ghosts/misidentification_rate"), Counts(0, 1));
  EXPECT_THAT(report.text,
              ContainsRegex("01_long +: +3/ +4 +75.00% . 75.00%., +1 .25.00%. clones, pur +95.00%, hit eff +81.25%"));
  EXPECT_THAT(report.text, Not(HasSubstr("velo_validator")));
}

TEST(Checker, ScoresVertices) {
  const Truth truth{.vertices = {{20, 0, 0, -50}, {20, 0, 0, 0}, {20, 0, 0, 6}, {3, 0, 0, 50}}};
  std::vector<Reconstruction::Vertex> vertices;
  for (const float z : {-50.4F, -49.9F, 0.6F, 6.1F, 50.0F}) vertices.push_back({.z = z, .z_variance = 0.01F});
  const PhysicsReport report = check({.vertices = vertices}, truth);
  EXPECT_EQ(counts(report, "pv/all/efficiency"), Counts(3, 3));
  EXPECT_EQ(counts(report, "pv/reconstructible/efficiency"), Counts(2, 3));
  EXPECT_EQ(counts(report, "pv/isolated/efficiency"), Counts(2, 1));
  EXPECT_EQ(counts(report, "pv/close/efficiency"), Counts(1, 2));
  EXPECT_EQ(counts(report, "pv/false_rate"), Counts(1, 4));
  EXPECT_EQ(counts(report, "pv/clone_rate"), Counts(1, 3));
}

TEST(Checker, LeavesOutAbsentDetectorsAndUnreadableTruth) {
  const std::vector<Track> none;
  const Reconstruction nothing{none, none, none, {{{.z_variance = 1}}}, true};
  EventBuilder builder;
  add_truth_banks(builder, {{long_particle(1)}});
  builder.add(BankType::ut, 3, 0, std::span<const uint32_t>());
  RawEvent event = builder.finish();

  Checker checker;
  checker.add(nothing, event);
  event.banks[0].payload = event.banks[0].payload.first(50);
  checker.add(nothing, event);
  checker.add(nothing, RawEvent());
  const PhysicsReport report = checker.report();
  EXPECT_EQ(report.events, 1);
  EXPECT_EQ(counts(report, "veloUT/07_long/efficiency"), Counts(0, 1));
  EXPECT_THAT(report.text, Not(ContainsRegex("(long|muon|pv)_validator")));
  EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("no Monte Carlo truth"), HasSubstr("damaged")));
}

/// Ten particles from one vertex, of which 90% are found, with errors of 0.5% in momentum, 20 µm in the track's x and
/// 50 µm in the vertex's z.
void add_smeared_event(Checker& checker, uint32_t seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> gauss;
  Truth truth{.vertices = {{10, 0, 0, 30}}};
  std::vector<Track> tracks;
  for (uint32_t key = 0; key < 10; ++key) {
    truth.particles.push_back(long_particle(key));
    truth.particles.back().z = 30;
    if (random() % 10 == 0) continue;
    Track& track = tracks.emplace_back(track_on(key, {5, 2, 5}));
    track.p = 10000 * (1 + 0.005F * gauss(random));
    track.state = {.x = 0.2F + 0.02F * gauss(random), .z = 32, .tx = 0.1F, .x_variance = 1e-4F};
  }
  checker.add({.long_tracks = tracks, .vertices = {{{.z = 30 + 0.05F * gauss(random), .z_variance = 25e-4F}}}}, truth);
}

PhysicsReport smeared_report(uint32_t events) {
  Checker checker;
  for (uint32_t seed = 0; seed < events; ++seed) add_smeared_event(checker, seed);
  return checker.report();
}

TEST(Checker, RecoversKnownResolutions) {
  const PhysicsReport report = smeared_report(400);
  for (const auto& [name, expected] :
       std::vector<std::pair<std::string, double>>{{"long/01_long/efficiency", 0.9},
                                                   {"long/momentum_resolution", 0.005},
                                                   {"long/10<P<20GeV/momentum_resolution", 0.005},
                                                   {"long/ip_x_resolution", 0.02},
                                                   {"long/ip_x_pull", 2},
                                                   {"pv/z_resolution", 0.05},
                                                   {"pv/z_pull", 1}}) {
    const Figure& figure = report.figure(name);
    EXPECT_NEAR(figure.value, expected, 3 * figure.uncertainty) << name;
    EXPECT_LT(figure.uncertainty, 0.08 * expected) << name;
  }
}

TEST(Checker, DoesNotDependOnOrderOrGrouping) {
  std::array<Checker, 3> parts;
  for (uint32_t seed = 40; seed-- > 0;) add_smeared_event(parts[seed % 3], seed);
  parts[2].merge(parts[0]);
  parts[1].merge(parts[2]);
  const PhysicsReport whole = smeared_report(40);
  EXPECT_EQ(parts[1].report().text, whole.text);
  EXPECT_EQ(physics_json(parts[1].report(), Figure::Use::summary), physics_json(whole, Figure::Use::summary));
  EXPECT_EQ(binned_json(parts[1].report()), binned_json(whole));
  EXPECT_EQ(plots_json(parts[1].report()), plots_json(whole));
}

const auto& named(const auto& figures, const std::string& name) {
  const auto figure = std::ranges::find_if(figures, [&](const auto& candidate) { return candidate.name == name; });
  if (figure == figures.end()) throw Error("The report lacks {}.", name);
  return *figure;
}

TEST(Checker, DrawsKnownResolutions) {
  const PhysicsReport report = smeared_report(400);
  for (const auto& [name, width] :
       {std::pair{"long/momentum_residual", 0.005}, {"long/ip_x_residual", 0.02}, {"pv/z_residual", 0.05}}) {
    const Distribution& histogram = named(report.histograms, name).histogram;
    Ratio within{0, histogram.entries()};
    for (size_t bin = 0; bin < histogram.counts().size(); ++bin) {
      if (std::abs(histogram.edge(bin) + histogram.edge(bin + 1)) < 2 * width)
        within.numerator += histogram.counts()[bin];
    }
    EXPECT_NEAR(within.value(), 0.683, 3 * within.uncertainty()) << name;
  }
  BinnedResiduals momenta = named(report.binned_resolutions, "long/momentum_resolution/p").residuals;
  EXPECT_EQ(momenta.bin_of(10000)->resolution(), report.figure("long/momentum_resolution").value);
  BinnedResiduals vertices = named(report.binned_resolutions, "pv/z_resolution/tracks").residuals;
  EXPECT_EQ(vertices.bin_of(10)->resolution(), report.figure("pv/z_resolution").value);
}

TEST(Checker, BinsParticlesAndGhostsInPhi) {
  Truth truth{{long_particle(1), long_particle(2)}};
  truth.particles[0].phi = -1;
  truth.particles[1].phi = static_cast<float>(M_PI);
  std::vector<Track> tracks = {track_on(1, {10, 4, 12}), track_on(2, {10}, {0, 0, 12})};
  tracks[1].phi = 2;
  const PhysicsReport report = check({.long_tracks = tracks}, truth);
  const auto bin = [&](const std::string& name, float phi) {
    const Ratio ratio = *BinnedRatio(named(report.binned, name).ratio).bin_of(phi);
    return Counts(ratio.numerator, ratio.denominator);
  };
  EXPECT_EQ(bin("long/01_long/efficiency/phi", -1), Counts(1, 1));
  EXPECT_EQ(bin("long/01_long/efficiency/phi", 3), Counts(0, 1));
  EXPECT_EQ(bin("long/ghost_rate/phi", 2), Counts(1, 1));
  EXPECT_EQ(bin("long/ghost_rate/phi", -1), Counts(0, 0));
}

TEST(Distribution, LosesNoEntry) {
  Distribution histogram(0, 4, 2);
  for (const double value : {-0.1, 0., 1.9, 2., 4., std::nan("")}) histogram.add(value);
  EXPECT_THAT(histogram.counts(), ElementsAre(2, 1));
  EXPECT_EQ(histogram.below(), 1);
  EXPECT_EQ(histogram.above(), 2);
}

TEST(LineOverlaps, CountsThePairsOfTheBusiestLines) {
  using testing::Pair;
  std::vector<std::string> names;
  std::vector<uint32_t> all;
  for (uint32_t line = 0; line < 4000; ++line) {
    names.push_back(std::to_string(line));
    all.push_back(line);
  }
  LineOverlaps overlaps, more;
  overlaps.add({{3, 3999}});
  more.add({{3, 3999}});
  more.add({{70, 3999}});
  add_to(overlaps, more);
  PhysicsReport few, many;
  overlaps.write(few, names);
  EXPECT_THAT(named(few.line_overlaps, "3").counts, ElementsAre(Pair("3", 2), Pair("3999", 2)));
  EXPECT_THAT(named(few.line_overlaps, "3999").counts, ElementsAre(Pair("3", 2), Pair("70", 1), Pair("3999", 3)));

  overlaps.add(all);
  overlaps.write(many, names);
  EXPECT_EQ(many.line_overlaps.size(), LineOverlaps::most_lines);
  EXPECT_THAT(named(many.line_overlaps, "3999").counts, testing::Contains(Pair("3", 3)));
}

TEST(Statistics, UncertaintiesMatchTheSpreadOfRepeatedSamples) {
  std::mt19937 random(5);
  std::cauchy_distribution<float> heavy_tailed;
  const double true_width = std::tan(M_PI * 0.682689 / 2);
  constexpr int samples = 200;
  double width_pulls = 0, ratio_pulls = 0;
  for (int sample = 0; sample < samples; ++sample) {
    Residuals residuals;
    Ratio ratio;
    for (int entry = 0; entry < 1000; ++entry) {
      residuals.add(heavy_tailed(random));
      ratio.count(random() % 5 == 0);
    }
    width_pulls += std::pow((residuals.resolution() - true_width) / residuals.resolution_uncertainty(), 2);
    ratio_pulls += std::pow((ratio.value() - 0.2) / ratio.uncertainty(), 2);
  }
  EXPECT_NEAR(std::sqrt(width_pulls / samples), 1, 0.2);
  EXPECT_NEAR(std::sqrt(ratio_pulls / samples), 1, 0.2);
  EXPECT_GT((Ratio{10, 10}.uncertainty()), 0.04);
}

TEST(Reference, FailsOnlyWhatIsGoneOrWorseBeyondTheTolerance) {
  const TemporaryFolder folder;
  const PhysicsReport report = smeared_report(100);
  std::ofstream(folder / "physics.json") << reference_json(report);
  const Reference reference = read_reference(folder / "physics.json");
  EXPECT_THAT(physics_json(report, Figure::Use::reference), Not(HasSubstr("better")));
  EXPECT_THAT(compare(reference, report).text, HasSubstr("Passed: 0 of"));

  const auto moved = [&](const std::string& name, double uncertainties) {
    PhysicsReport changed = report;
    for (Figure& figure : changed.figures) figure.value += figure.name == name ? uncertainties * figure.uncertainty : 0;
    return compare(reference, changed);
  };
  EXPECT_TRUE(moved("long/01_long/efficiency", 5).passed);
  EXPECT_TRUE(moved("long/01_long/efficiency", -0.9).passed);
  EXPECT_FALSE(moved("long/01_long/efficiency", -1.1).passed);
  EXPECT_TRUE(moved("long/momentum_resolution", -5).passed);
  EXPECT_TRUE(moved("long/ip_x_pull", -5).passed);
  EXPECT_FALSE(moved("pv/z_pull", -5).passed);
  EXPECT_THAT(moved("long/ghost_rate", 1.1).text,
              AllOf(ContainsRegex("long/ghost_rate .* REGRESSION"), HasSubstr("FAILED")));

  PhysicsReport fewer = report;
  fewer.figures.pop_back();
  EXPECT_FALSE(compare(reference, fewer).passed);
  EXPECT_THROW(reference_json(Checker().report()), Error);
}

TEST(Reference, NamesWhatIsWrongWithAFile) {
  const TemporaryFolder folder;
  const auto read = [&](const std::string& text) {
    std::ofstream(folder / "edited.json") << text;
    try {
      return fmt::format("tolerance {}", read_reference(folder / "edited.json").tolerance);
    } catch (const Error& error) {
      return std::string(error.what());
    }
  };
  const std::string start = R"({"format": "blau-physics-reference", "events": 1, "tolerance": 2.5, "version": )";
  EXPECT_EQ(read("\xEF\xBB\xBF" + start + "1, // Mine.\r\n" + R"("physics": {"a": {"value": 1, "uncertainty": 0}}})"),
            "tolerance 2.5");
  EXPECT_THAT(read("\xFF\xFE{"), HasSubstr("UTF-16"));
  EXPECT_THAT(read(start + "2}"), HasSubstr("its version is 2"));
  EXPECT_THAT(read(start + R"(1, "physics": {}})"), HasSubstr("no figures"));
  EXPECT_THAT(read(start + R"(1, "physics": {"a": {"value": "1"}}})"), HasSubstr("a needs a \"value\""));
  EXPECT_THAT(read(start), AllOf(HasSubstr("edited.json"), HasSubstr("not JSON")));
  EXPECT_THAT(read("[1]"), HasSubstr("\"format\""));
  EXPECT_THROW(read_reference(folder / "absent.json"), Error);
  EXPECT_THROW(read_reference(folder.path()), Error);
}

TEST(Checker, FindsTheKnownNumbersOfParticlesInTheSample) {
  SKIP_WITHOUT_SAMPLES();
  const auto source = open_events({sample("lhcb/events/minbias-2018.mdf")});
  Checker checker;
  while (const std::optional<RawEvent> event = source->next()) {
    const Truth truth = decode_truth(*event).value();
    std::vector<Track> perfect, none;
    for (const TrueParticle& particle : truth.particles) {
      if (particle.in_velo) perfect.push_back({particle.velo_ids});
    }
    checker.add({perfect, none, none, std::vector<Reconstruction::Vertex>()}, *event);
  }
  const PhysicsReport report = checker.report();
  EXPECT_EQ(counts(report, "velo/01_velo/efficiency"), Counts(1125, 1125));
  EXPECT_EQ(report.figure("velo/ghost_rate").value, 0);
  for (const auto& [name, particles] :
       std::vector<std::pair<std::string, uint64_t>>{{"veloUT/02_velo+UT", 957},
                                                     {"veloUT/03_velo+UT_P>5GeV", 501},
                                                     {"veloUT/04_velo+notLong", 491},
                                                     {"long/01_long", 634},
                                                     {"long/02_long_P>5GeV", 416},
                                                     {"long/03_long_strange", 19},
                                                     {"long/04_long_strange_P>5GeV", 12},
                                                     {"long/07_long_electrons", 50},
                                                     {"long/08_long_electrons_P>5GeV", 23},
                                                     {"long/long_P>5GeV_AND_Pt>1GeV", 88},
                                                     {"long/11_noVelo_UT", 66},
                                                     {"long/13_long_PT>2GeV", 14},
                                                     {"pv/all", 59},
                                                     {"pv/isolated", 36},
                                                     {"pv/close", 23}}) {
    EXPECT_EQ(counts(report, name + "/efficiency"), Counts(0, particles)) << name;
  }
}

}  // namespace
}  // namespace blau::test
