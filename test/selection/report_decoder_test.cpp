#include "host/output/report_decoder.hpp"

#include <gmock/gmock.h>

#include <random>

#include "host/event/mdf_record.hpp"
#include "selection/record_decoder.hpp"
#include "selection/scenes.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

/// Line 2 of 2 fired on a vertex of two tracks. The words were put together apart from Blau's writer.
struct Banks {
  Words decisions{0xABCD, 0x1234, 1, 0x00010100, 0x00020111};
  Words routing{1 << 14, 0, 0};
  // clang-format off
  Words selections{
      0x36, 0x468d, 0xe, 0x14, 0x17, 0x2f, 0x36, 0, 0, 0,
      0x00040003, 0x00010001, 0x272e0002, 0x271a0004,
      0x00060004, 0x00010002, 0x00020004, 0x00030003, 0x00030000, 1,
      0x00030004, 0, 0,
      0x00180004, 0x08080401, 0x40000000, 0x3f000000, 0xbe800000, 0x41200000, 0x3f800000,
      0x41000000, 0x3f800000, 0x40000000, 0x3e000000, 0x3e800000, 0x3f000000, 0x3fc00000, 0x40800000,
      0x41000000, 0xbf800000, 0xc0000000, 0xbe000000, 0xbe800000, 0xbf000000, 0x3f800000, 0x40000000, 0,
      0x00050002, 7, 0x20000001, 0x20000002, 0x50000003, 0x20000004, 0x50000005};
  // clang-format on

  RawEvent event() const {
    return {.banks = {{BankType::decision_reports, 3, 0xF900, std::as_bytes(std::span(decisions))},
                      {BankType::routing_bits, 0, 0xF900, std::as_bytes(std::span(routing))},
                      {BankType::selection_reports, 12, 0xF900, std::as_bytes(std::span(selections))}}};
  }
};

DecodedReports decoded(const RawEvent& event) { return decode_reports(event).value_or(DecodedReports{}); }

std::vector<float> values_of(const DecodedReports::Track& track) {
  const TrackState& state = track.state;
  return {state.z, state.x, state.y, state.tx, state.ty, track.q_over_p, track.chi2_per_dof, track.degrees_of_freedom};
}

std::vector<float> values_of(const DecodedReports::Candidate& candidate) {
  return {candidate.position.x, candidate.position.y, candidate.position.z, candidate.vertex_chi2};
}

std::vector<float> values_of(const DecodedReports::Photon& photon) {
  return {photon.energy, photon.position.x, photon.position.y, photon.position.z};
}

TEST(ReportDecoder, ReadsKnownBanks) {
  const DecodedReports reports = decoded(Banks{}.event());
  EXPECT_THAT((Words{reports.encoding_key, reports.tck, reports.routing_bits}), ElementsAre(0xABCD, 0x1234, 1 << 14));
  EXPECT_THAT(reports.decisions, ElementsAre(testing::FieldsAre(1, false, 0), testing::FieldsAre(2, true, 1)));
  ASSERT_EQ(reports.candidates.size(), 1);
  EXPECT_EQ(reports.candidates[0].decision_id, 2);
  EXPECT_THAT(values_of(reports.candidates[0]), ElementsAre(0.5, -0.25, 10, 1));
  ASSERT_THAT(reports.candidates[0].tracks, ElementsAre(0, 1));
  EXPECT_THAT(values_of(reports.tracks.at(0)), ElementsAre(8, 1, 2, 0.125, 0.25, 0.5, 1.5, 4));
  EXPECT_THAT(reports.tracks.at(0).ids, ElementsAre(0x20000001, 0x20000002, 0x50000003));
  EXPECT_THAT(reports.tracks.at(1).ids, ElementsAre(0x20000004, 0x50000005));
}

