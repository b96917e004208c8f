#include "input/folder_reader.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "host/event/event_builder.hpp"
#include "host/event/mdf_record.hpp"
#include "host/event/odin_bank.hpp"
#include "host/event/truth_banks.hpp"
#include "input/input_file.hpp"

namespace blau {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_file_bytes = size_t{64} << 20;

struct Part {
  const char* name;
  BankType type;
  /// The files do not store it. These are the versions of the data sets that Allen kept in this form.
  uint8_t version;
};

constexpr std::array<Part, 7> detectors = {{{"ODIN", BankType::odin, 6},
                                            {"VP", BankType::velo_pixels, 2},
                                            {"UT", BankType::ut, 3},
                                            {"FTCluster", BankType::scifi, 5},
                                            {"Muon", BankType::muon, 2},
                                            {"EcalPacked", BankType{21}, 2},
                                            {"HcalPacked", BankType{22}, 2}}};
constexpr std::array<Part, 2> truths = {{{"tracks", BankType::true_particles, 0}, {"PVs", BankType::true_vertices, 1}}};

struct EventName {
  uint32_t run = 0;
  uint64_t event = 0;
  std::string file;

  auto operator<=>(const EventName&) const = default;
};

template <class Number>
bool parse(std::string_view text, Number& number) {
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ec == std::errc() && result.ptr == text.data() + text.size();
}

/// From RUN_EVENT.bin or EVENT.bin.
std::optional<EventName> parse_name(const fs::path& file) {
  EventName name{.file = file.filename()};
  const std::string stem = file.stem();
  const size_t separator = stem.find('_');
  const bool has_numbers = separator == std::string::npos ? parse(stem, name.event)
                                                          : parse(stem.substr(0, separator), name.run) &&
                                                                parse(stem.substr(separator + 1), name.event);
  return has_numbers && file.extension() == ".bin" ? std::optional(name) : std::nullopt;
}

/// A count, a table of offsets, then a source ID and a payload for each bank.
void add_banks(EventBuilder& event, const Part& part, Bytes file) {
  const size_t banks = load<uint32_t>(file, 0);
  const Bytes offsets = slice(file, 4, 4 * (banks + 1));
  const Bytes entries = file.subspan(4 + offsets.size());
  for (size_t bank = 0; bank < banks; ++bank) {
    const size_t begin = load<uint32_t>(offsets, 4 * bank), end = load<uint32_t>(offsets, 4 * bank + 4);
    if (end < begin + 4 || end - begin - 4 > max_bank_payload) throw Error("its bank {} has an impossible size", bank);
    const Bytes entry = slice(entries, begin, end - begin);
    event.add(part.type, part.version, load<uint16_t>(entry, 0), entry.subspan(4));
  }
}

class FolderReader : public EventReader {
public:
  explicit FolderReader(const fs::path& folder) {
    const fs::path banks = fs::is_directory(folder / "banks") ? folder / "banks" : folder;
    std::set<EventName> names;
    for (const Part& part : detectors) {
      if (!fs::is_directory(banks / part.name)) continue;
      folders_.emplace_back(banks / part.name, part);
      for (const fs::directory_entry& entry : fs::directory_iterator(banks / part.name)) {
        if (std::optional<EventName> name = parse_name(entry.path())) names.insert(*name);
      }
    }
    if (folders_.empty()) {
      throw Error(
          "{} is a folder, but has no banks/VP, banks/UT, banks/FTCluster or the like. Name the MDF or MEP "
          "files themselves, or a folder of Allen's binary banks.",
          folder.string());
    }
    names_.assign(names.begin(), names.end());
    const fs::path truth = fs::canonical(banks).parent_path() / "MC_info";
    for (const Part& part : truths) {
      if (fs::is_directory(truth / part.name)) folders_.emplace_back(truth / part.name, part);
    }
  }

  std::optional<RawEvent> next() override {
    if (next_ == names_.size() || progress() >= end_) return std::nullopt;
    const EventName& name = names_[next_++];
    EventBuilder event;
    bool has_odin = false;
    for (const auto& [folder, part] : folders_) {
      has_odin |= add_file(event, part, folder / name.file) && part.type == BankType::odin;
    }
    if (!has_odin) {
      event.add(BankType::odin, 6, 0,
                encode_odin(6, {.event = name.event, .run = name.run, .crossing_type = both_beams}));
    }
    return event.finish();
  }

  void keep_to(double start, double end) override {
    end_ = end;
    while (progress() < start) ++next_;
  }

  double progress() const override {
    return names_.empty() ? 1 : static_cast<double>(next_) / static_cast<double>(names_.size());
  }

  std::string format() const override { return "binary folders, whose bank versions are assumed"; }

private:
  /// Says whether the file gave banks.
  static bool add_file(EventBuilder& event, const Part& part, const fs::path& path) {
    try {
      if (!fs::is_regular_file(path)) throw Error("the file is missing");
      const size_t size = fs::file_size(path);
      if (size > max_file_bytes) throw Error("it has {} bytes, and the limit is {}", size, max_file_bytes);
      const SharedBytes file = InputFile(path).read(size);
      if (part.type == BankType::true_particles || part.type == BankType::true_vertices) {
        add_in_pieces(event, part.type, part.version, file.bytes);
        return true;
      }
      // The ODIN files that were added to the oldest data sets have no table, and say no more than their names.
      if (part.type == BankType::odin && load<uint32_t>(file.bytes, 0) != 1) return false;
      add_banks(event, part, file.bytes);
      return true;
    } catch (const std::runtime_error& cause) {
      throw Error("{}: the event is skipped, because {}. Copy the folder again from its source to recover it.",
                  path.string(), cause.what());
    }
  }

  std::vector<std::pair<fs::path, Part>> folders_;
  std::vector<EventName> names_;
  size_t next_ = 0;
  double end_ = INFINITY;
};

}  // namespace

std::unique_ptr<EventReader> read_folder(const fs::path& folder) { return std::make_unique<FolderReader>(folder); }

}  // namespace blau
