#pragma once

#include "input/event_reader.hpp"
#include "input/input_file.hpp"

namespace blau {

inline constexpr size_t max_record_bytes = size_t{1} << 30;

/// Whether these bytes start with three equal sizes, the only signature that an MDF record has.
bool starts_a_record(Bytes start);
/// Whether one surely starts anywhere among them.
bool holds_a_record(Bytes bytes);

/// Reads records of banks, plain or compressed, and records that hold a prototype MEP. A time-alignment (TAE) record
/// gives one event for each of its crossings.
std::unique_ptr<EventReader> read_mdf(InputFile file);

}  // namespace blau
