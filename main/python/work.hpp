#pragma once

// The jobs that Python can start. Each takes its settings as JSON, which keeps Python's types out of all but the
// module.

#include "configuration/configuration.hpp"
#include "main/python/job.hpp"

namespace blau {

/// Gives the texts "summary" and "physics", and "is_whole" unless part of the input was lost.
Job::Work trigger_work(const std::string& settings);

Job::Work simulation_work(const std::string& settings);

Job::Work output_reading_work(const std::string& settings);

/// What reading the output of a configuration needs to know of it: its "lines" and "physics_lines", and its "keys".
std::string reported_menu_json(const Configuration& whole, uint64_t hash);

}  // namespace blau
