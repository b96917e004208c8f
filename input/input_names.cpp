#include "input/input_names.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "input/folder_reader.hpp"
#include "input/mdf_reader.hpp"
#include "input/mep_reader.hpp"

namespace blau {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_list_bytes = size_t{1} << 20;
/// Enough to tell the formats apart.
constexpr size_t start_bytes = 512;
/// A file whose start is damaged must show its format within so many.
constexpr size_t searched_bytes = size_t{4} << 20;

std::string_view without_prefix(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r");
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(" \t\r") - first + 1);
}

bool is_text(Bytes start) {
  const std::string_view text = as_text(start);
  return !text.empty() && std::none_of(text.begin(), text.end(), [](char letter) {
    return letter >= 0 && letter < ' ' && letter != '\n' && letter != '\r' && letter != '\t';
  });
}

/// Nothing for a start that is of no known kind.
std::optional<std::string_view> describe_foreign(Bytes start) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> signatures = {{
      {"\x1F\x8B", "is compressed with gzip. Expand it with gunzip first."},
      {"\xFD\x37zXZ", "is compressed whole with xz. Expand it with unxz first."},
      {"BZh", "is compressed with bzip2. Expand it with bunzip2 first."},
      {"PK\x03\x04", "is a zip archive. Unpack it first."},
      {"root", "is a ROOT file. Convert it to MDF with LHCb's software first."},
      {"\xFF\xFE", "is text in UTF-16. Save a list of files as UTF-8."},
      {"\xFE\xFF", "is text in UTF-16. Save a list of files as UTF-8."},
  }};
  if (is_text(start)) return "is text, not events. A list of files cannot name another list.";
  for (const auto& [signature, description] : signatures) {
    if (as_text(start).starts_with(signature)) return description;
  }
  return std::nullopt;
}

void require_existence(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status) || fs::is_regular_file(status) || fs::is_fifo(status)) return;
  if (fs::exists(status)) {
    throw Error("{} is a terminal, a device or a socket. Name a file, or pipe events in.", path.string());
  }
  if (path.string().find("://") != std::string::npos) {
    throw Error("{} is not a local file. Copy it to this machine first.", path.string());
  }
  throw Error("Cannot open {}: {}. Check its name and permissions.", path.string(), error.message());
}

Bytes peek_start(InputFile& file, size_t size = start_bytes) {
  try {
    return file.peek(size);
  } catch (const Error& cause) {
    throw Error("Cannot read {}: {}. Copy it again from its source.", file.path().string(), cause.what());
  }
}

/// A relative name counts from the working folder, as in Allen, or else from the list's own folder.
std::vector<fs::path> read_list(InputFile& list) {
  const std::string list_name = list.path();
  const std::string_view text = as_text(peek_start(list, max_list_bytes + 1));
  if (list.path().extension() == ".json" || list.path().extension() == ".py") {
    throw Error("{} is not a file of events. If it is a menu, put --sequence before it.", list_name);
  }
  if (text.size() > max_list_bytes) {
    throw Error(
        "{} is text, not events, and a list of files may have at most {} bytes. Name an MDF or MEP file, or "
        "split the list.",
        list_name, max_list_bytes);
  }

  std::vector<fs::path> paths;
  std::istringstream lines{std::string(without_prefix(text, "\xEF\xBB\xBF"))};
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  size_t number = 0;
  for (std::string line; std::getline(lines, line, line_end);) {
    ++number;
    const std::string_view name = without_prefix(trim(line), "mdf:");
    if (name.empty() || name.starts_with('#')) continue;
    const fs::path beside = list.path().parent_path() / name;
    std::error_code ignored;
    paths.push_back(!fs::exists(name, ignored) && fs::exists(beside, ignored) ? beside : fs::path(name));
    try {
      open_reader(paths.back(), Visit::look);
    } catch (const Error& cause) {
      throw Error("{} is text, not events, so it was read as a list of files. Line {}: {:.400}", list_name, number,
                  cause.what());
    }
  }
  if (paths.empty()) throw Error("{} is text that lists no file. Write one file name on each line.", list_name);
  return paths;
}

}  // namespace

std::unique_ptr<EventReader> open_reader(const fs::path& path, Visit visit) {
  require_existence(path);
  try {
    if (fs::is_directory(path)) return read_folder(path);
  } catch (const fs::filesystem_error& error) {
    throw Error("Cannot read {}: {}. Check its permissions.", error.path1().string(), error.code().message());
  }
  InputFile file(path, visit);
  const Bytes start = peek_start(file);
  if (start.empty() || (starts_a_record(start) && !is_text(start))) return read_mdf(std::move(file));
  if (starts_a_packet(start)) return read_mep(std::move(file));
  if (const auto description = describe_foreign(start)) throw Error("{} {}", path.string(), *description);
  const Bytes searched = peek_start(file, searched_bytes);
  if (holds_a_record(searched)) return read_mdf(std::move(file));
  if (holds_a_packet(searched)) return read_mep(std::move(file));
  throw Error(
      "{} is not an MDF or MEP file: no record or packet starts in its first {} MiB. Check the name, or copy it again.",
      path.string(), searched_bytes >> 20);
}

std::vector<fs::path> resolve_input(const std::string& name) {
  const fs::path path = name == "-" ? "/dev/stdin" : without_prefix(name, "mdf:");
  require_existence(path);
  if (!fs::is_directory(path)) {
    InputFile file(path, Visit::look);
    if (is_text(peek_start(file))) return read_list(file);
  }
  open_reader(path, Visit::look);
  return {path};
}

}  // namespace blau
