#pragma once

// From a slice of a packet to its decisions and records.

#include "host/event/fragment_packer.hpp"
#include "host/output/output_streams.hpp"
#include "host/run/run_counts.hpp"
#include "host/run/stream_pool.hpp"
#include "host/run/turns.hpp"

namespace blau {

class ShadowCheck;

struct SliceWork {
  std::shared_ptr<const CompiledMenu> menu;
  std::span<const OutputStream> outputs;
  /// May be null.
  ShadowCheck* shadow = nullptr;
};

/// Each thread has its own.
struct SliceTools {
  StreamPool& streams;
  Turns& turns;
  Batch batch;
  FragmentPacker packer;
};

struct DecidedSlice {
  RunCounts counts;
  /// Those that fired a line, in order.
  std::vector<ReportedEvent> kept;
  /// For each output stream.
  std::vector<Records> outputs;
};

/// `first` is the place of the slice's first event in its packet.
DecidedSlice decide_slice(const Packet& slice, uint32_t first, const SliceWork& work, SliceTools& tools);

}  // namespace blau
