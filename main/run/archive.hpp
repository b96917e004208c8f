#pragma once

// What the trigger ran with, kept beside its output under the hashes that the records carry. docs/replay.md has the
// layout. Any number of runs may share an archive, also at once.

#include "configuration/configuration.hpp"
#include "host/conditions/geometry.hpp"
#include "host/network/network_file.hpp"
#include "host/output/provenance.hpp"
#include "main/run/trigger.hpp"

namespace blau {

/// That of the events which it keeps in this build of Blau.
Provenance provenance_of(const Trigger& trigger, const Geometry& geometry);

/// The weights that a build of Blau has for its algorithms, which no configuration holds.
struct ArchivedWeights {
  /// The version of that Blau.
  std::string release;
  KernelNetworks networks;
};

class Archive {
public:
  explicit Archive(std::filesystem::path folder) : folder_(std::move(folder)) {}

  static Archive inside(const std::filesystem::path& output_folder);
  /// A link is followed to the file itself.
  static Archive beside(const std::filesystem::path& output_file);

  const std::filesystem::path& folder() const { return folder_; }

  /// Writes the files that are missing or damaged, each of which appears whole. Gives all the files and folders that
  /// must reach the disk for the events to be replayed. Throws Error if it cannot write.
  std::vector<std::filesystem::path> store(const Trigger& trigger, const Geometry& geometry,
                                           const GeometryFiles& files) const;

  bool has_configuration(uint64_t hash) const;

  /// These throw an Error that names the entry if it is missing, does not give its hash, or is not for this Blau.
  Configuration configuration(uint64_t hash) const;
  ArchivedWeights weights(uint64_t hash) const;
  std::shared_ptr<const Geometry> geometry(uint64_t hash) const;

private:
  std::filesystem::path entry(std::string_view kind, uint64_t hash, std::string_view ending = "") const;

  std::filesystem::path folder_;
};

}  // namespace blau
