#pragma once

#include "host/event/packet.hpp"
#include "host/transport/outlet.hpp"
#include "input/open_events.hpp"
#include "input/packet_builder.hpp"

namespace blau {

struct ReplaySettings {
  std::vector<std::string> inputs;
  /// A GPU's batch.
  uint64_t packing_factor = 2000;
  uint64_t rounds = 1;
};

struct ReplayedPacket {
  /// Numbered from 1, and without its producer.
  Outgoing outgoing;
  uint32_t events;
};

/// Gives the events of files as packets, each of one run. In each further round, ODIN's event numbers are higher by the
/// highest in the files, so that no two events are the same.
class PacketReplay {
public:
  /// If there is more than one round, it builds all the packets now.
  explicit PacketReplay(const ReplaySettings& settings);

  std::optional<ReplayedPacket> next();
  std::vector<std::string> damage() const { return files_->damage(); }

private:
  struct Held {
    ReplayedPacket packet;
    PacketSource odin;
  };

  std::optional<ReplayedPacket> build_next();

  ReplaySettings settings_;
  std::unique_ptr<FileEvents> files_;
  std::optional<RawEvent> next_event_;
  uint64_t highest_event_ = 0, given_ = 0;
  std::vector<Held> held_;
};

}  // namespace blau