TEST(ReportDecoder, AgreesWithTheTestsOwnReader) {
  const Menu menu{.lines = {{"Pair", "hadron_pair"}, {"Track", "track"}, {"Photons", "photon_pair"}, {"Event"}}};
  const Scene scene{.particles = {{.q_over_p = 1}, {.state = {1, 2, 3, 4, 5}, .q_over_p = -0.5}, {.q_over_p = 0.25}},
                    .pairs = {{0, 1, hadron_pair}, {2, 1, hadron_pair, {0.5, -1, 10}, 3}},
                    .photons = {{{100, 0, 12650}, 1000, 8, 1}, {{200, -50, 12651}, 3000, 49, 1}},
                    .hits_per_track = 3};
  const Outcome outcome = run_scenes(menu, {scene})[0];
  std::vector<std::byte> bytes;
  append_kept_record(bytes, outcome.raw, compile_menu(menu), outcome.report);
  add_checksums(bytes);
  const std::vector<DecodedObject> objects = decode_record(bytes).objects;
  const DecodedReports reports = decoded({.banks = parse_banks(Bytes(bytes).subspan(sizeof(MdfHeader)))});

  ASSERT_EQ(reports.candidates.size(), 2 + 3 + 1);
  auto ours = reports.candidates.begin();
  for (const DecodedObject& line : std::span(objects).first(4)) {
    for (const uint32_t link : line.links) {
      EXPECT_EQ(ours->decision_id, line.values[0]);
      const bool is_vertex = objects[link].class_id == 10030;
      EXPECT_EQ(values_of(*ours), is_vertex ? objects[link].values : std::vector<float>(4));
      const Words parts = is_vertex ? objects[link].links : Words{link};
      ASSERT_EQ(ours->tracks.size() + ours->photons.size(), parts.size());
      for (size_t part = 0; part < ours->tracks.size(); ++part) {
        EXPECT_EQ(values_of(reports.tracks.at(ours->tracks[part])), objects[parts[part]].values);
        EXPECT_EQ(reports.tracks.at(ours->tracks[part]).ids, objects[parts[part]].hit_ids);
      }
      for (size_t part = 0; part < ours->photons.size(); ++part) {
        EXPECT_EQ(values_of(reports.photons.at(ours->photons[part])), objects[parts[part]].values);
      }
      ++ours;
    }
  }
  EXPECT_EQ(ours, reports.candidates.end());
}

TEST(ReportDecoder, NeedsOnlyTheFirstStagesDecisions) {
  const Banks banks;
  RawEvent event = banks.event();
  event.banks.resize(1);
  EXPECT_EQ(decoded(event).decisions.size(), 2);
  EXPECT_THAT(decoded(event).candidates, IsEmpty());
  event.banks[0].source = 0xFA00;
  EXPECT_FALSE(decode_reports(event));
}

TEST(ReportDecoder, ReadsLhcbsOutput) {
  SKIP_WITHOUT_SAMPLES();
  const DecodedReports reports = decoded(read_events(sample("lhcb/events/hlt1-output-2025.mdf"))[0]);
  EXPECT_THAT((Words{reports.encoding_key, reports.tck, reports.routing_bits}), ElementsAre(0x4816d9dc, 0x10001120, 2));
  Words fired;
  for (const DecodedReports::Decision& decision : reports.decisions) {
    if (decision.has_fired) fired.push_back(decision.id);
  }
  EXPECT_THAT(fired, ElementsAre(18, 21));
}

TEST(ReportDecoder, NamesTheDamage) {
  const auto expect_refusal = [](size_t word, uint32_t value, const char* cause) {
    Banks banks;
    banks.selections.at(word) = value;
    EXPECT_THAT([&] { decode_reports(banks.event()); }, ThrowsMessage<Error>(HasSubstr(cause)));
  };
  expect_refusal(0, 0x37, "selection reports cannot be read: it claims 55 words");
  expect_refusal(3, 0x99, "a part runs from word 14 to 153");
  expect_refusal(13, 0x271a0005, "5 objects, and links for 4");
  expect_refusal(15, 0x00090002, "object 9, of 4");
  expect_refusal(15, 0x00000002, "holds an object of class 1");
  expect_refusal(16, 0x00010004, "over 32 objects");  // The vertex is its own daughter.
  expect_refusal(19, 2, "hit sequence 2, of 2");
  expect_refusal(24, 0x08070401, "only 7 values");
  expect_refusal(25, 0x3f800000, "line 1, which did not fire");
  expect_refusal(25, 0x7fc00000, "line nan");
  expect_refusal(48, 4, "from word 5 to 4");
}

/// With the sanitizers this also shows that no damage makes it read outside a bank.
TEST(ReportDecoder, GivesSoundReportsOrAnErrorForAnyDamage) {
  constexpr int trials = 3000;
  std::mt19937 random(1);
  int refusals = 0;
  for (int trial = 0; trial < trials; ++trial) {
    Banks banks;
    Words& words = trial % 8 == 0 ? banks.decisions : banks.selections;
    for (int flips = 1 + trial % 3; flips > 0; --flips) words[random() % words.size()] ^= 1U << random() % 32;
    if (trial % 5 == 0) words = Words(words.begin(), words.begin() + static_cast<int>(random() % words.size()));
    try {
      const DecodedReports reports = decoded(banks.event());
      for (const DecodedReports::Candidate& candidate : reports.candidates) {
        EXPECT_TRUE(reports.decisions.at(candidate.decision_id - 1).has_fired);
        EXPECT_THAT(candidate.tracks, testing::Each(testing::Lt(reports.tracks.size())));
      }
    } catch (const Error&) {
      ++refusals;
    }
  }
  EXPECT_THAT(refusals, testing::AllOf(testing::Gt(trials / 10), testing::Lt(trials * 9 / 10)));
}

}  // namespace
}  // namespace blau::test
