#pragma once

#include "checker/physics_report.hpp"
#include "checker/signal_decay.hpp"

namespace blau {

struct CompiledMenu;

/// How often each line keeps an event that holds signal, and how often the signal itself is the cause (TOS).
class SignalScores {
public:
  /// The menu must outlive the scores. Without one nothing is scored.
  explicit SignalScores(const CompiledMenu* menu) : menu_(menu) {}

  /// An event without signal counts for nothing.
  void add(std::span<const Reconstruction::FiredLine> fired, const Truth& truth);
  static auto sums(auto& self) { return std::tie(self.scores_, self.knows_photons_, self.undecided_events_); }
  void write(PhysicsReport& report) const;

private:
  struct Verdict {
    bool fired = false, is_tos = false;
    /// A candidate that fired was not reported, and might have been the signal's.
    bool is_incomplete = false;
    bool has_tracks = false, has_photons = false;

    static auto sums(auto& self) {
      return std::tie(self.fired, self.is_tos, self.is_incomplete, self.has_tracks, self.has_photons);
    }
  };

  struct Efficiencies {
    Ratio any, tos;
    BinnedRatio any_by_pt{signal_pt_axis}, tos_by_pt{signal_pt_axis};

    void add(const Verdict& verdict, float pt);
    static auto sums(auto& self) { return std::tie(self.any, self.tos, self.any_by_pt, self.tos_by_pt); }
  };

  /// Of a line, or of several together.
  struct Scores {
    Efficiencies all, reconstructible;
    /// Of all events together.
    Verdict seen;

    static auto sums(auto& self) { return std::tie(self.all, self.reconstructible, self.seen); }
  };

  std::vector<Verdict> judge(std::span<const Reconstruction::FiredLine> fired, const Truth& truth) const;
  void write_row(PhysicsReport& report, const std::string& name, const std::string& label, const Scores& scores,
                 Figure::Use use) const;

  const CompiledMenu* menu_;
  /// Each line's, then the physics lines' and all lines'. Empty until there is signal.
  std::vector<Scores> scores_;
  bool knows_photons_ = false;
  uint64_t undecided_events_ = 0;
};

}  // namespace blau
