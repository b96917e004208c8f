#pragma once

#include "input/event_reader.hpp"
#include "input/input_file.hpp"

namespace blau {

/// Whether a file with this start holds multi-event packets in the layout of Run 3.
bool starts_a_packet(Bytes start);
/// Whether one surely starts anywhere among these bytes.
bool holds_a_packet(Bytes bytes);

/// Reads such packets, one at a time.
std::unique_ptr<EventReader> read_mep(InputFile file);

}  // namespace blau
