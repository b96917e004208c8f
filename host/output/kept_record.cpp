#include "host/output/kept_record.hpp"

#include <algorithm>

#include "host/event/bank_index.hpp"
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

TriggerBanks::TriggerBanks(const CompiledMenu& menu, const EventReport& report, std::span<const BankType> left_out)
    : routing_(routing_words),
      decisions_(encode_decision_reports(menu, report)),
      selections_(encode_selection_reports(report)) {
  routing_[0] = routing_bits_of(menu, report);
  if (menu.provenance) provenance_ = encode_provenance(*menu.provenance, left_out);
}

std::vector<RawBank> TriggerBanks::banks() const {
  std::vector<RawBank> banks{
      {BankType::decision_reports, decision_reports_version, trigger_source, std::as_bytes(std::span(decisions_))},
      {BankType::routing_bits, 0, trigger_source, std::as_bytes(std::span(routing_))},
      {BankType::selection_reports, selection_reports_version, trigger_source, std::as_bytes(std::span(selections_))}};
  if (!provenance_.empty()) banks.push_back({provenance_bank, provenance_version, trigger_source, provenance_});
  return banks;
}

RecordLabel TriggerBanks::label_for(const RawEvent& event) const {
  RecordLabel label = label_of(event);
  std::ranges::copy(routing_, label.trigger_mask.begin());
  return label;
}

void append_kept_record(std::vector<std::byte>& records, const RawEvent& raw, const CompiledMenu& menu,
                        const EventReport& report) {
  const TriggerBanks added(menu, report);
  const Bytes stored = can_be_copied_whole(raw) ? raw.abridged_from : Bytes();
  std::vector<RawBank> banks = stored.empty() ? unabridged(raw).banks : std::vector<RawBank>();
  std::erase_if(banks, [](const RawBank& bank) { return is_from_trigger(bank.type); });
  std::ranges::copy(added.banks(), std::back_inserter(banks));
  append_record_without_checksum(records, stored, banks, added.label_for(raw));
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
