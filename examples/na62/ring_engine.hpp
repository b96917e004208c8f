#pragma once

#include "program/runner.hpp"
#include "rich.hpp"

namespace blau {

/// One disc, as a triangular lattice, with its rows on consecutive channels.
std::shared_ptr<const RichTubes> nominal_tubes();
/// From a table with the columns readout_channel, disc, x and y. Both discs are moved to their optical centres.
std::shared_ptr<const RichTubes> read_tubes(const std::string& path);

/// What the user chose.
struct RingSettings {
  HardwareChoice hardware;
  bool is_single = false;
  /// Each is STEP.PARAMETER=VALUE.
  std::vector<std::string> assignments;
  std::shared_ptr<const RichTubes> tubes = nominal_tubes();

  /// They write to this object.
  std::vector<Option> options();
};

enum class RichInput : uint8_t { hits, fragments };

/// It keeps the table RichRings.
std::unique_ptr<Engine> make_ring_engine(const RingSettings& settings, RichInput input, uint32_t events_per_batch);

}  // namespace blau
