#pragma once

#include <filesystem>
#include <map>
#include <vector>

namespace blau {

/// How far the latest producers have got, so that a packet which is sent again is not decided again.
class ProducerMarks {
public:
  struct Mark {
    uint64_t producer, number;
  };

  bool covers(uint64_t producer, uint64_t number) const;
  void advance(uint64_t producer, uint64_t number);
  /// The most recent last.
  const std::vector<Mark>& marks() const { return marks_; }

private:
  std::vector<Mark> marks_;
};

/// What a node's output folder held when packets were last acknowledged.
struct Checkpoint {
  /// The number of the next file to be started.
  uint64_t next_file = 1;
  /// The bytes that count of each unfinished file, by the name that it will get.
  std::map<std::string, uint64_t> files;
  ProducerMarks producers;

  /// Throws Error for a damaged file.
  static Checkpoint read(const std::filesystem::path& path);
  std::string text() const;
};

}  // namespace blau
