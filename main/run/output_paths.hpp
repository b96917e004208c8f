#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "input/share.hpp"

namespace blau {

/// Such as kept.03-of-16.mdf for kept.mdf. The names sort by rank, and those of a job of another size do not mix in.
std::string path_of_rank(const std::string& output, Share rank);

/// Throws Error unless each output can be written, and is none of the other outputs, none of the inputs and no file
/// in an input folder. It touches nothing, so a run that fails to start destroys nothing. Empty paths are passed over.
void check_output_paths(const std::vector<std::filesystem::path>& outputs,
                        const std::vector<std::filesystem::path>& inputs);

/// Throws Error if a file of events is there. When an output's name is forgotten, the input's takes its place.
void refuse_to_replace_events(const std::filesystem::path& output);

/// For an input without events, which is the only sign of a command that failed at the start of a pipe. Throws Error if
/// anything is there.
void refuse_to_empty(const std::filesystem::path& output);

/// Throws Error if anything is there but events that Blau simulated, and can simulate again.
void refuse_to_replace_all_but_simulation(const std::filesystem::path& output);

/// Whether both name one file or pipe. Several outputs may go to a device such as /dev/null.
bool would_mix(const std::filesystem::path& output, const std::filesystem::path& other);

/// Where the names of the lines go: beside the kept events, or nowhere if those go to a pipe or a device.
std::string line_names_path(const std::string& output);

/// Whether this trigger wrote the file. LHCb's raw data have decision reports too, but no names of lines beside them.
bool is_earlier_output(const std::string& output);

}  // namespace blau
