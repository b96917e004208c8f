#include "main/node/run_setups.hpp"

#include <charconv>

#include "configuration/configuration_json.hpp"
#include "main/command/python.hpp"

namespace blau {
namespace {

namespace fs = std::filesystem;

using Setup = std::shared_ptr<const RunSetup>;

constexpr const char *menu_name = "menu.json", *geometry_name = "geometry";

/// The folders of the runs up to this one, the latest first.
std::map<uint32_t, fs::path, std::greater<>> changes_up_to(const fs::path& runs, uint32_t run) {
  std::map<uint32_t, fs::path, std::greater<>> changes;
  std::error_code no_folder;
  for (const fs::path& folder : fs::directory_iterator(runs, no_folder)) {
    const std::string text = folder.filename();
    uint32_t first = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), first);
    if (parsed.ec == std::errc() && *parsed.ptr == 0 && first <= run) changes[first] = folder;
  }
  return changes;
}

void check_folder(const fs::path& runs) {
  if (runs.empty() || fs::is_directory(runs)) return;
  throw Error("--runs: there is no folder {}. Make it, even if it stays empty.", runs.string());
}

Configuration load(const std::string& sequence, std::span<const std::string> assignments) {
  Configuration configuration = load_sequence_or_script(sequence);
  for (const std::string& assignment : assignments) configuration.sequence.set(assignment);
  return configuration;
}

class Chooser {
public:
  Chooser(const RunSetups& places, uint32_t run, const RunSetup& first, const PacketTrigger& trigger)
      : places_(places), changes_(changes_up_to(places.runs, run)), first_(first), trigger_(trigger) {}

  ChosenSetup choose(const Packet& packet) {
    succeeds([&] { check_latest_change(); });
    Setup setup = with_geometry_for(packet, with_latest_menu());
    return {std::move(setup), std::move(refusals_)};
  }

private:
  bool succeeds(const std::function<void()>& attempt) {
    try {
      attempt();
      return true;
    } catch (const std::exception& error) {
      refusals_.emplace_back(error.what());
      return false;
    }
  }

  /// The latest first.
  std::vector<fs::path> all_named(const char* name) const {
    std::vector<fs::path> paths;
    std::error_code unreadable;
    for (const auto& [run, folder] : changes_) {
      if (fs::exists(folder / name, unreadable) || unreadable) paths.push_back(folder / name);
    }
    return paths;
  }

  void check_latest_change() const {
    check_folder(places_.runs);
    if (changes_.empty()) return;
    const fs::path& folder = changes_.begin()->second;
    if (fs::exists(folder / menu_name) || fs::exists(folder / geometry_name)) return;
    throw Error("{} has neither {} nor {}/. Give them those names.", folder.string(), menu_name, geometry_name);
  }

  Setup with_menu(Configuration configuration) const {
    const Setup& current = trigger_.setup();
    if (current->trigger.hash == configuration_hash(configuration)) return current;
    const Setup changed = std::make_shared<const RunSetup>(std::move(configuration), *current, places_.monitors);
    trigger_.check_change(*changed);
    return changed;
  }

  Setup with_latest_menu() {
    Setup setup;
    for (const fs::path& menu : all_named(menu_name)) {
      if (succeeds([&] { setup = with_menu(load(menu, places_.assignments)); })) return setup;
    }
    return with_menu(first_.given);
  }

  Setup with_geometry(const fs::path& folder, const Setup& setup) const {
    if (!setup->is_nominal && setup->files == read_geometry_files(folder)) return setup;
    return std::make_shared<const RunSetup>(setup->given, folder, places_.monitors);
  }

  Setup with_first_geometry(const Setup& setup) const {
    if (setup->geometry == first_.geometry) return setup;
    return std::make_shared<const RunSetup>(setup->given, first_, places_.monitors);
  }

  Setup with_geometry_for(const Packet& packet, const Setup& of_menu) {
    Setup setup, latest_sound;
    std::vector<std::string> misfits;
    const auto suits = [&](const std::string& name) {
      if (!latest_sound) latest_sound = setup;
      const std::optional<std::string> misfit = trigger_.misfit(packet, *setup);
      if (misfit) misfits.push_back(fmt::format("{} does not suit the run's first packet: {}", name, *misfit));
      if (!misfit) std::ranges::move(misfits, std::back_inserter(refusals_));
      return !misfit;
    };
    for (const fs::path& folder : all_named(geometry_name)) {
      if (succeeds([&] { setup = with_geometry(folder, of_menu); }) && suits(folder)) return setup;
    }
    setup = with_first_geometry(of_menu);
    // If no geometry suits the packet, it is the packet that is wrong.
    return suits(places_.geometry) ? setup : latest_sound;
  }

  const RunSetups& places_;
  std::map<uint32_t, fs::path, std::greater<>> changes_;
  const RunSetup& first_;
  const PacketTrigger& trigger_;
  std::vector<std::string> refusals_;
};

}  // namespace

Setup RunSetups::first() const {
  check_folder(runs);
  return std::make_shared<const RunSetup>(load(sequence, assignments), geometry, monitors);
}

ChosenSetup RunSetups::of(uint32_t run, const Packet& packet, const RunSetup& first,
                          const PacketTrigger& trigger) const {
  return Chooser(*this, run, first, trigger).choose(packet);
}

}  // namespace blau
