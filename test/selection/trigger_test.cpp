// The whole trigger, from raw banks to output records.

#include <gmock/gmock.h>

#include "configuration/configuration.hpp"
#include "host/event/event_tracks.hpp"
#include "host/output/dump.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "selection/record_decoder.hpp"
#include "selection/scenes.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau::test {
namespace {

struct Trigger {
  Configuration configuration = shipped_configuration("hlt1_pp_default");
  CompiledMenu menu;
  Conditions conditions;

  explicit Trigger(const std::shared_ptr<const Geometry>& geometry, const std::vector<Line>& more_lines = {})
      : conditions(make_conditions(geometry, configuration.sequence)) {
    configuration.menu.lines.insert(configuration.menu.lines.end(), more_lines.begin(), more_lines.end());
    menu = compile_menu(configuration.menu);
    conditions.add(menu.program);
  }

  /// How often each line fires.
  std::map<std::string, size_t> count(const std::vector<RawEvent>& events) const {
    std::map<std::string, size_t> counts;
    run_sequence(configuration.sequence, conditions, events, [&](const Results& results, uint32_t event, size_t) {
      for (const uint32_t line : fired_lines(results, event)) ++counts[menu.line_names[line]];
    });
    return counts;
  }
};

// A GPU runs as many streams as it has room for, so a larger pool would cost it one.
TEST(Trigger, NeedsNoLargerPoolToBeWatched) {
  Configuration configuration = shipped_configuration("hlt1_pp_default");
  configuration.add_reports();
  const size_t plain = make_plan(configuration.sequence, 2000, 0, {}).pool_bytes;
  configuration.add_dead_layer_count();
  configuration.add_monitoring();
  EXPECT_LT(make_plan(configuration.sequence, 2000, 0, {}).pool_bytes, plain + plain / 1000);
}

TEST(Trigger, KeepsSimulatedSignals) {
  const auto geometry = nominal_geometry();
  const Trigger trigger(geometry);
  auto beauty = trigger.count(simulate_events(*geometry, 30, "bs_jpsiphi"));
  auto z_bosons = trigger.count(simulate_events(*geometry, 20, "z_mumu"));
  auto others = trigger.count(simulate_events(*geometry, 30));
  EXPECT_GE(beauty["Hlt1DiMuonHighMass"], 8);
  EXPECT_GE(beauty["Hlt1TrackMVA"], 4);
  EXPECT_GE(z_bosons["Hlt1SingleHighPtMuon"], 10);
  for (const char* line : {"Hlt1DiMuonHighMass", "Hlt1TrackMVA", "Hlt1SingleHighPtMuon"}) {
    EXPECT_LE(others[line], 3) << line;
  }
}

TEST(Trigger, GivesTheSameResultsOnAGpuWithLittleSharedMemory) {
  if (const std::string obstacle = why_no_gpu(0); !obstacle.empty()) GTEST_SKIP() << obstacle;
  const auto geometry = nominal_geometry();
  const Trigger trigger(geometry);
  const std::vector<RawEvent> events = simulate_events(*geometry, 60, "bs_jpsiphi");
  const auto dump_on = [&](std::unique_ptr<Backend> backend) {
    std::string dump;
    const auto visit = [&](const Results& results, uint32_t event, size_t) {
      append_dump(dump, results, event, trigger.menu.line_names);
    };
    run_sequence(trigger.configuration.sequence, trigger.conditions, events, visit, 20, std::move(backend));
    return dump;
  };
  const std::string expected = dump_on(make_cpu_backend());
  for (const uint32_t bytes : {48U << 10, 0U}) EXPECT_TRUE(dump_on(make_cuda_backend(0, bytes)) == expected) << bytes;
}

TEST(Trigger, ReportsTheHitsOfTheTracksThatFired) {
  const auto geometry = nominal_geometry();
  const Trigger trigger(geometry, {{"Hard", "track", "pt > 1*GeV"}});
  const std::vector<RawEvent> events = simulate_events(*geometry, 4, "bs_jpsiphi");
  size_t tracks = 0;
  const auto visit = [&](const Results& results, uint32_t event, size_t position) {
    std::vector<Words> expected, reported;
    const auto particles = results.rows<Particles>(event);
    for (uint32_t row = 0; row < particles.size(); ++row) {
      if (particles[row].pt <= 1000) continue;
      expected.push_back(ids_of(track_ids(results, event), results.rows<LongTracks>(event)[row]));
    }
    std::vector<std::byte> bytes;
    append_kept_record(bytes, events[position], trigger.menu, results, event);
    const DecodedRecord record = decode_record(bytes);
    for (const DecodedObject& object : record.objects) {
      if (object.values != std::vector<float>{static_cast<float>(record.line_count)}) continue;
      for (const uint32_t link : object.links) reported.push_back(record.objects[link].hit_ids);
    }
    EXPECT_EQ(reported, expected);
    tracks += expected.size();
  };
  run_sequence(trigger.configuration.sequence, trigger.conditions, events, visit);
  EXPECT_GT(tracks, 10);
}

TEST(Trigger, ScalesEventsWithoutOdinOneByOne) {
  const auto geometry = nominal_geometry();
  std::vector<RawEvent> events = simulate_events(*geometry, 16);
  for (RawEvent& event : events) {
    std::erase_if(event.banks, [](const RawBank& bank) { return bank.type == BankType::odin; });
  }
  auto counts = Trigger(geometry, {{"Half", "event", "not has_odin", 0.5}}).count(events);
  EXPECT_NEAR(counts["Half"], 8, 7);
}

TEST(Trigger, RunsOnEveryLhcbFileWithWhatItHas) {
  SKIP_WITHOUT_SAMPLES();
  const Trigger trigger(load_geometry(sample("lhcb/geometry")),
                        {{"Velo", "velo_track"}, {"Long", "track"}, {"Faults", "event", "has_faults"}});
  const auto expect = [&](const std::string& file, bool has_velo, bool has_scifi) {
    std::vector<RawEvent> events = read_events(sample(file));
    events.resize(2);
    auto counts = trigger.count(events);
    EXPECT_EQ(counts["Velo"], has_velo ? 2 : 0) << file;
    EXPECT_EQ(counts["Long"], has_scifi ? 2 : 0) << file;
    EXPECT_EQ(counts["Faults"], 0) << file;
  };
  for (const char* file : {"minbias-2018.mdf", "older/superpixel.mdf", "older/zlib.mdf", "older/plain.mep",
                           "older/retina.mep", "older/binary-folders"}) {
    expect(std::string("lhcb/events/") + file, true, true);
  }
  expect("lhcb-extra/tracking-2018.mdf", true, true);
  expect("lhcb-extra/velo-ut-2018.mdf", true, false);
  expect("lhcb-velo/minbias.mdf", true, false);
  expect("lhcb-velo/bsphiphi.mdf", true, false);
  expect("lhcb/events/hlt1-output-2025.mdf", false, false);
}

}  // namespace
}  // namespace blau::test
