// The faults that have stopped or biased triggers in production, each put to the whole trigger. The decoders' own tests
// go into each format, and docs/reliability.md says where the other kinds are tested.

#include <gmock/gmock.h>

#include "device/ut/ut_hits.hpp"
#include "faults/bench.hpp"
#include "faults/damage.hpp"
#include "host/event/bank_tables.hpp"
#include "host/event/odin_bank.hpp"
#include "host/event/truth_banks.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/simulation.hpp"
#include "input/simulation/velo_banks.hpp"

namespace blau::test {
namespace {

using simulated::Random;
using simulated::RetinaCluster;
using testing::Contains;
using testing::IsEmpty;
using testing::IsSupersetOf;
using Cases = std::map<std::string, RawEvent>;
using Words = std::vector<uint32_t>;

const std::map<std::string, BankType> detectors{{"ODIN", BankType::odin}, {"VELO", BankType::velo_clusters},
                                                {"UT", BankType::ut},     {"SciFi", BankType::scifi},
                                                {"muon", BankType::muon}, {"ECAL", BankType::ecal_packed}};

template <class Word>
Buffer bytes_of(const std::vector<Word>& words) {
  const Bytes bytes = std::as_bytes(std::span(words));
  return {bytes.begin(), bytes.end()};
}

RawEvent without(RawEvent event, BankType type) {
  std::erase_if(event.banks, [&](const RawBank& bank) { return bank.type == type; });
  return event;
}

RawEvent with_bank(RawEvent event, BankType type, uint8_t version, uint16_t source, Buffer payload) {
  set_payload(event, event.banks.emplace_back(RawBank{type, version, source}), std::move(payload));
  return event;
}

using Change = std::function<void(RawBank& bank, Buffer& payload)>;

RawEvent with_each_changed(RawEvent event, BankType type, const Change& change) {
  for (RawBank& bank : event.banks) {
    if (bank.type != type) continue;
    Buffer payload(bank.payload.begin(), bank.payload.end());
    change(bank, payload);
    set_payload(event, bank, std::move(payload));
  }
  return event;
}

RawBank longest_bank(const RawEvent& event, BankType type) {
  return std::ranges::max(event.banks, {},
                          [&](const RawBank& bank) { return bank.type == type ? bank.payload.size() : 0; });
}

RawEvent with_longest_changed(const RawEvent& event, BankType type, const Change& change) {
  const uint16_t source = longest_bank(event, type).source;
  return with_each_changed(event, type, [&](RawBank& bank, Buffer& payload) {
    if (bank.source == source) change(bank, payload);
  });
}

RawEvent with_odin(const RawEvent& event, const std::function<void(Odin&)>& change) {
  Odin odin = find_odin(event).value();
  change(odin);
  const auto words = encode_odin(7, odin);
  return with_bank(without(event, BankType::odin), BankType::odin, 7, 0, bytes_of(Words(words.begin(), words.end())));
}

/// From banks of version 3.
std::vector<RetinaCluster> velo_clusters(const RawEvent& event) {
  std::vector<RetinaCluster> clusters;
  for (const RawBank& bank : event.banks) {
    for (size_t place = 4; bank.type == BankType::velo_clusters && place < bank.payload.size(); place += 4) {
      const auto word = load<uint32_t>(bank.payload, place);
      clusters.push_back({bank.source, bit_field(word, 10, 12), bit_field(word, 0, 10)});
    }
  }
  return clusters;
}

RawEvent with_velo(const RawEvent& event, const std::vector<RetinaCluster>& clusters) {
  EventBuilder builder;
  for (const RawBank& bank : without(event, BankType::velo_clusters).banks) builder.add(bank);
  add_velo_cluster_banks(builder, clusters);
  return builder.finish();
}

/// A bank holds only 16,381 words. In version 4, sources that differ in their top bits name the same two sensors.
RawEvent with_noisy_sensor(RawEvent event, BankType type, const Words& words) {
  constexpr size_t pair_of_sensors = 40, bank_words = 16000;
  event = without(event, BankType::velo_clusters);
  for (size_t first = 0; first < words.size(); first += bank_words) {
    const Words part(words.begin() + first, words.begin() + std::min(first + bank_words, words.size()));
    event = with_bank(event, type, 4, (first / bank_words + 1) << 11 | pair_of_sensors, bytes_of(part));
  }
  return event;
}

class Faults : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_THAT(intact.errors, IsEmpty());
    for (const char* table : {"muon_hits", "ut_tracks", "long_tracks", "primary_vertices", "track_pairs", "photons"}) {
      ASSERT_GT(intact.rows[table], 0) << table;
    }
    ASSERT_THAT(intact.lines, Contains("Undefined")) << "so no NaN would be noticed";
  }

