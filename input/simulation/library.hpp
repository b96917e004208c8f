#pragma once

#include <filesystem>

#include "input/simulation/collision_file.hpp"

namespace blau::simulated {

/// The collisions that are built into the program, with those of the user's files in their place.
class Library {
public:
  /// Each path is a file of collisions, or a folder of them. Throws Error if one cannot be read.
  explicit Library(const std::vector<std::filesystem::path>& paths = {});
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  /// Those that a user may ask for, which the rests of signal collisions are not.
  std::vector<Sample> samples() const;
  /// Throws Error if there is none of that name.
  Sample sample(const std::string& name) const;
  /// The names of the samples in the user's files.
  const std::vector<std::string>& given() const { return given_; }

  CollisionSet unpack(const std::string& name) const;

private:
  std::vector<std::vector<std::byte>> files_;
  std::vector<StoredBlock> blocks_;
  std::vector<std::string> given_;
};

}  // namespace blau::simulated
