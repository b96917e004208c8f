#include <unistd.h>

#include <csignal>

#include "files.hpp"
#include "host/event/mdf_checksum.hpp"
#include "host/event/mdf_record.hpp"
#include "host/event/odin_bank.hpp"
#include "host/event/output_file.hpp"
#include "host/event/truth_banks.hpp"
#include "support/samples.hpp"

namespace blau::test {
namespace {

TEST(Checksum, HasTheKnownValues) {
  EXPECT_EQ(mdf_checksum({}), 0);
  EXPECT_EQ(mdf_checksum(Buffer{std::byte{0x61}}), 0xCA2E9442);
  EXPECT_EQ(mdf_checksum(Buffer{std::byte{0x80}, std::byte{0xFF}, std::byte{0x01}, std::byte{0x7F}}), 0x1F171524);
}

TEST(Checksum, IsTheSameSideBySide) {
  std::mt19937 random(1);
  for (size_t count = 0; count < 50; ++count) {
    std::vector<Buffer> buffers;
    std::vector<uint32_t> expected;
    while (buffers.size() < count) {
      buffers.push_back(random_bytes(random, random() % (count % 2 == 0 ? 70 : 700)));
      expected.push_back(mdf_checksum(buffers.back()));
    }
    std::vector<uint32_t> found(count, 1);
    for_each_mdf_checksum(std::vector<Bytes>(buffers.begin(), buffers.end()),
                          [&](size_t input, uint32_t checksum) { found.at(input) = checksum; });
    EXPECT_EQ(found, expected);
  }
}

TEST(Record, WritingASampleBackGivesItsBytes) {
  SKIP_WITHOUT_SAMPLES();
  const std::string path = sample("lhcb/events/minbias-2018.mdf");
  EXPECT_TRUE(mdf_of(read_all({path}).events) == read_file(path));
}

TEST(Record, RefusesAPayloadPastTheLimit) {
  const Buffer payload(max_bank_payload + 1);
  Buffer records;
  std::vector<RawBank> banks = {{BankType::ut, 3, 0, payload}};
  EXPECT_THAT([&] { append_mdf_record(records, banks, {}); }, throws_error("65527"));
  EXPECT_TRUE(records.empty());
  banks[0].payload = banks[0].payload.first(max_bank_payload);
  append_mdf_record(records, banks, {});
  EXPECT_EQ(parse_banks(Bytes(records).subspan(sizeof(MdfHeader))).at(0).payload.size(), max_bank_payload);
}

TEST(OutputFile, ReportsAFullDiskAMissingFolderAndAClosedPipe) {
  OutputFile full("/dev/full");
  EXPECT_THAT([&] { full.write("a little"); }, throws_error("No space left"));

  const TemporaryFolder folder;
  EXPECT_THAT([&] { OutputFile(folder / "absent/kept.mdf"); }, throws_error("Create its folder"));

  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  OutputFile piped(fmt::format("/dev/fd/{}", ends[1]));
  close(ends[0]);
  close(ends[1]);
  const auto handler = std::signal(SIGPIPE, SIG_IGN);
  EXPECT_THAT([&] { piped.write(Buffer(1 << 20)); }, throws_error("has ended"));
  std::signal(SIGPIPE, handler);
}

TEST(Odin, DecodesAndEncodesWordsOfRealEvents) {
  const std::array<uint32_t, 10> simulated = {0x0066858d, 0, 0, 0, 0x1771, 0, 0, 0, 0x00c20000, 0};
  const Odin old{.event = 6001, .run = 6718861, .crossing_type = both_beams, .trigger_type = 2};
  EXPECT_EQ(decode_odin(6, simulated.data()), old);
  EXPECT_EQ(encode_odin(6, old), simulated);

  const std::array<uint32_t, 10> recorded = {0x503a6, 0xc,       0x8a7724b4, 0x63d6b,  0x10001120,
                                             0x8000,  0x1003541, 0x6f2,      0x3d0526, 0};
  const Odin recent{.event = 3999014,
                    .time = 1756381954122932,
                    .run = 328614,
                    .orbit = 1778,
                    .bunch = 1345,
                    .event_type = no_bias_event | luminosity_event,
                    .crossing_type = both_beams,
                    .trigger_type = 2,
                    .tck = 0x10001120,
                    .partition = 0x8000};
  EXPECT_EQ(decode_odin(7, recorded.data()), recent);
  EXPECT_EQ(encode_odin(7, recent), recorded);
}

TEST(Odin, EncodingKeepsEveryField) {
  std::mt19937 random(2);
  for (uint32_t trial = 0; trial < 100; ++trial) {
    const uint32_t version = 6 + trial % 2;
    const Odin odin = decode_odin(version, load<std::array<uint32_t, 10>>(random_bytes(random, 40), 0).data());
    EXPECT_EQ(decode_odin(version, encode_odin(version, odin).data()), odin);
  }
}

TEST(Odin, AShortOrUnknownBankGivesNoIdentity) {
  const Buffer payload(40);
  EXPECT_TRUE(find_odin({{{BankType::odin, 7, 1, payload}}}));
  EXPECT_FALSE(find_odin({{{BankType::odin, 8, 1, payload}}}));
  EXPECT_FALSE(find_odin({{{BankType::odin, 7, 1, Bytes(payload).first(39)}}}));
}

RawEvent event_with(const Truth& truth) {
  EventBuilder builder;
  add_truth_banks(builder, truth);
  return builder.finish();
}

TEST(TruthBanks, ALargeEventIsCutAndJoinedInAnyOrder) {
  Truth truth{.vertices = {{35, 0.1, -0.2, 18}}};
  for (uint32_t key = 0; key < 2000; ++key) {
    truth.particles.push_back({.key = key, .p = 1.5F * key, .from_signal = key % 2 == 0, .ut_ids = {0x30000000 + key}});
  }
  RawEvent event = event_with(truth);
  ASSERT_EQ(event.banks.size(), 4);
  std::reverse(event.banks.begin(), event.banks.end());
  const Truth decoded = decode_truth(event).value();
  ASSERT_EQ(decoded.particles.size(), 2000);
  EXPECT_EQ(decoded.particles[1998].p, 2997);
  EXPECT_TRUE(decoded.particles[1998].from_signal);
  EXPECT_THAT(decoded.particles[1999].ut_ids, testing::ElementsAre(0x30000000 + 1999));
  EXPECT_EQ(decoded.vertices.at(0).y, -0.2);

  event.banks.erase(event.banks.begin() + 2);
  EXPECT_THAT([&] { decode_truth(event); }, throws_error("truth banks cannot be read"));
  EXPECT_FALSE(decode_truth({}));
}

TEST(TruthBanks, Layout3HasThreeMoreWordsAndLayout4IsRefused) {
  const RawEvent written = event_with({{{.key = 7, .velo_ids = {0x20000001, 0x20000002}}}});
  Buffer payload(written.banks[0].payload.begin(), written.banks[0].payload.end());
  payload.insert(payload.begin() + 4 + 77, 12, std::byte{0xFF});
  EXPECT_THAT(decode_truth({{{BankType::true_particles, 3, 0, payload}}})->particles.at(0).velo_ids,
              testing::ElementsAre(0x20000001, 0x20000002));
  EXPECT_THAT([&] { decode_truth({{{BankType::true_particles, 4, 0, payload}}}); }, throws_error("version is 4"));
}

TEST(TruthBanks, TheSamplesGiveTheirKnownCounts) {
  SKIP_WITHOUT_SAMPLES();
  struct Case {
    const char* name;
    std::array<size_t, 5> particles_ids_and_vertices;
    uint32_t first_id;
  };
  for (const Case& known : {Case{"minbias-2018.mdf", {10437, 21025, 12440, 36711, 76}, 0x24B9BAB8},
                            Case{"older/superpixel.mdf", {10446, 20474, 12440, 40253, 76}, 0x20B9B9B8},
                            Case{"older/binary-folders", {10446, 20474, 12440, 36711, 76}, 0x20B9B9B8}}) {
    SCOPED_TRACE(known.name);
    const std::vector<RawEvent> events = read_all({sample("lhcb/events") / known.name}).events;
    std::array<size_t, 5> counts{};
    const auto with_code = [](const std::vector<uint32_t>& ids, uint32_t code) {
      return std::count_if(ids.begin(), ids.end(), [code](uint32_t id) { return id >> 28 == code; });
    };
    for (const RawEvent& event : events) {
      const Truth truth = decode_truth(event).value();
      counts[0] += truth.particles.size();
      counts[4] += truth.vertices.size();
      for (const TrueParticle& particle : truth.particles) {
        counts[1] += with_code(particle.velo_ids, 2);
        counts[2] += with_code(particle.ut_ids, 3);
        counts[3] += with_code(particle.scifi_ids, 5);
      }
    }
    EXPECT_EQ(counts, known.particles_ids_and_vertices);

    const TrueParticle first = decode_truth(events.at(0))->particles.at(0);
    EXPECT_THAT(first, testing::Field(&TrueParticle::velo_ids, testing::ElementsAre(known.first_id)));
    EXPECT_EQ(std::tuple(first.key, first.pdg_code, first.mother_key, first.charge),
              std::tuple(1101U, 211, 1095U, 1.F));
    EXPECT_NEAR(first.pt, 206.6652, 1e-3);
    EXPECT_NEAR(first.z, -73.1575, 1e-3);
  }
}

}  // namespace
}  // namespace blau::test
