#pragma once

#include <array>

#include "device/event/beam_line.hpp"
#include "host/monitoring/beam_meter.hpp"
#include "host/run/run_counts.hpp"
#include "host/run/shadow_check.hpp"
#include "host/transport/latencies.hpp"

namespace blau {

enum class NodeState { not_ready, ready, running, error };

/// As Allen's control messages have them.
constexpr std::string_view name_of(NodeState state) {
  return std::array{"NOT_READY", "READY", "RUNNING", "ERROR"}[static_cast<size_t>(state)];
}

struct WrittenCounts {
  uint64_t events = 0, bytes = 0, files = 0;
};

/// A node at one moment. The counts are since it started, and cover only the packets that it has acknowledged.
struct NodeStatus {
  NodeState state = NodeState::not_ready;
  std::string sequence, device;
  /// Of the latest packet, with the configuration's hash and the beam line that it was given.
  uint32_t run = 0;
  std::string hash;
  BeamLine beam_line{};
  /// By line number.
  std::vector<std::string> line_names;

  RunCounts counts;
  std::optional<MeasuredBeam> measured_beam;
  uint64_t packets = 0;
  /// Malformed or too large; and sent again by a producer that had missed the acknowledgement.
  uint64_t refused_packets = 0, repeated_packets = 0;
  /// With events of several runs.
  uint64_t mixed_packets = 0;
  /// Control messages that it did not know; and runs whose conditions or menu it could not take.
  uint64_t refused_messages = 0, refused_changes = 0;

  /// Taken, and not yet acknowledged.
  uint64_t packets_in_flight = 0;
  /// In its rings: in use, and in all.
  uint64_t used_buffer_bytes = 0, buffer_bytes = 0;
  /// From taking a packet to acknowledging it.
  Latencies latencies;

  /// By output stream.
  std::map<std::string, WrittenCounts> written;
  ShadowCounts shadow;
};

}  // namespace blau
