#include "main/run/archive.hpp"

#include <fstream>
#include <random>

#include "configuration/configuration_json.hpp"
#include "configuration/sequence_file.hpp"
#include "host/event/output_file.hpp"
#include "host/json/json_node.hpp"
#include "host/output/kept_record.hpp"

namespace blau {
namespace {

namespace fs = std::filesystem;

/// A later layout gets a folder beside this one.
constexpr const char* layout_folder = "v1";
constexpr const char* configurations = "configurations";
constexpr const char* weight_sets = "weights";
constexpr const char* geometries = "geometries";
/// The files of geometries, by the hash of their content. A new beam line then costs no second field map.
constexpr const char* shared_files = "shared";

/// The largest real file, the field map, has 15 MB.
constexpr uintmax_t max_file_bytes = 256 << 20;

const std::string& shipped_weights_json() {
  static const std::string json = [] {
    std::string entries;
    for (const auto& [name, text] : shipped_kernel_networks()) {
      entries += fmt::format("{}\n\"{}\": {}", entries.empty() ? "" : ",", name, text);
    }
    return fmt::format(R"({{"release": "{}", "networks": {{{}}}}})", BLAU_VERSION, entries);
  }();
  return json;
}

/// Nothing if it cannot be read.
std::optional<std::string> content_of(const fs::path& path) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error || size > max_file_bytes) return std::nullopt;
  std::string content(size, 0);
  if (!std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content))) return std::nullopt;
  return content;
}

/// It gets its parent's permissions, so that whoever may write output there may add to the archive.
void make_folder(const fs::path& path) {
  if (fs::is_directory(path)) return;
  make_folder(path.parent_path());
  std::error_code has_no_permissions;
  if (fs::create_directory(path)) {
    fs::permissions(path, fs::status(path.parent_path()).permissions(), has_no_permissions);
  }
}

/// Makes it another name of `twin`, if there is one and the file system can. It is read-only, since to edit it would
/// spoil its other names too.
void replace_file(const fs::path& path, std::string_view content, const fs::path& twin = {}) {
  make_folder(path.parent_path());
  // Threads and processes on other machines may have our process ID.
  const fs::path partial = fmt::format("{}.{:08x}.partial", path.string(), std::random_device()());
  std::error_code error;
  try {
    fs::create_hard_link(twin, partial, error);
    if (error) {
      OutputFile file(partial);
      file.write(content);
      file.close();
    }
    fs::permissions(partial, fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write,
                    fs::perm_options::remove, error);
    fs::rename(partial, path);
  } catch (const std::exception&) {
    fs::remove(partial, error);
    throw;
  }
  // Renaming does nothing if another run has just made the same link.
  fs::remove(partial, error);
}

void store_file(const fs::path& path, std::string_view content) {
  if (content_of(path) != content) replace_file(path, content);
}

constexpr const char* way_to_restore =
    "Restore it from a copy; or run the same Blau with the same sequence and geometry, and an --output-file beside the "
    "archive, which writes it anew.";

void require_entry(const fs::path& path) {
  std::error_code error;
  if (fs::exists(path, error)) return;
  throw Error("the archive lacks {}. Name the right one with --archive. {}", path.string(), way_to_restore);
}

Error damaged_entry(const fs::path& path) {
  return Error("{} is damaged or unreadable: it does not give the hash in its name. {}", path.string(), way_to_restore);
}

/// Gives what `parse` makes of the entry's text.
auto read_entry(const fs::path& path, uint64_t hash, const auto& parse) {
  require_entry(path);
  const std::optional<std::string> text = content_of(path);
  if (!text || hash_of_text(*text) != hash) throw damaged_entry(path);
  try {
    return parse(*text);
  } catch (const Error& cause) {
    throw Error("{} is whole, but needs the Blau that wrote it: {}", path.string(), cause.what());
  }
}

}  // namespace

Provenance provenance_of(const Trigger& trigger, const Geometry& geometry) {
  return {trigger.hash, hash_of_text(shipped_weights_json()), geometry.hash};
}

Archive Archive::inside(const fs::path& output_folder) { return Archive(output_folder / "blau-archive"); }

Archive Archive::beside(const fs::path& output_file) {
  const bool is_link = fs::is_symlink(output_file) && fs::exists(output_file);
  return inside((is_link ? fs::canonical(output_file) : output_file).parent_path());
}

fs::path Archive::entry(std::string_view kind, uint64_t hash, std::string_view ending) const {
  return fs::absolute(folder_) / layout_folder / kind / fmt::format("{}{}", hash_text(hash), ending);
}

std::vector<fs::path> Archive::store(const Trigger& trigger, const Geometry& geometry, const GeometryFiles& files) const
    try {
  const Provenance hashes = provenance_of(trigger, geometry);
  std::vector<fs::path> paths;
  const auto store_text = [&](const fs::path& path, std::string_view text) {
    store_file(path, text);
    paths.insert(paths.end(), {path, path.parent_path()});
  };
  store_text(entry(configurations, hashes.configuration, ".json"), trigger.json);
  store_text(entry(configurations, hashes.configuration, ".lines.json"), line_name_table(trigger.menu));
  store_text(entry(weight_sets, hashes.weights, ".json"), shipped_weights_json());

  const fs::path geometry_folder = entry(geometries, hashes.geometry);
  for (const auto& [name, bytes] : files) {
    const std::string_view content = as_text(bytes);
    paths.push_back(geometry_folder / name);
    if (content_of(paths.back()) == content) continue;
    const fs::path twin = entry(shared_files, hash_of_text(content));
    store_file(twin, content);
    replace_file(paths.back(), content, twin);
  }
  const fs::path top = fs::absolute(folder_);
  paths.insert(paths.end(), {geometry_folder, geometry_folder.parent_path(), top / layout_folder, top, top / ".."});
  return paths;
} catch (const fs::filesystem_error& error) {
  throw Error("cannot write the archive at {}: {}. Mend that, or write the output to another folder.",
              error.path1().string(), error.code().message());
}

bool Archive::has_configuration(uint64_t hash) const { return fs::exists(entry(configurations, hash, ".json")); }

Configuration Archive::configuration(uint64_t hash) const {
  return read_entry(entry(configurations, hash, ".json"), hash,
                    [&](std::string_view text) { return read_sequence_text(text, hash_text(hash) + ".json"); });
}

ArchivedWeights Archive::weights(uint64_t hash) const {
  return read_entry(entry(weight_sets, hash, ".json"), hash, [](std::string_view text) {
    const JsonNode root = JsonNode::parse(text);
    ArchivedWeights weights{root.at("release").text()};
    for (const auto& [name, network] : root.members_of("networks")) weights.networks[name] = network_of(network);
    return weights;
  });
}

std::shared_ptr<const Geometry> Archive::geometry(uint64_t hash) const {
  const fs::path path = entry(geometries, hash);
  require_entry(path);
  const GeometryFiles files = read_geometry_files(path);
  if (geometry_hash(files) != hash) throw damaged_entry(path);
  return parse_geometry(files, path);
}

}  // namespace blau
