#include "host/output/kept_record.hpp"

#include <algorithm>

#include "host/event/bank_index.hpp"
#include "host/event/mdf_record.hpp"
#include "host/output/report_layout.hpp"

namespace blau {
namespace {

constexpr size_t routing_words = 3;

template <class TableType>
auto copy_rows(const Results& results, uint32_t event) {
  const auto rows = results.rows<TableType>(event);
  std::vector<typename TableType::Row> copy(rows.size());
  for (uint32_t row = 0; row < rows.size(); ++row) copy[row] = rows[row];
  return copy;
}

bool can_be_copied_whole(const RawEvent& event) {
  bool has_earlier_reports = false;
  for_each_bank(event.abridged_from, [&](const RawBank& bank) { has_earlier_reports |= is_from_trigger(bank.type); });
  return !has_earlier_reports;
}

}  // namespace

std::vector<std::string> report_tables() {
  return {std::string(Decisions::info.name), std::string(ReportedLines::info.name),
          std::string(ReportedCandidates::info.name), std::string(ReportedIds::info.name)};
}

EventReport report_of(const Results& results, uint32_t event) {
  return {copy_rows<ReportedLines>(results, event), copy_rows<ReportedCandidates>(results, event),
          copy_rows<ReportedIds>(results, event)};
}

uint32_t routing_bits_of(const CompiledMenu& menu, const EventReport& report) {
  uint32_t bits = 0;
  for (const ReportedLine& line : report.lines) bits |= menu.routing_masks.at(line.line);
  return bits;
}

void append_kept_record(std::vector<std::byte>& records, const RawEvent& raw, const CompiledMenu& menu,
                        const EventReport& report, std::span<const BankType> left_out) {
  std::vector<uint32_t> routing(routing_words);
  routing[0] = routing_bits_of(menu, report);
  const std::vector<uint32_t> decisions = encode_decision_reports(menu, report);
  const std::vector<uint32_t> selections = encode_selection_reports(report);

  const Bytes stored = can_be_copied_whole(raw) ? raw.abridged_from : Bytes();
  std::vector<RawBank> banks = stored.empty() ? unabridged(raw).banks : std::vector<RawBank>();
  std::erase_if(banks, [](const RawBank& bank) { return is_from_trigger(bank.type); });
  banks.push_back(
      {BankType::decision_reports, decision_reports_version, trigger_source, std::as_bytes(std::span(decisions))});
  banks.push_back({BankType::routing_bits, 0, trigger_source, std::as_bytes(std::span(routing))});
  banks.push_back(
      {BankType::selection_reports, selection_reports_version, trigger_source, std::as_bytes(std::span(selections))});
  std::vector<std::byte> provenance;
  if (menu.provenance) {
    provenance = encode_provenance(*menu.provenance, left_out);
    banks.push_back({provenance_bank, provenance_version, trigger_source, provenance});
  }

  RecordLabel label = label_of(raw);
  std::copy(routing.begin(), routing.end(), label.trigger_mask.begin());
  append_record_without_checksum(records, stored, banks, label);
}

uint32_t fixed_record_bytes(const CompiledMenu& menu) {
  return sizeof(MdfHeader) + stored_bank_bytes(4 * encode_decision_reports(menu, {}).size()) +
         stored_bank_bytes(4 * routing_words) + stored_bank_bytes(sizeof(Provenance));
}

std::string line_name_table(const CompiledMenu& menu) {
  // The names of lines hold nothing that JSON escapes.
  std::string entries;
  for (size_t line = 0; line < menu.line_names.size(); ++line) {
    entries += fmt::format("{}\n    \"{}\": \"{}Decision\"", line == 0 ? "" : ",", line + 1, menu.line_names[line]);
  }
  return fmt::format("{{\n  \"Hlt1SelectionID\": {{{}\n  }},\n  \"InfoID\": {{}},\n  \"version\": \"0\"\n}}\n",
                     entries);
}

}  // namespace blau
