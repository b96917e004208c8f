#include "host/conditions/geometry.hpp"

#include <cerrno>
#include <fstream>

#include "host/conditions/detector_files.hpp"
#include "host/event/whole_file.hpp"

namespace blau {
namespace {

namespace fs = std::filesystem;

const std::string field_file = "magfield.bin", ecal_file = "ecal_geometry.bin";
const std::vector<std::string> needed_files = {"velo_geometry.bin",  "ut_geometry.bin", "ut_boards.bin",
                                               "scifi_geometry.bin", "muon_tables.bin", "muon_geometry.bin",
                                               "beamline.bin",       "polarity.bin"};

/// The largest real file, the field map, has 15 MB.
constexpr size_t max_file_bytes = 256 << 20;

std::vector<std::byte> read_file(const fs::path& path) {
  std::error_code error;
  const size_t size = fs::file_size(path, error);
  if (error) throw Error("Cannot read {}: {}. It must be a plain file.", path.string(), error.message());
  if (size > max_file_bytes) {
    throw Error("{} has {} bytes, and a geometry file has at most {}. Check that it is the right file.", path.string(),
                size, max_file_bytes);
  }
  std::vector<std::byte> bytes(size);
  std::ifstream stream(path, std::ios::binary);
  if (!stream.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(size))) {
    throw Error("Cannot read {}: {}. Check its permissions.", path.string(), std::strerror(errno));
  }
  return bytes;
}

/// 64-bit FNV-1a. Simulated events record this hash, so it must never change.
uint64_t hash_of(const GeometryFiles& files, const std::vector<std::string>& names,
                 uint64_t hash = 0xCBF29CE484222325) {
  const auto add = [&](const auto& bytes) {
    for (const auto byte : bytes) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001B3;
  };
  for (const std::string& name : names) {
    if (!files.contains(name)) continue;
    add(name);
    add(files.at(name));
  }
  return hash;
}

uint64_t hash_without_ecal(const GeometryFiles& files) {
  return hash_of(files, {field_file}, hash_of(files, needed_files));
}

BeamLine parse_beam_line(FileCursor file) {
  // A file of version 0 has only x and y. Later ones add z and a covariance, and then two crossing angles.
  size_t floats = 2;
  if (file.size() != floats * sizeof(float)) {
    const auto version = file.read<uint32_t>("the version");
    if (version != 1 && version != 2) file.refuse_version(version, "1, 2, and files of 8 bytes without a version");
    floats = version == 1 ? 9 : 11;
  }
  const auto position = file.read_lengths(2, "the beam's position");
  file.skip((floats - 2) * sizeof(float), "the beam's shape");
  file.expect_end();
  return {position[0], position[1]};
}

float parse_polarity(FileCursor file) {
  const auto polarity = file.read<float>("the polarity");
  file.expect_end();
  if (polarity != -1 && polarity != 1 && polarity != 0) {
    file.refuse("the polarity is {}, where -1 (down), 1 (up) or 0 (off) is expected", polarity);
  }
  return polarity;
}

}  // namespace

GeometryFiles read_geometry_files(const fs::path& folder) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) {
    throw Error("Cannot read the geometry '{}': {}. Give the folder that holds velo_geometry.bin and the others.",
                folder.string(), error ? error.message() : "it is not a folder");
  }
  GeometryFiles files;
  const auto read_if_listed = [&](const std::string& name) {
    // A broken link to the field map must not pass for a wish to use the model.
    if (fs::symlink_status(folder / name, error).type() != fs::file_type::not_found) {
      files[name] = read_file(folder / name);
    }
  };
  for (const std::string& name : needed_files) read_if_listed(name);
  read_if_listed(field_file);
  read_if_listed(ecal_file);
  return files;
}

uint64_t geometry_hash(const GeometryFiles& files) { return hash_of(files, {ecal_file}, hash_without_ecal(files)); }

bool fits(const GeometryFiles& files, uint64_t simulated_hash) {
  const uint64_t without_ecal = hash_without_ecal(files);
  return simulated_hash == without_ecal || simulated_hash == hash_of(files, {ecal_file}, without_ecal);
}

void write_geometry_files(const GeometryFiles& files, const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error("Cannot make the folder {}: {}. Choose another.", folder.string(), error.message());
  const GeometryFiles present = read_geometry_files(folder);
  for (const auto& [name, bytes] : present) {
    if (!files.contains(name) || files.at(name) != bytes) {
      throw Error("{} belongs to another geometry. Choose an empty folder.", (folder / name).string());
    }
  }
  for (const auto& [name, bytes] : files) {
    if (present.contains(name)) continue;
    // A file that was cut short would count as another geometry's at the next attempt.
    write_whole_file(folder / name, as_text(bytes));
  }
}

std::shared_ptr<const Geometry> parse_geometry(const GeometryFiles& files, const fs::path& folder) {
  std::string missing;
  for (const std::string& name : needed_files) {
    if (!files.contains(name)) missing += (missing.empty() ? "" : ", ") + name;
  }
  if (!missing.empty()) {
    throw Error("The geometry '{}' lacks {}. Give the whole folder that goes with the events.", folder.string(),
                missing);
  }

  const auto open = [&](const std::string& name) { return FileCursor(files.at(name), (folder / name).string()); };
  auto geometry = std::make_shared<Geometry>();
  parse_velo_geometry(open("velo_geometry.bin"), geometry->velo);
  parse_ut_sectors(open("ut_geometry.bin"), geometry->ut);
  parse_ut_boards(open("ut_boards.bin"), geometry->ut);
  parse_scifi_geometry(open("scifi_geometry.bin"), geometry->scifi);
  if (files.contains(ecal_file)) parse_ecal_geometry(open(ecal_file), geometry->ecal);
  parse_muon_tables(open("muon_tables.bin"), geometry->muon);
  parse_muon_cabling(open("muon_geometry.bin"), geometry->muon);
  geometry->beam_line = parse_beam_line(open("beamline.bin"));
  geometry->polarity = parse_polarity(open("polarity.bin"));
  geometry->field = files.contains(field_file) ? FieldMap::parse(files.at(field_file), (folder / field_file).string())
                                               : FieldMap::dipole_model(geometry->polarity);
  geometry->hash_without_ecal = hash_without_ecal(files);
  geometry->hash = hash_of(files, {ecal_file}, geometry->hash_without_ecal);
  return geometry;
}

std::shared_ptr<const Geometry> load_geometry(const fs::path& folder) {
  return parse_geometry(read_geometry_files(folder), folder);
}

}  // namespace blau
