#pragma once

// What an alignment found, for people and for programs. docs/alignment.md describes both.

#include "main/align/alignment.hpp"

namespace blau {

std::string alignment_text(const Alignment& alignment);
std::string alignment_json(const Alignment& alignment);

}  // namespace blau
