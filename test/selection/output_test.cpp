#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>

#include "device/selection/report_candidates.hpp"
#include "host/event/mdf_record.hpp"
#include "selection/record_decoder.hpp"
#include "selection/scenes.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

constexpr uint32_t line_class = 1, vertex_class = 10030, track_class = 10010, cluster_class = 2003;

DecodedRecord write_and_read(const RawEvent& raw, const Menu& menu, const EventReport& report) {
  std::vector<std::byte> bytes;
  append_kept_record(bytes, raw, compile_menu(menu), report);
  add_checksums(bytes);
  DecodedRecord record = decode_record(bytes);
  EXPECT_EQ(record.bytes, bytes.size());
  return record;
}

DecodedRecord record_of(const Menu& menu, const Scene& scene) {
  const Outcome outcome = run_scenes(menu, {scene})[0];
  return write_and_read(outcome.raw, menu, outcome.report);
}

Menu menu_of(size_t lines, const std::string& on = "event") {
  Menu menu;
  while (menu.lines.size() < lines) menu.lines.push_back({fmt::format("Line{}", menu.lines.size() + 1), on});
  return menu;
}

TEST(Output, HoldsTheEventItsDecisionsAndItsRouting) {
  const Menu menu{.lines = {{"Quiet", "event", "false"}, {"Lumi", "event"}, {"LumiTracks", "track"}},
                  .routing_bits = {{0, "Quiet"}, {1, "Lumi.*"}, {2, "Tracks"}, {3, "Lum"}, {31, "Quiet|Lumi"}},
                  .encoding_key = 0xABCD,
                  .tck = 0x1234};
  const std::array<uint8_t, 5> odd{1, 2, 3, 4, 5};
  Scene scene{.odin = Odin{.run = 77, .orbit = 88, .bunch = 99},
              .banks = {blank_bank(BankType::decision_reports, 0x100, 16),
                        {static_cast<BankType>(9), 3, 42, std::as_bytes(std::span(odd))},
                        blank_bank(BankType::routing_bits, 0x100, 12),
                        blank_bank(BankType::selection_reports, 0x2000, 40)}};
  scene.particles.resize(20);
  const DecodedRecord record = record_of(menu, scene);

  EXPECT_THAT((Words{record.run, record.orbit, record.bunch, record.encoding_key, record.tck, record.line_count}),
              ElementsAre(77, 88, 99, 0xABCD, 0x1234, 4));
  EXPECT_THAT(record.fired, ElementsAre(Pair(2, 1), Pair(3, 15)));
  EXPECT_THAT(record.routing_bits, ElementsAre(0x80000002, 0, 0));
  EXPECT_THAT(record.trigger_mask, ElementsAre(0x80000002, 0, 0, 0xFFFFFFFF));
  std::vector<Words> labels;
  labels.reserve(record.banks.size());
  for (const DecodedBank& bank : record.banks) labels.push_back({bank.type, bank.version, bank.source});
  EXPECT_EQ(labels, (std::vector<Words>{{16, 7, 0}, {9, 3, 42}, {17, 3, 0xF900}, {53, 0, 0xF900}, {54, 12, 0xF900}}));
  EXPECT_THAT(record.banks[1].payload, testing::ElementsAreArray(std::as_bytes(std::span(odd))));
}

