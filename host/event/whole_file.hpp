#pragma once

#include "host/event/output_file.hpp"

namespace blau {

/// A pipe, a device, or a name for a file that is already open, such as /dev/stdout.
bool is_stream(const std::filesystem::path& path);

/// A file that gets its name only when it is whole, so that an older one survives a failure. A stream is written as it
/// is. What is neither finished nor kept is removed.
class WholeFile {
public:
  explicit WholeFile(const std::filesystem::path& path);
  WholeFile(const WholeFile&) = delete;
  WholeFile& operator=(const WholeFile&) = delete;
  ~WholeFile();

  /// Where the bytes are now.
  const std::filesystem::path& path() const { return path_; }
  /// False once a write has failed.
  bool is_sound() const { return is_sound_; }

  void write(Bytes bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void close();

  /// Closes the file and gives it its name.
  void finish();
  /// Leaves what has been written where it is. False if it has its name already.
  bool keep_unfinished();

private:
  std::filesystem::path final_path_, path_;
  OutputFile file_;
  bool is_sound_ = true, is_kept_ = false;
};

/// Does nothing for an empty path.
void write_whole_file(const std::filesystem::path& path, std::string_view text);

}  // namespace blau
