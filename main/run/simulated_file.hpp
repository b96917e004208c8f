#pragma once

#include "host/conditions/changed_geometry.hpp"
#include "host/event/whole_file.hpp"
#include "input/simulation/simulation.hpp"
#include "main/run/observer.hpp"

namespace blau {

/// An empty name means that none was given.
struct SimulateRequest {
  static constexpr uint64_t usual_packing_factor = 1000;

  SimulationSettings settings;
  std::string output, geometry, format, hepmc;
  /// Without a count, a HepMC file is read to its end.
  bool has_count = false, has_truth = true;
  std::optional<float> polarity;
  /// The events in each packet, if the output's name ends in .mep.
  std::optional<uint64_t> packing_factor;
  /// The file that says how the detector differs from its geometry.
  std::string misalignment;
};

/// Simulated events on their way to a file.
class SimulatedFile {
public:
  /// Does all that can refuse the request, and writes nothing.
  explicit SimulatedFile(SimulateRequest request);

  const GeometryFiles& geometry_files() const { return geometry_files_; }
  /// The detector as it really is, with its differences from the geometry in misalignment.json.
  void write_true_geometry(const NewGeometryFolder& folder) const;

  /// Returns the number of events. If the observer stops it they are left in an unfinished file, and it gives nothing.
  std::optional<uint64_t> write(WholeFile& file, Observer& observer) const;

private:
  SimulateRequest request_;
  GeometryFiles geometry_files_;
  GeometryChanges misalignment_;
  Simulation simulation_;
};

}  // namespace blau