  /// Runs the cases in one batch with the intact event, which must not notice them.
  std::map<std::string, Decided> decide(const Cases& cases) {
    std::vector<RawEvent> events;
    for (const auto& [name, changed] : cases) events.push_back(changed);
    events.push_back(event);
    last_run = bench.decide(events, {.events_per_batch = static_cast<uint32_t>(events.size())});
    EXPECT_EQ(last_run.events.back(), intact);
    std::map<std::string, Decided> decided;
    for (const auto& [name, changed] : cases) decided.emplace(name, last_run.events[decided.size()]);
    return decided;
  }

  /// A detector that sent nothing takes with it what needs it, and no more.
  void expect_only_lost(const std::string& detector, const Decided& decided) const {
    SCOPED_TRACE(detector);
    EXPECT_THAT(decided.errors, IsEmpty());
    const std::map<std::string_view, Names> needs{
        {"velo_hits", {"VELO"}}, {"velo_tracks", {"VELO"}},     {"primary_vertices", {"VELO"}},
        {"ut_hits", {"UT"}},     {"ut_tracks", {"VELO", "UT"}}, {"scifi_hits", {"SciFi"}},
        {"muon_hits", {"muon"}}, {"photons", {"ECAL"}},         {"long_tracks", {"VELO", "SciFi"}}};
    for (const auto& [table, needed] : needs) {
      EXPECT_EQ(decided.rows.at(table) == 0, needed.contains(detector)) << table;
    }
  }

  std::shared_ptr<const Geometry> geometry = nominal_geometry();
  Bench bench{geometry, {{"Undefined", "track", not_finite("sqrt(-p*p)")}}};
  SimulationSettings settings{.sample = "bs_jpsiphi", .pileup = 0};
  RawEvent event = without(Simulation(*geometry, settings).simulate(1), BankType::velo_pixels);
  Decided intact = bench.decide({event}).events[0];
  DecidedRun last_run;
};

/// The VELO clusters of the first two particles that cross all trackers.
std::vector<RetinaCluster> clusters_of_two_tracks(const RawEvent& event) {
  std::vector<TrueParticle> particles = decode_truth(event).value().particles;
  std::erase_if(particles, [](const TrueParticle& particle) { return !particle.is_long || particle.p < 5000; });
  std::vector<RetinaCluster> clusters = velo_clusters(event);
  std::erase_if(clusters, [&](const RetinaCluster& cluster) {
    const uint32_t id = lhcb_id(cluster);
    return std::ranges::count(particles.at(0).velo_ids, id) + std::ranges::count(particles.at(1).velo_ids, id) == 0;
  });
  return clusters;
}

TEST_F(Faults, EmptyThingsAreNoError) {
  const auto empty = [](RawBank& /*bank*/, Buffer& payload) { payload.clear(); };
  const auto empty_layer = [&](RawBank& bank, Buffer& payload) {
    const SciFiGeometry& scifi = geometry->scifi;
    if (SciFiGeometry::layer_of(scifi.links[scifi.bank_of_source[bank.source]][0]) == 4) payload.resize(4);
  };
  Cases cases{{"no banks", {}},
              {"no VELO clusters", with_velo(event, {})},
              {"no vertex", with_velo(event, clusters_of_two_tracks(event))},
              {"SciFi layer", with_each_changed(event, BankType::scifi, empty_layer)},
              {"ECAL slot", with_longest_changed(event, BankType::ecal_packed, empty)}};
  for (const auto& [name, type] : detectors) cases[name] = with_each_changed(event, type, empty);
  auto decided = decide(cases);

  for (const auto& [name, outcome] : decided) EXPECT_THAT(outcome.errors, IsEmpty()) << name;
  for (const auto& [name, type] : detectors) expect_only_lost(name, decided[name]);
  expect_only_lost("VELO", decided["no VELO clusters"]);
  EXPECT_THAT(decided["no banks"].rows, testing::Each(testing::Pair(testing::_, 0)));
  EXPECT_EQ(decided["no vertex"].rows["primary_vertices"], 0);
  EXPECT_EQ(decided["no vertex"].rows["long_tracks"], 2);
  EXPECT_LT(decided["SciFi layer"].rows["scifi_hits"], intact.rows["scifi_hits"]);
  EXPECT_GT(decided["SciFi layer"].rows["long_tracks"], intact.rows["long_tracks"] / 2);
  EXPECT_GT(decided["ECAL slot"].rows["photons"], 0);
}

