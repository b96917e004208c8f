#pragma once

#include <zlib.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "stream/error.hpp"

namespace blau::simulated {

/// Cuts a file of HepMC3's text, plain or gzipped, into events, and checks each line. The HepMC3 library would take a
/// garbled number for zero, and a file that was cut short for a whole one.
class HepMcText {
public:
  /// Throws Error if the file cannot be opened.
  explicit HepMcText(std::filesystem::path path);

  /// The lines of the next event that the simulation needs, or nothing after the last. Throws Error for damage.
  std::optional<std::string> next_event();

  /// About the event that was given last.
  Error event_error(std::string_view cause, std::string_view remedy = copy_again) const;

private:
  static constexpr std::string_view copy_again = "Copy the file again from its source, or generate it again.";

  bool read_line();
  bool find_event();
  void check_particle();
  void check_vertex() const;
  void check_position(size_t first) const;
  int64_t whole_number(std::string_view word, int64_t lowest, int64_t highest) const;
  void check_real_number(std::string_view word) const;
  Error line_error(std::string_view cause, std::string_view remedy = copy_again) const;

  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::vector<char> buffer_;
  /// Those of the last line that was read, which point into the buffer.
  std::vector<std::string_view> words_;
  uint64_t line_number_ = 0, event_line_ = 0;
  bool in_listing_ = false, has_begun_ = false;
  /// What the event's first line promises, and the particles so far.
  int64_t vertices_ = 0, particles_ = 0, particles_read_ = 0;
};

}  // namespace blau::simulated
