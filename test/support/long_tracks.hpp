#pragma once

#include "checker/physics_report.hpp"
#include "host/event/event_builder.hpp"
#include "support/pipeline.hpp"

namespace blau::test {

struct LongTrackOutcome {
  PhysicsReport report;
  /// For each event, the IDs of each track.
  std::vector<std::vector<std::vector<uint32_t>>> tracks;
  /// Of the tracks whose first and last hits are one particle's.
  uint32_t right_charges = 0, wrong_charges = 0;
  /// Of the long particles over 5 GeV that are not electrons, by whether their charge is positive.
  std::array<uint32_t, 2> found{}, particles{};
  Totals totals;

  double efficiency(bool is_positive) const { return static_cast<double>(found[is_positive]) / particles[is_positive]; }
  double figure(const std::string& name) const { return report.figure("long/" + name).value; }
};

/// Scores a sequence's long tracks, and expects each to be well formed.
LongTrackOutcome find_long_tracks(const Sequence& sequence, const std::shared_ptr<const Geometry>& geometry,
                                  const std::vector<RawEvent>& events, const EventVisitor& also_visit = {});

EventBuilder without(const RawEvent& event, BankType type);

/// LHCb's events that have truth for all trackers.
std::vector<RawEvent> lhcb_tracking_events();

/// A simulated event whose SciFi hits are thousands of random ones beside the beam.
RawEvent event_with_scifi_noise(const Geometry& geometry);

}  // namespace blau::test