TEST_F(Faults, AnAbsentDetectorCostsOnlyWhatNeedsIt) {
  Cases cases;
  for (const auto& [name, type] : detectors) cases[name] = without(event, type);
  auto decided = decide(cases);
  for (const auto& [name, type] : detectors) {
    expect_only_lost(name, decided[name]);
    // A batch that has none of a detector's banks skips some steps.
    EXPECT_EQ(bench.decide({cases[name]}).events[0], decided[name]) << name;
  }
  EXPECT_EQ(decided["ODIN"].reconstruction, intact.reconstruction);
}

TEST_F(Faults, DamageIsNamedAndTheErrorLineKeepsTheEvent) {
  const Change high_count = [](RawBank& /*bank*/, Buffer& payload) { payload[1] = std::byte{7}; };
  const Change cut = [](RawBank& /*bank*/, Buffer& payload) { payload.resize(payload.size() / 2 | 1); };
  const Change source = [](RawBank& bank, Buffer& /*payload*/) { bank.source = 255; };
  const Change version = [](RawBank& bank, Buffer& /*payload*/) { bank.version = 9; };
  const Change error = [](RawBank& bank, Buffer& /*payload*/) { bank.type = BankType::scifi_error; };
  using enum BankType;
  const std::map<std::string, std::pair<BankType, Change>> faults{{"velo_bank_truncated", {velo_clusters, high_count}},
                                                                  {"ut_bank_truncated", {ut, high_count}},
                                                                  {"scifi_bank_truncated", {scifi, cut}},
                                                                  {"muon_bank_truncated", {muon, cut}},
                                                                  {"ecal_bank_truncated", {ecal_packed, cut}},
                                                                  {"odin_bank_unreadable", {odin, cut}},
                                                                  {"velo_channel_unknown", {velo_clusters, source}},
                                                                  {"ut_channel_unknown", {ut, source}},
                                                                  {"scifi_source_unknown", {scifi, source}},
                                                                  {"muon_board_unknown", {muon, source}},
                                                                  {"velo_bank_version", {velo_clusters, version}},
                                                                  {"ut_bank_version", {ut, version}},
                                                                  {"scifi_bank_version", {scifi, version}},
                                                                  {"muon_bank_version", {muon, version}},
                                                                  {"ecal_bank_version", {ecal_packed, version}},
                                                                  {"readout_error_bank", {scifi, error}}};
  Cases cases;
  for (const auto& [name, fault] : faults) cases[name] = with_longest_changed(event, fault.first, fault.second);
  for (const auto& [name, decided] : decide(cases)) {
    EXPECT_EQ(decided.errors, Names{name});
    EXPECT_THAT(decided.lines, Contains("Hlt1ErrorBank")) << name;
    EXPECT_GT(decided.rows.at("long_tracks"), intact.rows["long_tracks"] / 2) << name;
  }
}

TEST_F(Faults, OrderChangesNothingAndARepeatedBankIsCounted) {
  // The two words of a wide cluster belong together, so banks that have any stay as they are.
  size_t reversed_banks = 0;
  const auto reverse = [&](RawBank& /*bank*/, Buffer& payload) {
    std::vector<uint16_t> words(payload.size() / 2);
    std::memcpy(words.data(), payload.data(), payload.size());
    const std::span clusters(words.begin() + 2, words.end() - (words.size() > 2 && words.back() == 0 ? 1 : 0));
    if (clusters.size() < 2 || std::ranges::any_of(clusters, [](uint16_t word) { return word % 2 == 1 || word == 0; }))
      return;
    std::ranges::reverse(clusters);
    payload = bytes_of(words);
    ++reversed_banks;
  };
  Cases cases{{"SciFi clusters", with_each_changed(event, BankType::scifi, reverse)}, {"banks", event}};
  ASSERT_GT(reversed_banks, 20);
  Random random(1, 0);
  shuffle_banks(cases["banks"], random);
  for (const auto& [name, type] : detectors) (cases[name] = event).banks.push_back(longest_bank(event, type));
  auto decided = decide(cases);

  EXPECT_EQ(decided["SciFi clusters"], intact);
  EXPECT_EQ(decided["banks"], intact);
  EXPECT_EQ(last_run.outcome.all.errors["bank_repeated"], detectors.size());
  for (const auto& [name, type] : detectors) {
    EXPECT_EQ(decided[name].errors, Names{"bank_repeated"}) << name;
    EXPECT_EQ(decided[name].reconstruction, intact.reconstruction) << name;
  }
}

