#include <nlohmann/json.hpp>

#include "command/command.hpp"
#include "host/event/mdf_record.hpp"
#include "input/packet_builder.hpp"

namespace blau::test {
namespace {

using testing::HasSubstr;

std::string text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

/// The banks of a file's only record, with another version in those of one type.
RawEvent with_version(const std::string& record, BankType type, uint8_t version) {
  RawEvent event{parse_banks(std::as_bytes(std::span(record)).subspan(sizeof(MdfHeader)))};
  for (RawBank& bank : event.banks) {
    if (bank.type == type) bank.version = version;
  }
  return event;
}

std::string record_of(const RawEvent& event) {
  std::vector<std::byte> record;
  append_mdf_record(record, event.banks, {});
  return text_of(record);
}

TEST_F(Command, RunsTheFormatsOfRun3WithTaeGroupsAndErrorBanks) {
  const std::string events = "simulate -n 7 --pileup 1 --tae 1 --error-banks 0.01 ";
  succeeds(events + "--format run3 -o events.mdf --write-geometry run3");
  succeeds(events + "-g run3 -o events.mep --packing-factor 4");
  EXPECT_THAT(succeeds("inspect events.mdf").output, HasSubstr("TAE records"));
  succeeds("run events.mdf --dump records.jsonl --summary summary.json");
  succeeds("run events.mep -g run3 --dump packets.jsonl");
  EXPECT_TRUE(read("packets.jsonl") == read("records.jsonl"));
  const auto summary = nlohmann::json::parse(read("summary.json"));
  EXPECT_EQ(summary["lines"]["Hlt1TAEPassthrough"]["count"], 7);
  EXPECT_GT(summary["errors"]["readout_error_bank"], 10);
  EXPECT_EQ(summary["errors"].size(), 1);

  is_refused("simulate -o new.mdf --format run4", {"'run4'", "2018 or run3"});
  is_refused("simulate -o new.mdf --format run3 -g run3", {"either a geometry or a format"});
  is_refused("simulate -o new.mdf --tae 64", {"at most 63"});
  is_refused("simulate -o new.mdf --error-banks 2", {"from 0 to 1"});
}

TEST_F(Command, RefusesAnUnknownVersionOfAnyBankByName) {
  succeeds("simulate -n 1 --pileup 1 --format run3 -o new.mdf");
  const std::string record = read("new.mdf");
  for (const auto& [type, name] : std::map<BankType, std::string>{{BankType::odin, "ODIN"},
                                                                  {BankType::velo_clusters, "VELO cluster"},
                                                                  {BankType::ut, "UT"},
                                                                  {BankType::scifi, "SciFi"},
                                                                  {BankType::calorimeter, "ECAL"},
                                                                  {BankType::muon, "muon"}}) {
    write("future.mdf", record_of(with_version(record, type, 9)));
    is_refused("run future.mdf", {"future.mdf has " + name + " banks of version 9", "Blau reads"});
  }
  succeeds("run future.mdf --sequence velo");
  const RawEvent event = with_version(record, BankType::ut, 5);
  write("future.mep", text_of(build_packet({&event, 1})));
  is_refused("run future.mep", {"future.mep has UT banks of version 5", "3 to 4"});

  succeeds("simulate -n 1 --pileup 1 -o old.mdf");
  write("future.mdf", record_of(with_version(read("old.mdf"), BankType::velo_pixels, 5)));
  is_refused("run future.mdf --sequence veloSP", {"VELO super-pixel banks of version 5"});
}

TEST_F(Command, WarnsOnceOfEachAbsentDetector) {
  succeeds("simulate -n 1 --pileup 0.5 -o whole.mdf");
  const std::string record = read("whole.mdf");
  RawEvent event{parse_banks(std::as_bytes(std::span(record)).subspan(sizeof(MdfHeader)))};
  std::string records;
  for (const BankType type : {BankType::ut, BankType::scifi, BankType::muon, BankType::ecal_packed, BankType::odin}) {
    std::erase_if(event.banks, [&](const RawBank& bank) { return bank.type == type; });
    records += record_of(event);
  }
  write("fading.mdf", records);
  const std::string warnings = shell("blau fading.mdf 2>&1 | grep warning | cut -d. -f1 | sort").output;
  EXPECT_EQ(warnings,
            "blau: warning: 1 of 5 events have no ODIN banks\nblau: warning: 2 of 5 events have no ECAL banks\n"
            "blau: warning: 3 of 5 events have no muon banks\nblau: warning: 4 of 5 events have no SciFi banks\n"
            "blau: warning: 5 of 5 events have no UT banks\n");
}

TEST_F(Command, NamesAnUnknownVersionOfARecordOrOfTheTruth) {
  succeeds("simulate -n 3 --pileup 1 --tae 1 -o group.mdf");
  write("future.mdf", record_of(with_version(read("group.mdf"), BankType::tae_header, 1)));
  is_refused("run future.mdf", {"future.mdf", "TAE header has version 1"});

  succeeds("simulate -n 1 --pileup 1 -o one.mdf");
  std::string record = read("one.mdf");
  for (const BankType type : {BankType::true_particles, BankType::true_vertices}) {
    write("future.mdf", record_of(with_version(record, type, 4)));
    EXPECT_THAT(shell("blau inspect future.mdf").output,
                testing::ContainsRegex("truth banks cannot be read.*version (is )?4"));
  }
  record.replace(offsetof(MdfHeader, checksum), 4, 4, '\0');
  record[offsetof(MdfHeader, format)] = 0x47;
  write("future.mdf", record);
  is_refused("run future.mdf", {"future.mdf", "header has version 4"});
}

}  // namespace
}  // namespace blau::test
