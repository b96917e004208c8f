#include "main/run/simulated_file.hpp"

#include "host/event/mdf_record.hpp"
#include "host/event/tae_record.hpp"
#include "input/packet_builder.hpp"
#include "input/simulation/misalignment.hpp"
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
  if (request.output.ends_with(".mep")) {
    request.packing_factor = request.packing_factor.value_or(SimulateRequest::usual_packing_factor);
    if (*request.packing_factor == 0 || *request.packing_factor > max_packing_factor) {
      throw Error("A packet cannot hold {} events. Give a packing factor from 1 to {}.", *request.packing_factor,
                  max_packing_factor);
    }
  } else if (request.packing_factor) {
    throw Error("Only MEP has a packing factor. End the output's name in .mep.");
  }
  std::vector<std::filesystem::path> inputs = request.settings.collisions;
  inputs.insert(inputs.end(), {request.geometry, request.hepmc, request.misalignment});
  check_output_paths({request.output}, inputs);
  refuse_to_replace_all_but_simulation(request.output);
  return request;
}

GeometryFiles choose_geometry(const SimulateRequest& request) {
  if (!request.geometry.empty() && !request.format.empty()) {
    throw Error("The files in {} fix the format of the banks. Give either a geometry or a format.", request.geometry);
  }
  const GeometryVersions versions = request.format.empty() ? GeometryVersions{} : geometry_versions(request.format);
  GeometryFiles files =
      request.geometry.empty() ? nominal_geometry_files(-1, versions) : read_geometry_files(request.geometry);
  if (!request.polarity) return files;
  if (files.contains("magfield.bin")) {
    throw Error("--polarity cannot change the field map in {}. Give -g a folder with the other map.", request.geometry);
  }
  append_values(files["polarity.bin"] = {}, *request.polarity);
  return files;
}

/// Its events name the geometry that is believed in, as real events would.
std::shared_ptr<const Geometry> true_geometry(const GeometryFiles& files, const GeometryChanges& misalignment,
                                              const SimulateRequest& request) {
  std::shared_ptr<const Geometry> believed = parse_geometry(files, request.geometry);
  if (request.misalignment.empty()) return believed;
  auto geometry = std::make_shared<Geometry>(*parse_geometry(changed_geometry(files, misalignment)));
  geometry->hash = believed->hash;
  return geometry;
}

/// The events of a packet, of a TAE group, or just one. A group that is not whole gets a record for each crossing.
std::vector<std::byte> encode(std::span<const RawEvent> events, const SimulateRequest& request) {
  if (request.packing_factor) return build_packet(events);
  std::vector<std::byte> records;
  if (events.size() > 1 && events.size() == request.settings.events_in_group()) {
    append_tae_record(records, events);
  } else {
    for (const RawEvent& event : events) append_mdf_record(records, event.banks, label_of(event));
  }
  return records;
}

}  // namespace

SimulatedFile::SimulatedFile(SimulateRequest request)
    : request_(checked(std::move(request))),
      geometry_files_(choose_geometry(request_)),
      misalignment_(request_.misalignment.empty() ? GeometryChanges{} : read_misalignment(request_.misalignment)),
      simulation_(*true_geometry(geometry_files_, misalignment_, request_), request_.settings) {}

void SimulatedFile::write_true_geometry(const NewGeometryFolder& folder) const {
  folder.write(changed_geometry(geometry_files_, misalignment_),
               {{"misalignment.json", misalignment_json(misalignment_)}}, request_.geometry);
}

std::optional<uint64_t> SimulatedFile::write(WholeFile& file, Observer& observer) const {
  std::optional<simulated::HepMcReader> hepmc;
  if (!request_.hepmc.empty()) hepmc.emplace(request_.hepmc);
  uint64_t written = 0;
  CollisionReuse reuse;
  std::vector<RawEvent> waiting;
  const auto write_waiting = [&] {
    if (!waiting.empty()) file.write(encode(waiting, request_));
    waiting.clear();
  };
  const auto write_event = [&](RawEvent event) {
    if (!request_.has_truth) std::erase_if(event.banks, [](const RawBank& bank) { return is_truth(bank.type); });
    reuse.add(event);
    ++written;
    waiting.push_back(std::move(event));
    if (waiting.size() == request_.packing_factor.value_or(request_.settings.events_in_group())) write_waiting();
  };
  const bool is_whole = simulate_on_all_cores(simulation_, observer, write_event, hepmc ? &*hepmc : nullptr);
  write_waiting();
  if (!is_whole) {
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
