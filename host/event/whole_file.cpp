#include "host/event/whole_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace blau {

namespace fs = std::filesystem;

bool is_stream(const fs::path& path) {
  const std::string& name = path.native();
  return fs::is_other(path) || name.starts_with("/dev/std") || name.starts_with("/dev/fd/") ||
         name.starts_with("/proc/self/fd/");
}

WholeFile::WholeFile(const fs::path& path)
    : final_path_(fs::is_regular_file(path) && !is_stream(path) && fs::is_symlink(path) ? fs::canonical(path) : path),
      path_(is_stream(path) ? path.string() : fmt::format("{}.{}.partial", final_path_.string(), getpid())),
      // The shell has already emptied what is behind /dev/stdout, unless it was told to add to it.
      file_(path_, is_stream(path) ? OutputFile::Start::at_end : OutputFile::Start::empty) {}

WholeFile::~WholeFile() {
  std::error_code already_gone;
  if (path_ != final_path_ && !is_kept_) fs::remove(path_, already_gone);
}

void WholeFile::write(Bytes bytes) {
  is_sound_ = false;
  file_.write(bytes);
  is_sound_ = true;
}

void WholeFile::close() {
  is_sound_ = false;
  file_.close();
  is_sound_ = true;
}

void WholeFile::finish() {
  close();
  is_sound_ = false;
  if (path_ != final_path_) fs::rename(path_, final_path_);
  path_ = final_path_;
  is_sound_ = true;
}

bool WholeFile::keep_unfinished() {
  is_kept_ = true;
  return path_ != final_path_;
}

void write_whole_file(const std::filesystem::path& path, std::string_view text) {
  if (path.empty()) return;
  WholeFile file(path);
  file.write(text);
  file.finish();
}

}  // namespace blau
