// blau-topo-clusters.

#include <algorithm>

#include "commands/commands.hpp"
#include "commands/driver.hpp"
#include "commands/plain_topo.hpp"
#include "commands/showers.hpp"
#include "packing.hpp"

namespace blau::inline atlas {
namespace {

/// From the median of |E| in each layer, which the few cells with a signal hardly move.
std::vector<double> estimate_noise(const CsvTable& table, const std::vector<int64_t>& layers,
                                   const std::vector<double>& energies) {
  constexpr double gaussian_median = 0.6744897502;
  constexpr size_t fewest_values = 10;
  std::array<std::vector<double>, CellShape::max_layers> sizes;
  for (size_t row = 0; row < layers.size(); ++row) sizes[layers[row]].push_back(std::abs(energies[row]));
  for (std::vector<double>& values : sizes)
    std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
  std::vector<double> noise;
  for (size_t row = 0; row < layers.size(); ++row) {
    const std::vector<double>& values = sizes[layers[row]];
    noise.push_back(values[values.size() / 2] / gaussian_median);
    if (values.size() < fewest_values || noise.back() == 0) {
      table.refuse(row, "its layer has too few energies to show its noise. Add a column 'noise', in MeV.");
    }
  }
  return noise;
}

std::vector<CellShape> read_shapes(const CsvTable& table, const std::vector<double>& energies) {
  const auto layers = table.whole_numbers("layer", 0, CellShape::max_layers - 1);
  const auto eta = table.numbers("eta", -CalorimeterCells::max_eta, CalorimeterCells::max_eta);
  const auto phi = table.numbers("phi", -6.3, 6.3);
  const auto eta_size = table.numbers("deta", 1e-4, 1), phi_size = table.numbers("dphi", 1e-4, 1);
  const auto noise =
      table.has_optional("noise") ? table.numbers("noise", 1e-3, 1e6) : estimate_noise(table, layers, energies);
  std::vector<CellShape> shapes;
  for (size_t row = 0; row < table.rows(); ++row) {
    shapes.push_back({static_cast<uint32_t>(layers[row]), static_cast<float>(eta[row]), wrapped(phi[row]),
                      static_cast<float>(eta_size[row]), static_cast<float>(phi_size[row]),
                      static_cast<float>(noise[row])});
  }
  return shapes;
}

/// The calorimeter is made of all the cells that any event has.
Workload read_cells(const CsvTable& table) {
  // A missing column is named before any bad cell, which it would be no use to mend.
  for (const char* column : {"layer", "eta", "phi", "deta", "dphi"}) table.texts(column);
  const auto energies = table.numbers("energy", -CalorimeterCells::max_energy, CalorimeterCells::max_energy);
  const std::vector<CellShape> shapes = read_shapes(table, energies);
  const auto centre = [](const CellShape& shape) { return std::tuple(shape.layer, shape.phi, shape.eta); };
  const auto is_before = [&](const CellShape& one, const CellShape& other) { return centre(one) < centre(other); };
  const auto is_same = [&](const CellShape& one, const CellShape& other) { return centre(one) == centre(other); };
  std::vector<CellShape> cells = shapes;
  std::sort(cells.begin(), cells.end(), is_before);
  cells.erase(std::unique(cells.begin(), cells.end(), is_same), cells.end());

  Workload workload{topo_clusters_job(make_calorimeter(cells))};
  for (const auto& [number, rows] : rows_by_event(table, cells.size())) {
    std::vector<float> event(cells.size());
    std::vector<bool> is_given(cells.size());
    for (const size_t row : rows) {
      const CellShape& shape = shapes[row];
      const size_t cell = std::lower_bound(cells.begin(), cells.end(), shape, is_before) - cells.begin();
      if (is_given[cell]) table.refuse(row, "its event has this cell twice. Keep one of the rows.");
      if (shape.eta_size != cells[cell].eta_size || shape.phi_size != cells[cell].phi_size ||
          shape.noise != cells[cell].noise) {
        table.refuse(row, "another row gives this cell another size or noise. Make them agree.");
      }
      is_given[cell] = true;
      event[cell] = energies[row];
    }
    workload.add(number, {pack_cells(event)});
  }
  return workload;
}

CalorimeterResponse simulate_event(const std::vector<CellShape>& cells, Dice& dice) {
  std::vector<TrueParticle> particles = simulate_pile_up(dice);
  particles.push_back(simulate_electron(dice));
  return simulate_calorimeter(particles, cells, dice);
}

void print_cells(uint32_t events, uint64_t seed) {
  Dice dice(seed);
  const std::vector<CellShape> cells = barrel_cells();
  fmt::print("event,layer,eta,phi,deta,dphi,noise,energy,true_energy\n");
  for (uint32_t event = 0; event < events; ++event) {
    const CalorimeterResponse response = simulate_event(cells, dice);
    for (size_t cell = 0; cell < cells.size(); ++cell) {
      const auto [layer, eta, phi, eta_size, phi_size, noise] = cells[cell];
      fmt::print("{},{},{},{},{},{},{},{:.1f},{}\n", event, layer, eta, phi, eta_size, phi_size, noise,
                 response.energies[cell], response.deposits[cell]);
    }
  }
}

Workload simulated_workload() {
  Dice dice(1);
  const std::vector<CellShape> cells = barrel_cells();
  Workload workload{atlas_job("topo-clusters")};
  for (int event = 0; event < 50; ++event) workload.add(event, {pack_cells(simulate_event(cells, dice).energies)});
  return workload;
}

std::string cluster_lines(const Results& results, uint32_t event, int64_t number) {
  const auto clusters = results.rows<TopoClusters>(event);
  std::string text;
  for (uint32_t row = 0; row < clusters.size(); ++row) {
    const auto [energy, eta, phi, cells] = clusters[row];
    text += fmt::format("{},{:.1f},{:.5f},{:.5f},{}\n", number, energy, eta, phi, cells);
  }
  return text;
}

void benchmark(const Workload& workload, const HardwareChoice& hardware) {
  const Conditions::Block& block = workload.job.conditions.blocks().at(CalorimeterCells::name);
  PlainTopo plain(*static_cast<const CalorimeterCells*>(block.data.get()));
  benchmark_against<TopoClusters>(workload, hardware,
                                  [&](const EventWords& event) -> auto& { return plain.clusters(event[0]); });
}

}  // namespace

int topo_clusters_command(int count, char** words) {
  const TableCommand command{
      .name = "blau-topo-clusters",
      .description =
          "Finds 4-2-0 clusters in a table of event,layer,eta,phi,deta,dphi,energy and perhaps noise, in MeV.",
      .columns = "event,energy,eta,phi,cells",
      .read = read_cells,
      .lines = cluster_lines,
      .print_simulation = print_cells,
      .simulate = simulated_workload,
      .benchmark = benchmark};
  return command.run(count, words);
}

}  // namespace blau::inline atlas
