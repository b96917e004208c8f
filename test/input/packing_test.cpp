#include <algorithm>
#include <map>

#include "device/event/raw_banks.hpp"
#include "files.hpp"
#include "host/event/bank_packer.hpp"
#include "host/event/event_builder.hpp"
#include "host/event/mdf_record.hpp"

namespace blau::test {
namespace {

/// A batch of one event, whose memory starts out dirty.
class Packing : public testing::Test {
protected:
  enum Input { ut, muon, ecal };

  Buffer packed(Input input) {
    const Bytes bytes = std::as_bytes(batch.words(0, input));
    return {bytes.begin(), bytes.end()};
  }

  void pack(const BankIndex& index) {
    std::ranges::fill(*memory, std::byte{0xA5});
    batch.clear();
    ASSERT_TRUE(packer.make_room(index, batch));
    packer.write(index, batch, 0);
  }

  const std::array<Port, 3> ports{Port{.name = RawUt::info.name, .table = RawUt::info},
                                  Port{.name = RawMuon::info.name, .table = RawMuon::info},
                                  Port{.name = RawEcal::info.name, .table = RawEcal::info}};
  const Plan plan{.max_events = 1, .raw_tables = {&ports[ut], &ports[muon], &ports[ecal]}, .input_words = 10000};
  std::shared_ptr<Buffer> memory = std::make_shared<Buffer>(plan.input_words * sizeof(uint32_t));
  Batch batch{plan, {memory, memory->data()}};
  BankPacker packer{batch.inputs()};
};

/// The form that device/event/raw_banks.hpp describes.
Buffer expected_table(const RawEvent& event, const std::function<bool(const RawBank&)>& belongs) {
  std::map<uint16_t, RawBank> by_source;
  for (const RawBank& bank : event.banks) {
    if (belongs(bank)) by_source.emplace(bank.source, bank);
  }
  if (by_source.empty()) return {};
  Buffer table, payloads;
  append_values(table, uint32_t(by_source.size()));
  for (const auto& [source, bank] : by_source) {
    append_values(
        table, source, uint16_t(bank.payload.size()),
        uint32_t(payloads.size() / 4 | uint32_t(bank.type) << 20 | std::min<uint32_t>(bank.version, 15) << 28));
    payloads.insert(payloads.end(), bank.payload.begin(), bank.payload.end());
    payloads.resize(round_up(payloads.size(), 4));
  }
  table.insert(table.end(), payloads.begin(), payloads.end());
  return table;
}

/// Its banks come in runs of one type. A run may be out of order, have a bank twice, or be its type's second.
RawEvent event_of_runs(std::mt19937& random) {
  constexpr std::array types{BankType::ut,          BankType::muon,        BankType::muon_error,
                             BankType::ecal_packed, BankType::calorimeter, BankType::scifi};
  EventBuilder builder;
  for (uint32_t run = random() % 6; run-- > 0;) {
    const BankType type = types[random() % types.size()];
    const uint32_t first_source = (ecal_sources + random() % 2) << 11 | run << 5;
    const bool is_reversed = random() % 4 == 0, changes_version = random() % 4 == 0;
    const uint32_t version = random() % 18;
    for (uint32_t bank = 0, banks = 1 + random() % 12; bank < banks; ++bank) {
      const Buffer payload = random_bytes(random, random() % 300);
      for (uint32_t copies = random() % 30 == 0 ? 2 : 1; copies > 0; --copies) {
        builder.add(type, version + (changes_version ? bank / 4 : 0),
                    first_source + (is_reversed ? banks - bank : bank), payload);
      }
    }
  }
  return builder.finish();
}

TEST_F(Packing, GivesEachTableInOrderOfSourceHoweverTheRecordHoldsIt) {
  const auto is_ut = [](const RawBank& bank) { return bank.type == BankType::ut; };
  const auto is_muon = [](const RawBank& bank) {
    return bank.type == BankType::muon || bank.type == BankType::muon_error;
  };
  const auto is_ecal = [](const RawBank& bank) {
    return bank.type == BankType::ecal_packed ||
           (bank.type == BankType::calorimeter && bank.source >> 11 == ecal_sources);
  };
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const RawEvent event = event_of_runs(random);
    const Buffer record = mdf_of({event});
    const BankIndex listed = index_banks(event);
    const BankIndex abridged = *abridged_event(Bytes(record).subspan(sizeof(MdfHeader)), nullptr).index;
    for (const BankIndex* index : {&listed, &abridged}) {
      pack(*index);
      ASSERT_EQ(packed(ut), expected_table(event, is_ut));
      ASSERT_EQ(packed(muon), expected_table(event, is_muon));
      ASSERT_EQ(packed(ecal), expected_table(event, is_ecal));
      EXPECT_EQ(index->detector_bytes, record.size() - sizeof(MdfHeader));
    }
    EXPECT_EQ(abridged.repeated_banks, listed.repeated_banks);
    EXPECT_EQ(abridged.census.types, listed.census.types);
    EXPECT_EQ(abridged.census.payload_bytes, listed.census.payload_bytes);
  }
}

TEST_F(Packing, RefusesARecordThatWasOverwrittenAfterItWasIndexed) {
  const Buffer short_payload(96), long_payload(200);
  const Buffer one_bank = mdf_of({{{{BankType::ut, 3, 1, long_payload}}}});
  const Buffer two_banks = mdf_of({{{{BankType::ut, 3, 1, short_payload}, {BankType::ut, 3, 2, short_payload}}}});
  for (auto [record, later] : {std::pair(one_bank, two_banks), std::pair(two_banks, one_bank)}) {
    const RawEvent event = abridged_event(Bytes(record).subspan(sizeof(MdfHeader)), nullptr);
    std::ranges::copy(later, record.begin());
    EXPECT_THAT([&] { pack(*event.index); }, throws_error("changed while"));
  }
}

}  // namespace
}  // namespace blau::test
