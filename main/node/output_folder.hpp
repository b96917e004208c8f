#pragma once

// A node's files. One gets its name only when it is finished, and ends in .partial until then. A checkpoint says how
// much of each belongs to acknowledged packets. So after a crash the next node cuts them there, the producers send the
// other packets again, and each kept event is written exactly once.

#include "host/run/packet_pipeline.hpp"
#include "main/node/checkpoint.hpp"
#include "main/node/durable_file.hpp"
#include "main/node/status.hpp"

namespace blau {

/// A file is finished after the packet that takes it past either, and at a change of run.
struct Rotation {
  uint64_t bytes = 1'000'000'000;
  Seconds age{60};
};

/// After any failure it must not be used again, except to recover.
class OutputFolder {
public:
  /// Makes the folder if need be, and recovers. Throws Error if another node is using it.
  OutputFolder(std::filesystem::path path, std::span<const OutputStream> streams, Rotation rotation);

  /// Finishes the files of the last checkpoint, and removes what came after it. Gives the names of those files.
  std::vector<std::string> recover();

  const std::vector<std::string>& recovered() const { return recovered_; }
  ProducerMarks& producers() { return state_.producers; }

  void append(uint32_t run, const DecidedPacket& packet);
  /// Whether a file should be finished before the next packet.
  bool is_due() const;
  /// Makes all that was appended safe, and finishes the files that are due.
  void commit();
  void finish_all();

  /// By stream.
  const std::map<std::string, WrittenCounts>& written() const { return written_; }

private:
  using Clock = std::chrono::steady_clock;

  struct OpenFile {
    std::string name;
    DurableFile file;
    Clock::time_point start = Clock::now();
    bool is_synced = true;
  };

  OpenFile& file_of(const std::string& stream);
  bool is_due(const OpenFile& open) const;
  void finish(const std::string& stream);
  void require_in_place(const OpenFile& open) const;
  void write_checkpoint();
  std::filesystem::path partial(const std::string& name) const;

  std::filesystem::path path_;
  DurableFile folder_;
  std::span<const OutputStream> streams_;
  Rotation rotation_;
  /// In the names of its files, so that those of many nodes can be gathered in one folder.
  uint32_t tag_;
  Checkpoint state_;
  std::vector<std::string> recovered_;
  uint32_t run_ = 0;
  /// By stream.
  std::map<std::string, OpenFile> open_;
  std::map<std::string, WrittenCounts> written_;
};

}  // namespace blau
