#include "input/open_events.hpp"

#include "input/damage.hpp"
#include "input/input_names.hpp"

namespace blau {
namespace {

/// Has one file open at a time.
class FileChain : public FileEvents {
public:
  FileChain(std::vector<std::filesystem::path> paths, BankLists lists) : paths_(std::move(paths)), lists_(lists) {}

  std::optional<RawEvent> next() override {
    while (reader_ || opened_ < paths_.size()) {
      try {
        if (!reader_) {
          reader_ = open_reader(paths_[opened_++]);
          if (lists_ == BankLists::abridged) reader_->allow_abridging();
        }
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
    if (paths_.empty()) return 1;
    const double unread = reader_ ? 1 - reader_->progress() : 0;
    return (static_cast<double>(opened_) - unread) / static_cast<double>(paths_.size());
  }

  std::vector<std::string> damage() const override { return damage_.messages(); }
  size_t damaged_parts() const override { return damage_.count(); }

private:
  std::vector<std::filesystem::path> paths_;
  BankLists lists_;
  size_t opened_ = 0;
  std::unique_ptr<EventReader> reader_;
  DamageLog damage_;
};

}  // namespace

std::unique_ptr<FileEvents> open_events(const std::vector<std::string>& names, BankLists lists) {
  std::vector<std::filesystem::path> paths;
  for (const std::string& name : names) {
    for (std::filesystem::path& path : resolve_input(name)) paths.push_back(std::move(path));
  }
  return std::make_unique<FileChain>(std::move(paths), lists);
}

}  // namespace blau
