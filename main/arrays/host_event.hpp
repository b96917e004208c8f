#pragma once

#include <map>

#include "checker/reconstruction.hpp"
#include "device/event/track_ids.hpp"
#include "device/selection/event_view.hpp"
#include "host/event/truth.hpp"
#include "stream/results.hpp"

namespace blau {

/// One event's results on the host, as its lines saw them, and how they relate to its truth.
class HostEvent {
public:
  /// What a run must keep for `view`. `selection` is the step that applies the lines, or an empty one.
  static std::vector<std::string> tables(const Step& selection);

  HostEvent(const Results& results, uint32_t index, const Step& selection, const Truth* truth);

  const Results& results() const { return results_; }
  uint32_t index() const { return index_; }
  const EventView& view() const { return view_; }
  /// Null unless it was asked for. It is empty for an event that has none.
  const Truth* truth() const { return truth_; }

  /// No rows for a stopped event, whose tables may disagree with one another.
  template <class TableType>
  std::vector<typename TableType::Row> copy() const {
    const auto rows = results_.rows<TableType>(index_);
    std::vector<typename TableType::Row> copied(view_.status.stop == Stop::none ? rows.size() : 0);
    for (uint32_t row = 0; row < copied.size(); ++row) copied[row] = rows[row];
    return copied;
  }

  /// Its tracks and photons.
  std::vector<Candidate> parts_of(Candidate whole) const;
  /// The LHCb IDs of a track's hits.
  std::vector<uint32_t> ids_of_track(Candidate track) const;

  /// Whether all its parts are the signal's, as the checker judges that. It needs the truth.
  bool is_signal(Candidate whole);

private:
  const std::vector<bool>& signal_flags(CandidateType type);

  const Results& results_;
  uint32_t index_;
  const Truth* truth_;
  EventView view_;
  Rows<LongTrack> long_tracks_;
  Rows<DownstreamTrack> downstream_tracks_;
  TrackIds ids_;
  std::map<CandidateType, std::vector<bool>> signal_flags_;
};

}  // namespace blau
