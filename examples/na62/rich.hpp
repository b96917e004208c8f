#pragma once

// NA62's RICH detector. Lengths are in mm, and times in ns.

#include "stream/algorithm.hpp"

namespace blau {

inline constexpr float rich_ns_per_count = 0.097464731802F;
inline constexpr uint32_t rich_counts_per_clock = 256, rich_time_bits = 19, rich_leading_edge = 4;
inline constexpr uint32_t rich_channels_per_tdc = 32, rich_channels_per_fpga = 128, rich_channels_per_board = 512;
inline constexpr uint32_t max_rich_hits = 64, max_rich_rings = 4;

struct RichTube {
  float x, y;
  /// Other channels carry sums of tubes, or nothing.
  bool is_tube;
};

struct RichTubes {
  static constexpr const char* name = "rich_tubes";
  static constexpr uint32_t channels = 5 * rich_channels_per_board;
  RichTube by_channel[channels];
};

/// An event of a packet, from the time stamp in its header on.
struct RawRichFragment : RawTable {
  static constexpr TableInfo info{.name = "raw_rich_fragment", .typical_rows = 80, .max_rows = 1000};
};

/// The bits of x, y and time, for one hit after another.
struct RawRichHits : RawTable {
  static constexpr TableInfo info{.name = "raw_rich_hits", .typical_rows = 120, .max_rows = 3 * max_rich_hits};
};

struct RichHit {
  float x, y, time;
};

struct RichHits : Table<RichHit> {
  static constexpr TableInfo info{.name = "rich_hits", .typical_rows = 48, .max_rows = max_rich_hits};
};

struct RichRing {
  float x, y;
  /// 0 if the hits gave no ring.
  float radius;
};

struct RichRings : Table<RichRing> {
  static constexpr TableInfo info{.name = "rich_rings", .typical_rows = max_rich_rings, .max_rows = max_rich_rings};
};

}  // namespace blau
