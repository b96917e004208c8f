#include "input/simulation/library.hpp"

#include <algorithm>
#include <fstream>

// The assembler takes in megabytes at once, where the compiler would need a minute for an array.
asm(".pushsection .rodata\n"
    "blau_library_begin: .incbin \"" BLAU_COLLISION_LIBRARY
    "\"\n"
    "blau_library_end:\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const std::byte blau_library_begin[], blau_library_end[];

namespace blau::simulated {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_at(const fs::path& path) {
  if (!fs::is_directory(path)) return {path};
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    if (entry.path().extension() == ".collisions") files.push_back(entry.path());
  }
  if (files.empty()) {
    throw Error("{} has no files that end in .collisions. Name one that has, such as the cache's training or checking.",
                path.string());
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<std::byte> read_file(const fs::path& path) {
  std::error_code error;
  const size_t size = fs::file_size(path, error);
  constexpr size_t max_file_bytes = size_t{4} << 30;
  if (!error && size > max_file_bytes) {
    throw Error("{} has {} bytes, and a file of collisions has at most {}. Generate several, and name their folder.",
                path.string(), size, max_file_bytes);
  }
  std::vector<std::byte> bytes(error ? 0 : size);
  if (!error && !std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
    error.assign(errno, std::generic_category());
  }
  if (error) throw Error("cannot read {}: {}. Name a file from 'blau generate'.", path.string(), error.message());
  return bytes;
}

bool contains(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

}  // namespace

Library::Library(const std::vector<fs::path>& paths) {
  for (const fs::path& path : paths) {
    for (const fs::path& file : files_at(path)) {
      for (StoredBlock& block : parse_blocks(files_.emplace_back(read_file(file)), file.string())) {
        if (!contains(given_, block.sample.name)) given_.push_back(block.sample.name);
        blocks_.push_back(std::move(block));
      }
    }
  }
  for (StoredBlock& block : parse_blocks(Bytes(&blau_library_begin[0], &blau_library_end[0]), "the built-in library")) {
    if (!contains(given_, block.sample.name)) blocks_.push_back(std::move(block));
  }
}

std::vector<Sample> Library::samples() const {
  std::vector<Sample> samples;
  for (const StoredBlock& block : blocks_) {
    const auto is_it = [&](const Sample& sample) { return sample.name == block.sample.name; };
    const bool is_rest = block.sample.description.empty();
    if (!is_rest && std::none_of(samples.begin(), samples.end(), is_it)) samples.push_back(block.sample);
  }
  samples.push_back({"empty", "A crossing without beams: only noise"});
  return samples;
}

Sample Library::sample(const std::string& name) const {
  std::vector<std::string> names;
  for (const Sample& sample : samples()) {
    if (sample.name == name) return sample;
    names.push_back(sample.name);
  }
  throw Error("The simulation has no sample '{}'. {}", name, suggest(name, names));
}

CollisionSet Library::unpack(const std::string& name) const {
  CollisionSet set;
  const StoredBlock* first = nullptr;
  for (const StoredBlock& block : blocks_) {
    if (block.sample.name != name) continue;
    if (first == nullptr) first = &block;
    if (block.sample.description != first->sample.description || block.sample.rest != first->sample.rest) {
      throw Error("{} and {} mean different things by the sample '{}'. Give only one of them.", first->origin,
                  block.origin, name);
    }
    set.add(block);
  }
  return set;
}

}  // namespace blau::simulated