TEST_F(Faults, OddEventsHaveTheirOwnLines) {
  const Cases cases{{"Hlt1TAEPassthrough", with_odin(event, [](Odin& odin) { odin.tae_window = 2; })},
                    {"Hlt1ODINLumi", with_odin(event, [](Odin& odin) { odin.event_type = luminosity_event; })},
                    {"Hlt1ODINCalib", with_odin(event, [](Odin& odin) { odin.calibration_type = 1; })},
                    {"Hlt1BGINoBeam", with_odin(event, [](Odin& odin) { odin.crossing_type = no_beam; })}};
  for (const auto& [line, decided] : decide(cases)) {
    EXPECT_FALSE(intact.lines.contains(line));
    EXPECT_THAT(decided.lines, Contains(line));
    EXPECT_THAT(decided.errors, IsEmpty());
  }
  EXPECT_EQ(decide({{"next run", with_odin(event, [](Odin& odin) { ++odin.run; })}})["next run"], intact);
}

TEST_F(Faults, TiesAndEdgesGiveTheSameNumbersEachTime) {
  // Sensors eight apart lie behind one another, so a copy there has tracks that are parallel to the first's.
  constexpr uint32_t next_layer = 2 * VeloGeometry::sensors_per_module;
  const std::vector<RetinaCluster> clusters = velo_clusters(event);
  std::vector<RetinaCluster> twice = clusters, twins = clusters, along_beam = clusters;
  for (RetinaCluster cluster : clusters) {
    twice.push_back(cluster);
    cluster.sensor += next_layer;
    if (cluster.sensor < VeloGeometry::sensor_count) twins.push_back(cluster);
  }
  for (uint32_t sensor = 0; sensor < VeloGeometry::sensor_count; sensor += next_layer) {
    along_beam.insert(along_beam.end(), {{sensor, 0, 0}, {sensor + 1, 3071, 1023}, {sensor + 2, 1500, 500}});
  }
  Cases cases{{"each cluster twice", with_velo(event, twice)},
              {"twin collisions", with_velo(event, twins)},
              {"along the beam", with_velo(event, along_beam)},
              {"no bending", Simulation(*nominal_geometry(0), settings).simulate(1)}};
  // Nearly every window then lies before the first hit, or after the last.
  for (const char* name : {"UT", "SciFi", "muon"}) {
    const RawBank kept = longest_bank(event, detectors.at(name));
    (cases[std::string("one bank of ") + name] = without(event, kept.type)).banks.push_back(kept);
  }
  auto decided = decide(cases);

  EXPECT_EQ(decided["each cluster twice"].rows["velo_hits"], 2 * intact.rows["velo_hits"]);
  EXPECT_GT(decided["twin collisions"].rows["primary_vertices"], intact.rows["primary_vertices"]);
  EXPECT_GT(decided["along the beam"].rows["velo_tracks"], intact.rows["velo_tracks"]);
  EXPECT_GT(decided["no bending"].rows["long_tracks"], 0);
  for (const auto& [name, changed] : cases) {
    EXPECT_THAT(decided[name].errors, IsEmpty()) << name;
    // A build with bounds checks orders the threads' work by the event's place in the batch.
    const Shape on_cpu{.is_on_gpu = false};
    EXPECT_THAT(bench.decide({{}, changed}, on_cpu).events[1], decided[name]) << name;
  }
}

