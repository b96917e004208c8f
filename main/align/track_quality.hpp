#pragma once

// What a geometry makes of the events, judged without any truth.

#include "checker/mass_peak.hpp"
#include "host/alignment/event_terms.hpp"

namespace blau {

class TrackQuality {
public:
  /// One line of a report. It has no value if there are too few entries.
  struct Figure {
    std::string key, label;
    std::optional<double> value;
  };

  TrackQuality();

  void add(const Results& results, uint32_t event, const EventFindings& findings);
  static auto sums(auto& self) {
    return std::tie(self.events_, self.chi2_per_dof_, self.impact_, self.residuals_, self.peaks_);
  }

  uint64_t events() const { return events_; }
  std::vector<Figure> figures() const;

private:
  uint64_t events_ = 0;
  Distribution chi2_per_dof_, impact_;
  /// Of the VELO, the UT and the SciFi.
  std::vector<Distribution> residuals_;
  std::vector<MassPeak> peaks_;
};

}  // namespace blau
