#pragma once

#include "host/event/mdf_record.hpp"
#include "host/output/report_banks.hpp"

namespace blau {

/// The tables to keep for `fired_lines` and `report_of`. The sequence must end with SelectEvents and ReportCandidates.
std::vector<std::string> report_tables();

EventReport report_of(const Results& results, uint32_t event);

uint32_t routing_bits_of(const CompiledMenu& menu, const EventReport& report);

/// What the trigger adds to an event that fired a line: the reports, and the menu's provenance with the types that were
/// `left_out` of the event.
class TriggerBanks {
public:
  TriggerBanks(const CompiledMenu& menu, const EventReport& report, std::span<const BankType> left_out = {});

  /// They point into this.
  std::vector<RawBank> banks() const;
  RecordLabel label_for(const RawEvent& event) const;

private:
  std::vector<uint32_t> routing_, decisions_, selections_;
  std::vector<std::byte> provenance_;
};

/// Appends the MDF record of such an event: its banks, less those of an earlier trigger, and then this trigger's. Its
/// checksum is left for add_checksums.
void append_kept_record(std::vector<std::byte>& records, const RawEvent& raw, const CompiledMenu& menu,
                        const EventReport& report);

inline void append_kept_record(std::vector<std::byte>& records, const RawEvent& raw, const CompiledMenu& menu,
                               const Results& results, uint32_t event) {
  append_kept_record(records, raw, menu, report_of(results, event));
}

/// What every record has besides the event's own banks: its header, decision reports, routing bits and provenance.
uint32_t fixed_record_bytes(const CompiledMenu& menu);

/// The JSON text that gives the reports' decision IDs their names, to be written beside the records.
std::string line_name_table(const CompiledMenu& menu);

}  // namespace blau
