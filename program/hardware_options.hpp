#pragma once

// The options that say where and how to run, which `blau` and other programs on the engine share.

#include "program/command_line.hpp"

namespace blau {

/// `take` gets "auto", "cuda" or "cpu".
Option backend_option(const std::function<void(const std::string&)>& take);
Option threads_option(uint32_t& streams);
Option batch_size_option(uint32_t& events);

/// The index of a GPU.
int parse_device(const std::string& text);

}  // namespace blau
