#pragma once

// From a slice of a packet to its decisions and records.

#include "host/event/fragment_packer.hpp"
#include "host/output/output_streams.hpp"
#include "host/run/pool.hpp"
#include "host/run/run_counts.hpp"
#include "stream/engine.hpp"

namespace blau {

class ShadowCheck;

struct SliceWork {
  std::shared_ptr<const CompiledMenu> menu;
  std::span<const OutputStream> outputs;
  /// May be null.
  ShadowCheck* shadow = nullptr;
};

/// Leave to keep a core busy. A semaphore would do, but that of libstdc++ 12 can miss a wake-up.
struct Turn {};

/// Each thread has its own.
struct SliceTools {
  Pool<Stream>& streams;
  Pool<Turn>& turns;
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
