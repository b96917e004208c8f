#include "main/run/simulated_file.hpp"

#include "host/event/mdf_record.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "main/run/output_paths.hpp"
#include "main/run/parallel_simulation.hpp"

namespace blau {
namespace {

SimulateRequest checked(SimulateRequest request) {
  if (!request.hepmc.empty()) {
    if (request.settings.sample != SimulationSettings{}.sample) {
      throw Error("--hepmc and --sample both say what collides. Give only one of them.");
    }
    if (!request.has_count) request.settings.events = UINT64_MAX;
  }
  if (request.output.ends_with(".collisions")) {
    throw Error("{} would pass for a file of collisions. End its name in .mdf.", request.output);
  }
  std::vector<std::filesystem::path> inputs = request.settings.collisions;
  inputs.insert(inputs.end(), {request.geometry, request.hepmc});
  check_output_paths({request.output}, inputs);
  return request;
}

GeometryFiles choose_geometry(const SimulateRequest& request) {
  GeometryFiles files = request.geometry.empty() ? nominal_geometry_files() : read_geometry_files(request.geometry);
  if (!request.polarity) return files;
  if (files.contains("magfield.bin")) {
    throw Error("--polarity cannot change the field map in {}. Give -g a folder with the other map.", request.geometry);
  }
  append_values(files["polarity.bin"] = {}, *request.polarity);
  return files;
}

}  // namespace

SimulatedFile::SimulatedFile(SimulateRequest request)
    : request_(checked(std::move(request))),
      geometry_files_(choose_geometry(request_)),
      simulation_(*parse_geometry(geometry_files_, request_.geometry), request_.settings) {}

std::optional<uint64_t> SimulatedFile::write(WholeFile& file, Observer& observer) const {
  std::optional<simulated::HepMcReader> hepmc;
  if (!request_.hepmc.empty()) hepmc.emplace(request_.hepmc);
  uint64_t written = 0;
  CollisionReuse reuse;
  std::vector<std::byte> record;
  const auto write_event = [&](RawEvent event) {
    if (!request_.has_truth) std::erase_if(event.banks, [](const RawBank& bank) { return is_truth(bank.type); });
    record.clear();
    append_mdf_record(record, event.banks, label_of(event));
    file.write(record);
    reuse.add(event);
    ++written;
  };
  if (!simulate_on_all_cores(simulation_, observer, write_event, hepmc ? &*hepmc : nullptr)) {
    file.close();
    file.keep_unfinished();
    observer.note(fmt::format("The {} events so far are in {}.", written, file.path().string()));
    return std::nullopt;
  }
  file.finish();
  if (request_.has_count && written < request_.settings.events) {
    observer.warn(fmt::format("{} has only {} events.", request_.hepmc, written));
  }
  if (const std::optional<std::string> note = reuse.note()) observer.note(*note);
  return written;
}

}  // namespace blau
