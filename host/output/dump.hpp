#pragma once

#include <string>
#include <vector>

#include "stream/results.hpp"

namespace blau {

/// The tables to keep for `append_dump`.
std::vector<std::string> dumped_tables();

/// Appends an event's line of JSON. Each number is in the shortest form that reads back to the same bits.
void append_dump(std::string& text, const Results& results, uint32_t event, const std::vector<std::string>& line_names);

}  // namespace blau
