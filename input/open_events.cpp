#include "input/open_events.hpp"

#include <cmath>

#include "input/damage.hpp"
#include "input/input_names.hpp"
#include "input/mapped_file.hpp"

namespace blau {
namespace {

/// A file, and what EventReader::keep_to takes.
struct FilePart {
  std::filesystem::path path;
  double start = 0, end = INFINITY;
};

std::vector<std::filesystem::path> resolve_all(const std::vector<std::string>& names) {
  std::vector<std::filesystem::path> paths;
  for (const std::string& name : names) {
    for (std::filesystem::path& path : resolve_input(name)) paths.push_back(std::move(path));
  }
  return paths;
}

std::vector<FilePart> parts_in(Share share, const std::vector<std::filesystem::path>& paths) {
  std::vector<uint64_t> edges{0};
  for (const std::filesystem::path& path : paths) edges.push_back(edges.back() + shared_bytes(path));
  const uint64_t start = share.start(edges.back()), end = share.end(edges.back());
  std::vector<FilePart> parts;
  for (size_t file = 0; file < paths.size(); ++file) {
    const uint64_t first = edges[file], last = edges[file + 1];
    if (std::max(first, start) >= std::min(last, end)) continue;
    const auto place_of = [&](uint64_t byte) {
      return static_cast<double>(byte - first) / static_cast<double>(last - first);
    };
    parts.push_back({paths[file], start > first ? place_of(start) : 0, end < last ? place_of(end) : INFINITY});
  }
  return parts;
}

/// Has one file open at a time.
class FileChain : public FileEvents {
public:
  FileChain(std::vector<FilePart> parts, BankLists lists, Visit visit)
      : parts_(std::move(parts)),
        lists_(lists),
        visit_(visit),
        has_pipe_(std::ranges::any_of(parts_, [](const FilePart& part) { return is_fifo(part.path); })) {}

  std::optional<RawEvent> next() override {
    while (reader_ || opened_ < parts_.size()) {
      try {
        if (!reader_) open(parts_[opened_++]);
        if (std::optional<RawEvent> event = reader_->next()) return event;
        reader_.reset();
      } catch (const Error& error) {
        damage_.add(error.what());
      }
    }
    return std::nullopt;
  }

  /// Every file counts alike, whatever its length.
  std::optional<double> progress() const override {
    if (has_pipe_) return std::nullopt;
    if (parts_.empty()) return 1;
    return (static_cast<double>(opened_) - unread_of_part()) / static_cast<double>(parts_.size());
  }

  std::vector<std::string> damage() const override { return damage_.messages(); }
  size_t damaged_parts() const override { return damage_.count(); }

  void skip(uint64_t events) override {
    while (events > 0 && next()) --events;
    if (!has_any_read_failed()) damage_ = {};
  }

private:
  void open(const FilePart& part) {
    reader_ = open_reader(part.path, visit_);
    if (lists_ == BankLists::abridged) reader_->allow_abridging();
    try {
      reader_->keep_to(part.start, part.end);
    } catch (const Error&) {
      // The share that holds the damage tells of it.
      if (has_any_read_failed()) throw;
    }
  }

  double unread_of_part() const {
    if (!reader_) return 0;
    const FilePart& part = parts_[opened_ - 1];
    const double end = std::min(part.end, 1.0);
    return std::clamp((end - reader_->progress()) / (end - part.start), 0.0, 1.0);
  }

  std::vector<FilePart> parts_;
  BankLists lists_;
  Visit visit_;
  bool has_pipe_;
  size_t opened_ = 0;
  std::unique_ptr<EventReader> reader_;
  DamageLog damage_;
};

}  // namespace

uint64_t shared_bytes(const std::filesystem::path& path) {
  // To add up a folder's files would take long. An empty file counts too, so that some share opens it.
  constexpr uint64_t folder_bytes = 1'000'000'000;
  if (std::filesystem::is_directory(path)) return folder_bytes;
  return std::filesystem::is_fifo(path) ? 1 : std::max<uint64_t>(std::filesystem::file_size(path), 1);
}

std::unique_ptr<FileEvents> open_events(const std::vector<std::string>& names, BankLists lists, Share share) {
  return std::make_unique<FileChain>(parts_in(share, resolve_all(names)), lists, Visit::read);
}

std::unique_ptr<FileEvents> look_at_events(const std::vector<std::string>& names) {
  return std::make_unique<FileChain>(parts_in({}, resolve_all(names)), BankLists::whole, Visit::look);
}

}  // namespace blau
