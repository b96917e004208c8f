#pragma once

// Changes a geometry's files, in the formats that they have, and writes them as a new folder.

#include "host/conditions/movement.hpp"

namespace blau {

struct GeometryChanges {
  Movements movements{};
  /// What each ECAL cell's gain is multiplied by.
  std::vector<double> gain_factors = std::vector<double>(EcalGeometry::cell_count, 1);
};

/// What does not change keeps its bytes. Throws Error if the files are damaged, or lack an ECAL whose gains change.
GeometryFiles changed_geometry(GeometryFiles files, const GeometryChanges& changes);

/// A geometry folder that gets its name only when it is whole, and never replaces anything but an empty folder.
class NewGeometryFolder {
public:
  /// Throws Error if the name is taken or cannot be made. It writes nothing, so make it before the long work.
  explicit NewGeometryFolder(const std::filesystem::path& path);

  /// Also writes the texts, by file name, and copies the other .bin files of the `source` folder, if that is named:
  /// Blau does not read them, but Allen does.
  void write(const GeometryFiles& files, const std::map<std::string, std::string>& texts,
             const std::filesystem::path& source) const;

private:
  std::filesystem::path path_;
};

}  // namespace blau
