#pragma once

#include "checker/decay_scores.hpp"
#include "checker/ecal_scores.hpp"
#include "checker/from_results.hpp"
#include "checker/line_overlaps.hpp"
#include "checker/loss_counts.hpp"
#include "checker/muon_scores.hpp"
#include "checker/signal_scores.hpp"
#include "checker/track_scores.hpp"
#include "checker/vertex_scores.hpp"
#include "host/event/raw_event.hpp"

namespace blau {

/// Compares reconstructed events with their Monte Carlo truth. Each thread may fill its own and merge it into one: the
/// report does not depend on the order or the grouping of the events.
class Checker {
public:
  /// With the menu, which must outlive it, it scores the lines on signal too.
  explicit Checker(const CompiledMenu* menu = nullptr) : menu_(menu), signal_(menu) {}

  const CompiledMenu* menu() const { return menu_; }

  /// One event of a run that kept the checked_tables(). One that a filter rejected counts only for the lines;
  /// one that was too large is scored, as having found nothing.
  void add(const Results& results, uint32_t index, const RawEvent& event);
  /// Takes the truth from the event's banks; an event with none, or with damaged truth, is only counted.
  /// What needs a detector of which the event has no bank is not scored.
  void add(Reconstruction reconstruction, const RawEvent& event);
  void add(const Reconstruction& reconstruction, const Truth& truth);

  static auto sums(auto& self) {
    return std::tie(self.signal_, self.overlaps_, self.events_, self.filtered_events_, self.events_without_truth_,
                    self.events_with_damaged_truth_, self.events_with_other_ut_, self.velo_, self.velo_ut_, self.long_,
                    self.downstream_, self.losses_, self.muons_, self.ecal_, self.decays_, self.downstream_decays_,
                    self.vertices_);
  }
  void merge(const Checker& other);

  PhysicsReport report() const;

private:
  void score(const Reconstruction& reconstruction, const Truth& truth, const EventMatches& matches);
  /// Counts an event whose truth is missing or damaged.
  std::optional<Truth> read_truth(const RawEvent& event);

  const CompiledMenu* menu_;
  SignalScores signal_;
  LineOverlaps overlaps_;
  uint64_t events_ = 0, filtered_events_ = 0, events_without_truth_ = 0, events_with_damaged_truth_ = 0;
  uint64_t events_with_other_ut_ = 0;
  TrackScores velo_{velo_track_type}, velo_ut_{velo_ut_track_type}, long_{long_track_type};
  TrackScores downstream_{downstream_track_type};
  LossCounts losses_;
  MuonScores muons_;
  EcalScores ecal_;
  DecayScores decays_, downstream_decays_{"downstream_decay"};
  VertexScores vertices_;
};

}  // namespace blau
