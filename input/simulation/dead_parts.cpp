#include "input/simulation/dead_parts.hpp"

#include <charconv>

#include "host/conditions/ut_numbering.hpp"
#include "stream/error.hpp"

namespace blau::simulated {
namespace {

constexpr uint32_t quarters_per_layer = 4, mats_per_module = 4;
constexpr uint32_t mats_per_layer = SciFiGeometry::mat_count / SciFiGeometry::layer_count;
constexpr uint32_t mats_per_quarter = mats_per_layer / quarters_per_layer;

/// The last station is wider than the others.
uint32_t modules_in_quarter(const SciFiGeometry& scifi, uint32_t first_mat) {
  constexpr size_t dies_per_mat = SciFiGeometry::cells_per_mat / SciFiGeometry::cells_per_die;
  uint32_t modules = 0;
  for (uint32_t mat = first_mat; mat < first_mat + mats_per_quarter; mat += mats_per_module) {
    if (scifi.fibres[mat * dies_per_mat].height != 0) ++modules;
  }
  return modules;
}

}  // namespace

/// A kind of part, a colon, and numbers with dots between them.
class DeadParts::Name {
public:
  explicit Name(std::string_view text) : text_(text), kind_(text.substr(0, text.find(':'))), read_(kind_.size()) {}

  std::string_view kind() const { return kind_; }

  /// The next number, which says which of `count` things is meant.
  uint32_t take(std::string_view thing, uint32_t count) {
    const char separator = read_ == kind_.size() ? ':' : '.';
    const std::string_view digits = text_.substr(std::min(read_ + 1, text_.size()));
    uint32_t number = 0;
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), number);
    if (failure != std::errc{} || text_[read_] != separator || number >= count) {
      throw Error("'{}' is no part of the detector. After '{}{}' give its {}, from 0 to {}.", text_,
                  text_.substr(0, read_), separator, thing, static_cast<int>(count) - 1);
    }
    read_ = end - text_.begin();
    return number;
  }

  void expect_end() const {
    if (read_ == text_.size()) return;
    throw Error("'{}' is no part of the detector. End it after '{}'.", text_, text_.substr(0, read_));
  }

private:
  std::string_view text_, kind_;
  size_t read_;
};

DeadParts::DeadParts(const std::vector<std::string>& names, const SciFiGeometry& scifi) {
  for (const std::string& text : names) {
    const size_t begin = std::min(text.find_first_not_of(' '), text.size());
    Name name(std::string_view(text).substr(begin, text.find_last_not_of(' ') + 1 - begin));
    add(name, scifi);
    name.expect_end();
  }
}

void DeadParts::add(Name& name, const SciFiGeometry& scifi) {
  if (name.kind() == "velo-module") {
    velo_modules_.set(name.take("number", VeloGeometry::module_count));
  } else if (name.kind() == "ut-layer") {
    const uint32_t layer = name.take("number", UtGeometry::layer_count);
    for (uint32_t stave = 0; stave < 2 * ut_staves_per_side(layer); ++stave) add_ut_stave(layer, stave);
  } else if (name.kind() == "ut-stave") {
    const uint32_t layer = name.take("layer", UtGeometry::layer_count);
    add_ut_stave(layer, name.take("stave", 2 * ut_staves_per_side(layer)));
  } else if (name.kind() == "scifi-layer") {
    const uint32_t first = mats_per_layer * name.take("number", SciFiGeometry::layer_count);
    for (uint32_t mat = first; mat < first + mats_per_layer; ++mat) scifi_mats_.set(mat);
  } else if (name.kind() == "scifi-mat") {
    uint32_t mat = mats_per_layer * name.take("layer", SciFiGeometry::layer_count);
    mat += mats_per_quarter * name.take("quarter", quarters_per_layer);
    mat += mats_per_module * name.take("module", modules_in_quarter(scifi, mat));
    scifi_mats_.set(mat + name.take("mat", mats_per_module));
  } else if (name.kind() == "muon-station") {
    muon_stations_.set(name.take("number", MuonGeometry::station_count));
  } else {
    throw Error(
        "'{}' is no kind of part that can be dead. {}", name.kind(),
        suggest(name.kind(), {"velo-module", "ut-layer", "ut-stave", "scifi-layer", "scifi-mat", "muon-station"}));
  }
}

/// `stave` counts from -x to +x.
void DeadParts::add_ut_stave(uint32_t layer, uint32_t stave) {
  constexpr uint32_t places_on_stave = 32;
  const uint32_t per_side = ut_staves_per_side(layer), side = stave / per_side;
  const uint32_t from_beam = side == 1 ? stave - per_side : per_side - 1 - stave;
  for (uint32_t place = 0; place < places_on_stave; ++place) {
    const UtMounting mounting{place % 2, place / 4, place / 2 % 2, from_beam, layer, side};
    if (const std::optional<uint32_t> sector = ut_sector_at(mounting)) ut_sectors_.set(*sector);
  }
}

}  // namespace blau::simulated
