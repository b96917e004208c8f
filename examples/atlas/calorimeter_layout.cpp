#include "calorimeter_layout.hpp"

#include <algorithm>
#include <map>

#include "algorithms/tracker.hpp"
#include "stream/error.hpp"

namespace blau::inline atlas {
namespace {

struct BarrelSampling {
  uint32_t eta_cells, phi_cells;
  float noise;
};

constexpr float barrel_eta = 1.4F;
/// The presampler, three electromagnetic layers and three of tiles.
constexpr std::array<BarrelSampling, 7> barrel{{{112, 64, 70 * MeV},
                                                {896, 64, 20 * MeV},
                                                {112, 256, 45 * MeV},
                                                {56, 256, 30 * MeV},
                                                {28, 64, 22 * MeV},
                                                {28, 64, 22 * MeV},
                                                {14, 64, 22 * MeV}}};

constexpr float rounding = 0.1F;

bool are_neighbours(const CellShape& one, const CellShape& other) {
  const float margin = one.layer == other.layer ? rounding : -rounding;
  const auto meet = [margin](float distance, float size, float other_size) {
    return abs(distance) < (size + other_size) / 2 + margin * min(size, other_size);
  };
  return meet(one.eta - other.eta, one.eta_size, other.eta_size) &&
         meet(wrapped(one.phi - other.phi), one.phi_size, other.phi_size);
}

/// A layer's cells in sectors of phi, each in the order of eta.
class LayerIndex {
public:
  void add(const CellShape& shape, uint32_t cell) {
    sectors_[sector_at(shape.phi) % sectors].emplace_back(shape.eta, cell);
    eta_size_ = max(eta_size_, shape.eta_size);
    phi_size_ = max(phi_size_, shape.phi_size);
  }

  void sort() {
    for (auto& sector : sectors_) std::sort(sector.begin(), sector.end());
  }

  void for_each_near(const CellShape& shape, const auto& visit) const {
    const float eta_reach = (shape.eta_size + eta_size_) * (0.5F + rounding);
    const float phi_reach = (shape.phi_size + phi_size_) * (0.5F + rounding);
    const uint32_t first = sector_at(shape.phi - phi_reach);
    const uint32_t last = min(sector_at(shape.phi + phi_reach), first + sectors - 1);
    for (uint32_t sector = first; sector <= last; ++sector) {
      const auto& entries = sectors_[sector % sectors];
      auto entry = std::lower_bound(entries.begin(), entries.end(), std::pair(shape.eta - eta_reach, 0U));
      for (; entry != entries.end() && entry->first <= shape.eta + eta_reach; ++entry) visit(entry->second);
    }
  }

private:
  static constexpr uint32_t sectors = 64;

  /// Counted from two turns back, to be positive.
  static uint32_t sector_at(float phi) { return to_int((phi / (2 * pi) + 2) * sectors); }

  std::array<std::vector<std::pair<float, uint32_t>>, sectors> sectors_;
  float eta_size_ = 0, phi_size_ = 0;
};

}  // namespace

std::shared_ptr<CalorimeterCells> make_calorimeter(const std::vector<CellShape>& cells) {
  if (cells.size() > CalorimeterCells::max_cells) {
    throw Error(
        "there are {} different cells, and a calorimeter can have {}. Give each cell the same centre in every event.",
        cells.size(), CalorimeterCells::max_cells);
  }
  std::map<uint32_t, LayerIndex> layers;
  for (uint32_t cell = 0; cell < cells.size(); ++cell) layers[cells[cell].layer].add(cells[cell], cell);
  for (auto& [number, layer] : layers) layer.sort();

  auto calorimeter = std::make_shared<CalorimeterCells>();
  calorimeter->cells = cells.size();
  uint32_t links = 0;
  for (uint32_t cell = 0; cell < cells.size(); ++cell) {
    const CellShape& shape = cells[cell];
    calorimeter->eta[cell] = shape.eta;
    calorimeter->phi[cell] = shape.phi;
    calorimeter->noise[cell] = shape.noise;
    const auto link = [&](uint32_t other) {
      if (other == cell || !are_neighbours(shape, cells[other])) return;
      if (links == CalorimeterCells::max_links) {
        throw Error("the cells have more than {} neighbours in all. Check their sizes.", CalorimeterCells::max_links);
      }
      calorimeter->links[links++] = other;
    };
    const auto own = layers.find(shape.layer);
    own->second.for_each_near(shape, link);
    if (own != layers.begin()) std::prev(own)->second.for_each_near(shape, link);
    if (std::next(own) != layers.end()) std::next(own)->second.for_each_near(shape, link);
    std::sort(calorimeter->links.data() + calorimeter->first_link[cell], calorimeter->links.data() + links);
    calorimeter->first_link[cell + 1] = links;
  }
  return calorimeter;
}

std::vector<CellShape> barrel_cells() {
  std::vector<CellShape> cells;
  for (uint32_t layer = 0; layer < barrel.size(); ++layer) {
    const auto [eta_cells, phi_cells, noise] = barrel[layer];
    const float eta_size = 2 * barrel_eta / eta_cells, phi_size = 2 * pi / phi_cells;
    for (uint32_t cell = 0; cell < eta_cells * phi_cells; ++cell) {
      const uint32_t along = cell % eta_cells, around = cell / eta_cells;
      cells.push_back(
          {layer, (along + 0.5F) * eta_size - barrel_eta, (around + 0.5F) * phi_size - pi, eta_size, phi_size, noise});
    }
  }
  return cells;
}

std::optional<uint32_t> barrel_cell_at(uint32_t layer, double eta, double phi) {
  if (!(std::abs(eta) < barrel_eta)) return {};
  uint32_t first = 0;
  for (uint32_t before = 0; before < layer; ++before) first += barrel[before].eta_cells * barrel[before].phi_cells;
  const auto [eta_cells, phi_cells, noise] = barrel.at(layer);
  const double turns = phi / (2 * pi) + 0.5;
  const uint32_t around = to_bin((turns - std::floor(turns)) * phi_cells, phi_cells);
  return first + around * eta_cells + to_bin((eta / barrel_eta + 1) / 2 * eta_cells, eta_cells);
}

}  // namespace blau::inline atlas