TEST(Output, ListsPhotonsAsClusters) {
  const Menu menu{.lines = {{"Track", "track"}, {"Photon", "photon", "p > 2*GeV"}, {"Pair", "photon_pair"}}};
  const Scene scene{.particles = {{}}, .photons = {{{100, 0, 12650}, 1000, 8, 1}, {{200, -50, 12651}, 3000, 49, 1}}};
  const std::vector<DecodedObject> objects = record_of(menu, scene).objects;
  Words classes(objects.size());
  std::ranges::transform(objects, classes.begin(), &DecodedObject::class_id);
  ASSERT_THAT(classes,
              ElementsAre(line_class, line_class, line_class, vertex_class, track_class, cluster_class, cluster_class));
  EXPECT_THAT(objects[1].links, ElementsAre(5));
  EXPECT_THAT(objects[2].links, ElementsAre(3));
  EXPECT_THAT(objects[3].links, ElementsAre(5, 6));
  EXPECT_THAT(objects[3].values, ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(objects[5].values, ElementsAre(3000, 200, -50, 12651));
  EXPECT_THAT(objects[6].values, ElementsAre(1000, 100, 0, 12650));
}

TEST(Output, ListsEachCandidateOnce) {
  const Menu menu{.lines = {{"Pair", "hadron_pair", "vertex_chi2 > 1"},
                            {"SamePair", "v0"},
                            {"Muon", "track", "is_muon"},
                            {"Velo", "velo_track"},
                            {"Event", "event"}}};
  const Scene scene{.velo_tracks = {{.state = {6, 7, 8, 0.5, 0.75}, .chi2 = 1}},
                    .particles = {{},
                                  {.state = {1, 2, 3, 4, 5}, .q_over_p = -0.5, .chi2 = 6, .degrees_of_freedom = 4},
                                  {.q_over_p = 0.25, .is_muon = 1}},
                    .pairs = {{0, 1, hadron_pair}, {2, 1, hadron_pair | v0_pair, {0.5, -1, 10}, 3}},
                    .hits_per_track = 3};
  const std::vector<DecodedObject> objects = record_of(menu, scene).objects;
  ASSERT_EQ(objects.size(), 5 + 1 + 3);
  std::map<float, Words> candidates_of;
  for (const DecodedObject& object : objects) {
    if (object.class_id == line_class) candidates_of[object.values.at(0)] = object.links;
  }
  const auto one = testing::SizeIs(1);
  ASSERT_THAT(candidates_of, ElementsAre(Pair(1, one), Pair(2, one), Pair(3, one), Pair(4, one), Pair(5, Words{})));
  EXPECT_EQ(candidates_of[1], candidates_of[2]);

  const DecodedObject& vertex = objects[candidates_of[1][0]];
  EXPECT_EQ(vertex.class_id, vertex_class);
  EXPECT_THAT(vertex.values, ElementsAre(0.5, -1, 10, 3));
  ASSERT_THAT(vertex.links, ElementsAre(candidates_of[3][0], testing::_));
  EXPECT_THAT(objects[vertex.links[0]].hit_ids, ElementsAre(7002, 7003, 7004));
  const DecodedObject& second = objects[vertex.links[1]];
  EXPECT_EQ(second.class_id, track_class);
  EXPECT_THAT(second.values, ElementsAre(3, 1, 2, 4, 5, -0.5, 1.5, 4));
  EXPECT_THAT(second.hit_ids, ElementsAre(7001, 7002, 7003));
  const DecodedObject& velo = objects[candidates_of[4][0]];
  EXPECT_THAT(velo.values, ElementsAre(8, 6, 7, 0.5, 0.75, 0, 0.5, 2));
  EXPECT_THAT(velo.hit_ids, ElementsAre(7000, 7001, 7002));
}

TEST(Output, LeavesEachLineACandidateWhenThereAreTooMany) {
  Scene scene;
  scene.particles.resize(500);
  const DecodedRecord record = record_of(menu_of(4, "track"), scene);
  Words candidates(4);
  for (uint32_t line = 0; line < 4; ++line) candidates[line] = record.objects.at(line).links.size();
  EXPECT_THAT(candidates, ElementsAre(125, 1, 1, 1));
}

TEST(Output, FitsInABankAtWorst) {
  const std::array<uint32_t, 3> line_counts{1, 1000, max_lines - 1};
  for (const uint32_t lines : line_counts) {
    EventReport report;
    for (uint32_t line = 0; line < lines; ++line) report.lines.push_back({static_cast<uint16_t>(line), 0, 1});
    for (uint32_t pair = 0; pair < candidates_that_fit(lines); ++pair) {
      constexpr uint32_t hits = velo_layers + 4 + 12;
      report.candidates.push_back({2, {{{2 * pair, hits}, {2 * pair + 1, hits}}}});
      report.ids.resize(report.ids.size() + 2 * hits);
      ++report.lines[0].reported;
    }
    EXPECT_GT(report.candidates.size(), 64);
    EXPECT_EQ(write_and_read({}, menu_of(lines), report).objects.size(), lines + 3 * report.candidates.size());
  }
}

TEST(Output, NamesTheDecisionIds) {
  std::string table = line_name_table(compile_menu(menu_of(1)));
  std::erase_if(table, [](char letter) { return letter == ' ' || letter == '\n'; });
  EXPECT_EQ(table, R"({"Hlt1SelectionID":{"1":"Line1Decision","2":"Hlt1PassthroughLargeEventDecision"},)"
                   R"("InfoID":{},"version":"0"})");
}

TEST(Output, HasTheSameBytesAsLhcbsTrigger) {
  SKIP_WITHOUT_SAMPLES();
  const std::filesystem::path file = sample("lhcb/events/hlt1-output-2025.mdf");
  std::ifstream stream(file, std::ios::binary);
  const std::string content(std::istreambuf_iterator<char>(stream), {});
  const DecodedRecord theirs = decode_record(std::as_bytes(std::span(content)));
  ASSERT_THAT(theirs.fired, ElementsAre(Pair(18, 1), Pair(21, 1)));

  Menu menu = menu_of(theirs.line_count - 1);
  menu.routing_bits = {{1, "Line18"}};
  menu.encoding_key = theirs.encoding_key;
  menu.tck = theirs.tck;
  const DecodedRecord ours = write_and_read(read_events(file)[0], menu, {.lines = {{17, 0, 1}, {20, 0, 1}}});
  for (const uint32_t type : {17, 53, 54}) EXPECT_EQ(ours.words_of(type), theirs.words_of(type)) << type;
  EXPECT_EQ(ours.trigger_mask, theirs.trigger_mask);
  EXPECT_EQ(ours.run, theirs.run);
}

// The size and checksum are of a record that was put together separately, and that Allen's reader accepts.
TEST(Output, MatchesAKnownRecordWithCandidates) {
  SKIP_WITHOUT_SAMPLES();
  const Menu menu{.lines = {{"Hlt1PassthroughLargeEvent", "event", "is_too_large"}, {"Pair"}},
                  .routing_bits = {{14, "Pair"}}};
  const ReportedTrack first{0, 3, {1, 2, 8, 0.125, 0.25}, 0.5, 6, 4};
  const ReportedTrack second{1, 2, {-1, -2, 8, -0.125, -0.25}, -0.5, 2, 2};
  const EventReport report{{{1, 1, 1}},
                           {{2, {first, second}, {0.5, -0.25, 10}, 1}},
                           {0x20000001, 0x20000002, 0x50000003, 0x20000004, 0x50000005}};
  const DecodedRecord record = write_and_read(read_events(sample("lhcb/events/minbias-2018.mdf"))[0], menu, report);
  EXPECT_EQ(record.bytes, 349732);
  EXPECT_EQ(record.checksum, 0x44FD16BF);
}

}  // namespace
}  // namespace blau::test
