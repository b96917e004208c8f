#include "host/conditions/changed_geometry.hpp"

#include <unistd.h>

#include <algorithm>

#include "host/conditions/detector_files.hpp"
#include "host/event/output_file.hpp"

namespace blau {
namespace {

namespace fs = std::filesystem;

void write_file(const fs::path& path, Bytes bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.close();
}

void copy_other_files(const fs::path& source, const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(source)) {
    const fs::path copy = folder / entry.path().filename();
    if (entry.is_regular_file() && copy.extension() == ".bin" && !fs::exists(copy)) fs::copy_file(entry.path(), copy);
  }
}

}  // namespace

GeometryFiles changed_geometry(GeometryFiles files, const GeometryChanges& changes) {
  const std::shared_ptr<const Geometry> geometry = parse_geometry(files);
  move_velo(files.at("velo_geometry.bin"), *geometry, changes.movements);
  move_ut(files.at("ut_geometry.bin"), *geometry, changes.movements);
  move_scifi(files.at("scifi_geometry.bin"), *geometry, changes.movements);
  if (geometry->ecal.exists()) {
    scale_ecal_gains(files.at("ecal_geometry.bin"), changes.gain_factors);
  } else if (std::ranges::any_of(changes.gain_factors, [](double factor) { return factor != 1; })) {
    throw Error("The geometry has no ECAL whose gains could change. Add ecal_geometry.bin to its folder.");
  }
  return files;
}

NewGeometryFolder::NewGeometryFolder(const fs::path& path) {
  std::error_code error;
  path_ = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) throw Error("Cannot make the folder '{}': {}. Choose another.", path.string(), error.message());
  if (!path_.has_filename()) path_ = path_.parent_path();
  if (fs::exists(fs::symlink_status(path_)) && !(fs::is_directory(path_) && fs::is_empty(path_))) {
    throw Error("{} is there already, and a geometry is never written over. Name a new folder.", path.string());
  }
  if (access((path_.parent_path() / "").c_str(), W_OK | X_OK) != 0) {
    throw Error("Cannot make the folder {} in {}: {}. Choose another.", path.string(), path_.parent_path().string(),
                std::generic_category().message(errno));
  }
}

void NewGeometryFolder::write(const GeometryFiles& files, const std::map<std::string, std::string>& texts,
                              const fs::path& source) const {
  const fs::path partial = fmt::format("{}.{}.partial", path_.string(), getpid());
  try {
    fs::remove_all(partial);
    fs::create_directory(partial);
    for (const auto& [name, bytes] : files) write_file(partial / name, bytes);
    for (const auto& [name, text] : texts) write_file(partial / name, std::as_bytes(std::span(text)));
    if (!source.empty()) copy_other_files(source, partial);
    // This fails if anything has been put there in the meantime.
    fs::rename(partial, path_);
  } catch (const std::exception& cause) {
    std::error_code already_gone;
    fs::remove_all(partial, already_gone);
    throw Error("{} was not written: {}", path_.string(), cause.what());
  }
}

}  // namespace blau