TEST_F(Faults, TooManyHitsAreDoneInFullOrKept) {
  constexpr uint32_t blocks = VeloGeometry::column_count * VeloGeometry::row_count / 8, cluster = 3U << 29 | 400 << 10;
  Words every_pixel, scattered;
  for (uint32_t block = 0; block < blocks; ++block) every_pixel.push_back(block << 8 | 0xFF);
  // As many as can be without touching.
  for (uint32_t block = 0; block < blocks; block += 2) scattered.push_back(block << 8 | 1);
  Cases cases{{"every pixel", with_noisy_sensor(event, BankType::velo_pixels, every_pixel)},
              {"scattered pixels", with_noisy_sensor(event, BankType::velo_pixels, scattered)},
              {"stuck pixel", with_noisy_sensor(event, BankType::velo_pixels, Words(31000, 0x1234501))},
              {"stuck cluster", with_noisy_sensor(event, BankType::velo_clusters, Words(59000, cluster))}};
  auto decided = decide(cases);
  EXPECT_EQ(decided["every pixel"].rows["velo_hits"], 1);
  EXPECT_EQ(decided["scattered pixels"].rows["velo_hits"], scattered.size());
  EXPECT_EQ(decided["stuck pixel"].rows["velo_hits"], 1);
  EXPECT_EQ(decided["stuck cluster"].rows["velo_hits"], 59000);

  // An event that is too large still goes to the lines that ODIN asks for.
  const RawEvent for_luminosity = with_odin(event, [](Odin& odin) { odin.event_type = luminosity_event; });
  cases = {{"70,000 hits", with_noisy_sensor(for_luminosity, BankType::velo_clusters, Words(70000, cluster))}};
  for (const char* name : {"UT", "SciFi", "muon", "ECAL"}) {
    // That is more than the whole batch has room for.
    const RawBank bank = longest_bank(event, detectors.at(name));
    RawEvent& large = cases[name] = with_bank(for_luminosity, bank.type, bank.version, 1000, Buffer(60000));
    for (int copy = 0; copy < 100; ++copy) ++large.banks.emplace_back(RawBank(large.banks.back())).source;
  }
  for (const auto& [name, outcome] : decide(cases)) {
    EXPECT_THAT(outcome.errors, Contains("event_too_large")) << name;
    EXPECT_THAT(outcome.lines, IsSupersetOf({"Hlt1PassthroughLargeEvent", "Hlt1ODINLumi"})) << name;
  }
}

TEST_F(Faults, ACentralLeadLeadCollisionIsDoneInFullOrKept) {
  const RawEvent central = Simulation(*geometry, {.sample = "pbpb"}).simulate(4);
  ASSERT_GT(velo_clusters(central).size(), 20000);
  Decided decided = decide({{"central", central}})["central"];
  EXPECT_NE(decided.rows["velo_tracks"] > 3000, decided.lines.contains("Hlt1PassthroughLargeEvent")) << decided;
}

TEST_F(Faults, HitsOfOneBinKeepTheirOrderHoweverManyTheyAre) {
  std::vector<uint16_t> words{3000, 0};
  Random random(1, 0);
  while (words.size() < 3002) words.push_back(4 * (100 + random.below(2)));
  const RawEvent noisy = with_bank({}, BankType::ut, 3, 0, bytes_of(words));
  const Sequence decoding{"ut", {bench.configuration.sequence.step_named("decode_ut")}};
  run_sequence(decoding, bench.conditions, {&noisy, 1}, [&](const Results& results, uint32_t index, size_t) {
    const auto hits = results.rows<UtHits>(index);
    ASSERT_EQ(hits.size(), 3000);
    for (uint32_t row = 0; row < 3000; ++row) ASSERT_EQ(hits[row].id - words[2 + row] / 4, hits[0].id - words[2] / 4);
  });
}

TEST(Conditions, WithoutAFieldAndWithAShiftedBeamGiveVerticesAndNoMomenta) {
  GeometryFiles files = nominal_geometry_files(0);
  files["beamline.bin"] = bytes_of(std::vector{1.1F, -0.7F});
  const auto geometry = parse_geometry(files);
  const RawEvent event = Simulation(*geometry, {.sample = "bs_jpsiphi", .pileup = 0}).simulate(1);
  Decided decided = Bench(geometry).decide({event}).events[0];
  EXPECT_THAT(decided.errors, IsEmpty());
  EXPECT_GT(decided.rows["primary_vertices"], 0);
  EXPECT_EQ(decided.rows["long_tracks"], 0);
}

}  // namespace
}  // namespace blau::test
