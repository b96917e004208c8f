#include "device/ecal/decode_ecal.hpp"

#include <gmock/gmock.h>

#include <cstring>
#include <numeric>

#include "host/event/bytes.hpp"
#include "input/simulation/ecal_banks.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"
#include "stream/static_sequence.hpp"
#include "support/expected.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau {
namespace {

using GeometryPointer = std::shared_ptr<const Geometry>;
using Counts = std::vector<int32_t>;
using Words = std::vector<uint32_t>;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr uint32_t cells = EcalGeometry::cell_count;

struct Decoded {
  Counts counts;
  std::vector<std::string> errors;

  ptrdiff_t without_value() const { return std::ranges::count(counts, EcalCounts::no_value); }
};

constexpr auto decoding = steps(step<DecodeEcal>());

std::vector<Decoded> decode(const GeometryPointer& geometry, const std::vector<RawEvent>& events) {
  std::vector<Decoded> all(events.size());
  const auto collect = [&](const Results& results, uint32_t event, size_t position) {
    const auto counts = results.rows<EcalCounts>(event);
    for (uint32_t cell = 0; cell < counts.size(); ++cell) all[position].counts.push_back(counts[cell]);
    for (const std::string_view error : results.errors(event)) all[position].errors.emplace_back(error);
  };
  test::run_sequence(checked_sequence<decoding>("ecal"), geometry, events, collect);
  return all;
}

Decoded decode_bank(const GeometryPointer& geometry, BankType type, uint8_t version, uint16_t source,
                    const Words& words) {
  EventBuilder builder;
  builder.add(type, version, source, words);
  return decode(geometry, {builder.finish()})[0];
}

const GeometryPointer& packed() {
  static const auto geometry = nominal_geometry(0);
  return geometry;
}

/// The 188 cards in order, and then an empty slot.
GeometryPointer run_3(uint32_t version = 4) {
  GeometryFiles files = nominal_geometry_files(0);
  std::vector<std::byte>& file = files["ecal_geometry.bin"];
  std::memcpy(file.data(), std::array{version, 0U}.data(), 8);
  std::array<int32_t, 189> numbers{}, rows{};
  std::iota(numbers.begin(), numbers.end() - 1, 1);
  std::iota(rows.begin(), rows.end(), 0);
  rows.back() = 9999;
  append_values(file, 189, numbers, 189, rows);
  if (version == 5) append_values(file, cells, std::array<float, cells>{});
  return parse_geometry(files);
}

Counts random_counts(simulated::Random& random) {
  Counts counts(cells);
  const double busy = random.uniform();
  for (int32_t& count : counts) {
    count = random.chance(busy) ? static_cast<int>(random.below(4096)) - 256 : static_cast<int>(random.below(18)) - 9;
  }
  return counts;
}

RawEvent encode(const Geometry& geometry, const Counts& counts) {
  EventBuilder builder;
  simulated::add_ecal_banks(builder, geometry.ecal, counts, BankVersions::of(geometry).ecal);
  return builder.finish();
}

TEST(DecodeEcal, GivesTheCellsOfLhcbsSample) {
  SKIP_WITHOUT_SAMPLES();
  const auto geometry = load_geometry(test::sample("lhcb/geometry"));
  const auto decoded = decode(geometry, test::read_events(test::sample("lhcb/events/minbias-2018.mdf")));
  const auto expected = test::expected_hits("ecal");
  ASSERT_EQ(decoded.size(), expected.size());
  for (size_t event = 0; event < decoded.size(); ++event) {
    EXPECT_THAT(decoded[event].errors, IsEmpty());
    ASSERT_EQ(decoded[event].counts.size(), expected[event].size());
    for (uint32_t cell = 0; cell < cells; ++cell) {
      const test::ExpectedHit& row = expected[event][cell];
      ASSERT_EQ(decoded[event].counts[cell], row.at("adc")) << event << " " << cell;
      ASSERT_NEAR(geometry->ecal.energy(cell, decoded[event].counts[cell]), row.at("energy"), 0.06);
      ASSERT_NEAR(geometry->ecal.centres[cell].x, row.at("x"), 0.01);
      ASSERT_NEAR(geometry->ecal.centres[cell].y, row.at("y"), 0.01);
    }
  }
  EXPECT_EQ(decode(geometry, {encode(*geometry, decoded[0].counts)})[0].counts, decoded[0].counts);
}

TEST(DecodeEcal, ReadsBackAnyCountsInBothKindsOfBank) {
  simulated::Random random(1, 1);
  for (const GeometryPointer& geometry : {packed(), run_3(4), run_3(5)}) {
    std::vector<Counts> given(6);
    std::vector<RawEvent> events;
    events.reserve(given.size());
    for (Counts& counts : given) events.push_back(encode(*geometry, counts = random_counts(random)));
    const auto decoded = decode(geometry, events);
    for (size_t event = 0; event < given.size(); ++event) {
      EXPECT_EQ(decoded[event].counts, given[event]);
      EXPECT_THAT(decoded[event].errors, IsEmpty());
    }
  }
}

TEST(DecodeEcal, CountsSaturate) {
  Counts counts(cells, 100000);
  counts[1] = -300;
  EXPECT_THAT(std::span<const int32_t>(decode(packed(), {encode(*packed(), counts)})[0].counts).first(2),
              ElementsAre(3839, -256));
}

TEST(DecodeEcal, ReadsEachVersionOfRun3AndKnowsAFibreThatIsOff) {
  const GeometryPointer geometry = run_3();
  for (const int version : {4, 5, 6}) {
    Words words{0x0fd0fe0f, 0xf1001011, 0x02103104, 0xfff000ff, 0xf000fff0, 0x00fff000};
    words.resize(36);
    if (version == 4)
      std::ranges::transform(words, words.begin(), [](uint32_t word) { return __builtin_bswap32(word); });
    if (version != 6) words.insert(words.begin(), 3, 0xDEADBEEF);
    const Decoded decoded = decode_bank(geometry, BankType::calorimeter, version, 0x5801, words);
    EXPECT_THAT(std::span(decoded.counts).subspan(96, 9), ElementsAre(-3, -2, -1, 0, 1, 2, 3, 4, EcalCounts::no_value));
    EXPECT_EQ(decoded.without_value(), cells - 96 + 8);
    EXPECT_THAT(decoded.errors, IsEmpty());
    // The hadron calorimeter's bank.
    EXPECT_THAT(decode_bank(geometry, BankType::calorimeter, version, 0x6001, words).counts, IsEmpty());
  }
}

/// Card 129, with trigger data and three long fields.
const Words one_card{0x00204c08, 0x10300000, 0x00070501, 0x10200000, 0x9a889889,
                     0x99a8ab8a, 0x125f9a8a, 0x31978998, 0x00009ab1};

TEST(DecodeEcal, DamageCostsItsBankAndIsNamed) {
  const auto expect = [](const GeometryPointer& geometry, BankType type, int version, int source, const Words& words,
                         const char* fault) {
    const Decoded decoded = decode_bank(geometry, type, version, source, words);
    EXPECT_THAT(decoded.errors, ElementsAre(fault));
    EXPECT_EQ(decoded.without_value(), cells) << fault;
  };
  const auto then = [](uint32_t header, size_t size) {
    Words words = one_card;
    words.insert(words.end(), one_card.begin(), one_card.begin() + static_cast<ptrdiff_t>(size));
    words[one_card.size()] = header;
    return words;
  };
  constexpr uint32_t next_card = 1 << 14;
  const BankType old = BankType::ecal_packed, modern = BankType::calorimeter;
  EXPECT_EQ(decode_bank(packed(), old, 2, 0, then(one_card[0] + next_card, 9)).without_value(), cells - 64);
  for (size_t size = 1; size < 9; ++size) {
    expect(packed(), old, 2, 0, then(one_card[0] + next_card, size), "ecal_bank_truncated");
  }
  expect(packed(), old, 2, 0, then(one_card[0] - next_card, 9), "ecal_card_unknown");
  expect(packed(), old, 2, 0, then(one_card[0] + next_card + (4 << 7), 9), "ecal_bank_malformed");
  expect(packed(), old, 4, 0, one_card, "ecal_bank_version");
  expect(packed(), modern, 5, 0x5800, Words(39), "ecal_bank_version");

  const GeometryPointer geometry = run_3();
  expect(geometry, old, 2, 0, one_card, "ecal_bank_version");
  expect(geometry, modern, 7, 0x5800, Words(39), "ecal_bank_version");
  expect(geometry, modern, 5, 0x5800, Words(38), "ecal_bank_truncated");
  expect(geometry, modern, 6, 0x5800, Words(39), "ecal_bank_malformed");
  expect(geometry, modern, 5, 0x5800 + 63, Words(39), "ecal_card_unknown");

  Words twice = then(one_card[0], 9);
  twice[13] = 0;
  const Decoded repeated = decode_bank(packed(), old, 2, 0, twice);
  EXPECT_THAT(repeated.errors, ElementsAre("ecal_card_repeated"));
  EXPECT_THAT(std::span(repeated.counts).first(4), ElementsAre(1, 0, 0, 1));
}

TEST(DecodeEcal, AnEmptyBankIsNoError) {
  const Decoded decoded = decode_bank(packed(), BankType::ecal_packed, 2, 0, {});
  EXPECT_THAT(decoded.errors, IsEmpty());
  EXPECT_EQ(decoded.without_value(), cells);
}

TEST(DecodeEcal, RandomDamageStaysNearItsBank) {
  simulated::Random random(2, 1);
  const Counts counts = random_counts(random);
  const RawEvent clean = encode(*packed(), counts);
  std::vector<RawEvent> events;
  for (int trial = 0; trial < 60; ++trial) {
    EventBuilder builder;
    const uint32_t victim = random.below(clean.banks.size());
    for (const RawBank& bank : clean.banks) {
      std::vector<std::byte> payload(bank.payload.begin(), bank.payload.end());
      if (bank.source == victim) payload[random.below(4)] ^= std::byte(1 + random.below(255));
      if (bank.source == victim && trial % 3 == 0) payload.resize(random.below(payload.size()));
      builder.add(bank.type, bank.version, bank.source, payload);
    }
    events.push_back(builder.finish());
  }
  int named = 0;
  for (const Decoded& decoded : decode(packed(), events)) {
    int changed = 0;
    for (uint32_t cell = 0; cell < cells; ++cell) changed += decoded.counts[cell] != counts[cell] ? 1 : 0;
    EXPECT_LE(changed, 9 * 32);
    named += decoded.errors.empty() ? 0 : 1;
  }
  EXPECT_GT(named, 40);
}

}  // namespace
}  // namespace blau
