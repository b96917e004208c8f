#include "checker/track_scores.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/event/units.hpp"
#include "stream/math.hpp"

namespace blau {
namespace {

struct MomentumBin {
  const char* name;
  float min_p;
};

constexpr std::array<MomentumBin, 5> momentum_bin_list = {
    {{"P<5GeV", 0}, {"5<P<10GeV", 5 * GeV}, {"10<P<20GeV", 10 * GeV}, {"20<P<50GeV", 20 * GeV}, {"P>50GeV", 50 * GeV}}};

/// Larger relative errors of a precise momentum are counted apart, as a tail.
constexpr float momentum_window = 0.05F;

const Reconstruction::Track& purest_track(TrackScores::Tracks tracks, const std::vector<Match>& matches) {
  const auto purity = [tracks](const Match& match) {
    return static_cast<double>(match.shared.total()) / count_hits(tracks[match.track].ids).total();
  };
  return tracks[std::max_element(matches.begin(), matches.end(), [&](const Match& a, const Match& b) {
                  return purity(a) < purity(b);
                })->track];
}

bool is_prompt(const TrueParticle& particle, const Truth& truth) {
  return std::any_of(truth.vertices.begin(), truth.vertices.end(), [&](const TrueVertex& vertex) {
    return square(vertex.x - particle.x) + square(vertex.y - particle.y) + square(vertex.z - particle.z) <
           square(10 * um);
  });
}

}  // namespace

TrackScores::TrackScores(const TrackType& type)
    : type_(&type),
      bins_(type),
      categories_(type.categories.size()),
      momentum_histogram_(type.has_precise_momentum ? Distribution(-momentum_window, momentum_window)
                                                    : Distribution(-1, 1)) {}

void TrackScores::add(Tracks tracks, const Truth& truth, const Matches& matches) {
  ++events_;
  bins_.add(tracks, truth, matches);
  for (size_t index = 0; index < tracks.size(); ++index) {
    ghosts_.count(matches.is_ghost[index]);
    if (const std::optional<float> probability = tracks[index].ghost_probability) {
      (matches.is_ghost[index] ? kept_ghosts_ : kept_real_).count(*probability < 0.5F);
    }
    if (type_->has_precise_momentum && tracks[index].p > 3 * GeV && tracks[index].pt > 500 * MeV) {
      high_momentum_ghosts_.count(matches.is_ghost[index]);
    }
  }
  for (size_t index = 0; index < categories_.size(); ++index) add_category(index, tracks, truth, matches);

  constexpr Category long_particles{"", Category::is_long};
  for (size_t index = 0; index < truth.particles.size(); ++index) {
    if (matches.of_particle[index].empty()) continue;
    const TrueParticle& particle = truth.particles[index];
    const Reconstruction::Track& track = purest_track(tracks, matches.of_particle[index]);
    const bool crosses_all = (particle.in_velo || !type_->has_velo) && particle.in_ut && particle.in_scifi;
    if (track.p != 0 && crosses_all) add_momentum(track, particle);
    if (track.state && long_particles.holds(particle) && is_prompt(particle, truth)) add_impact(*track.state, particle);
  }
}

void TrackScores::add_category(size_t index, Tracks tracks, const Truth& truth, const Matches& matches) {
  CategoryScores& scores = categories_[index];
  Ratio found;
  for (size_t particle = 0; particle < truth.particles.size(); ++particle) {
    if (!type_->categories[index].holds(truth.particles[particle])) continue;
    const std::vector<Match>& own = matches.of_particle[particle];
    found.count(!own.empty());
    for (const Match& match : own) {
      scores.clones.count(&match != &own.front());
      scores.purity.add(match.shared.total(), count_hits(tracks[match.track].ids).total());
      const TrueParticle& owner = truth.particles[particle];
      scores.hit_efficiency.add(match.shared.*type_->shared_hits + (type_->has_velo ? 0 : match.shared.ut),
                                (owner.*type_->true_hits).size() + (type_->has_velo ? 0 : owner.ut_ids.size()));
    }
  }
  add_to(scores.efficiency, found);
  scores.efficiency_per_event.add(found.numerator, found.denominator);
}

void TrackScores::add_momentum(const Reconstruction::Track& track, const TrueParticle& particle) {
  const float residual = (particle.p - track.p) / particle.p;
  momentum_histogram_.add(residual);
  if (type_->has_precise_momentum) {
    const bool is_within = abs(residual) < momentum_window;
    momentum_tails_.count(!is_within);
    if (!is_within) return;
  }
  momentum_.add(residual);
  momentum_by_p_.add(particle.p, residual);
  if (track.p_error != 0) {
    momentum_pull_.add((particle.p - track.p) / track.p_error);
    chi2_per_dof_.add(track.chi2_per_dof);
  }
  size_t bin = momentum_bins - 1;
  while (bin > 0 && particle.p < momentum_bin_list[bin].min_p) --bin;
  binned_momentum_[bin].add(residual);
}

void TrackScores::add_impact(const Reconstruction::State& state, const TrueParticle& particle) {
  const float distance = particle.z - state.z;
  const std::array residuals = {state.x + state.tx * distance - particle.x, state.y + state.ty * distance - particle.y};
  const std::array variances = {state.x_variance, state.y_variance};
  for (size_t axis = 0; axis < impact_.size(); ++axis) {
    impact_[axis].all.add(residuals[axis]);
    impact_[axis].histogram.add(residuals[axis]);
    impact_line_.add(particle.pt, residuals[axis]);
    if (particle.pt > 1 * GeV) impact_[axis].high_pt.add(residuals[axis]);
    if (variances[axis] != 0) impact_[axis].pull.add(residuals[axis] / sqrt(variances[axis]));
  }
}

void TrackScores::write(PhysicsReport& report) const {
  if (events_ == 0) return;
  report.text += fmt::format("\n{}_validator validation: {} events\n", type_->name, events_);
  bins_.write(report);
  write_efficiencies(report);
  const std::string rejection = std::string(type_->name) + "/ghost_rejection/";
  report.add_ratio(rejection + "ghosts_kept", "Ghosts with ghost probability < 0.5", Better::lower, kept_ghosts_);
  report.add_ratio(rejection + "real_kept", "Real tracks with it < 0.5", Better::higher, kept_real_);
  write_resolutions(report);
}

void TrackScores::write_efficiencies(PhysicsReport& report) const {
  const std::string prefix = std::string(type_->name) + "/";
  const auto write_ghosts = [&](const std::string& name, const std::string& label, const Ratio& ghosts) {
    if (ghosts.denominator == 0) return;
    report.add_figure(prefix + name, Better::lower, ghosts);
    report.text += fmt::format("{} {:7}/{:7} {:6.2f}% ghosts +/- {:.2f}\n", row_label(label), ghosts.numerator,
                               ghosts.denominator, 100 * ghosts.value(), 100 * ghosts.uncertainty());
  };
  write_ghosts("ghost_rate", "TrackChecker output", ghosts_);
  write_ghosts("P>3GeV_AND_Pt>0.5GeV/ghost_rate", "for P>3GeV,Pt>0.5GeV", high_momentum_ghosts_);

  for (size_t index = 0; index < categories_.size(); ++index) {
    const CategoryScores& scores = categories_[index];
    if (scores.efficiency.denominator == 0) continue;
    const std::string name = type_->categories[index].name;
    report.add_figure(prefix + name + "/efficiency", Better::higher, scores.efficiency);
    report.add_figure(prefix + name + "/clone_rate", Better::lower, scores.clones);
    const std::string clone_uncertainty =
        scores.clones.denominator == 0 ? "-" : fmt::format("{:.2f}", 100 * scores.clones.uncertainty());
    report.text += fmt::format(
        "{} {:7}/{:7} {:6.2f}% ({:6.2f}%), {:5} ({:5.2f}%) clones, pur {:6.2f}%, hit eff {:6.2f}%, +/- {:5.2f} eff, "
        "{:>5} clones\n",
        row_label(name), scores.efficiency.numerator, scores.efficiency.denominator, 100 * scores.efficiency.value(),
        100 * scores.efficiency_per_event.value(), scores.clones.numerator, 100 * scores.clones.value(),
        100 * scores.purity.value(), 100 * scores.hit_efficiency.value(), 100 * scores.efficiency.uncertainty(),
        clone_uncertainty);
  }
}

void TrackScores::write_resolutions(PhysicsReport& report) const {
  const std::string prefix = std::string(type_->name) + "/";
  report.add_resolution(prefix + "momentum_resolution", "Momentum resolution", momentum_, 100, "%");
  for (size_t bin = 0; bin < momentum_bins; ++bin) {
    const std::string name = momentum_bin_list[bin].name;
    report.add_resolution(prefix + name + "/momentum_resolution", "  for " + name, binned_momentum_[bin], 100, "%");
  }
  report.add_binned(prefix + "momentum_resolution", "", momentum_by_p_);
  report.add_histogram({prefix + "momentum_residual", "(true p - p) / true p", "", momentum_histogram_});
  report.add_pull(prefix + "momentum_pull", "  pull", momentum_pull_);
  report.add_ratio(prefix + "momentum_tail_rate", "Momentum off by over 5%", Better::lower, momentum_tails_);
  report.add_estimate(prefix + "chi2_per_dof", "Mean chi2 per degree of freedom", Better::nearer_one,
                      {chi2_per_dof_.mean(), chi2_per_dof_.mean_uncertainty(), chi2_per_dof_.entries()});

  for (size_t axis = 0; axis < impact_.size(); ++axis) {
    const ImpactScores& scores = impact_[axis];
    const char letter = "xy"[axis];
    report.add_resolution(fmt::format("{}ip_{}_resolution", prefix, letter),
                          fmt::format("Impact parameter resolution in {}", letter), scores.all, 1e3, "um");
    report.add_resolution(fmt::format("{}Pt>1GeV/ip_{}_resolution", prefix, letter), "  for Pt>1GeV", scores.high_pt,
                          1e3, "um");
    report.add_pull(fmt::format("{}ip_{}_pull", prefix, letter), "  pull", scores.pull);
    report.add_histogram({fmt::format("{}ip_{}_residual", prefix, letter), fmt::format("{0} - true {0}", letter), "mm",
                          scores.histogram});
  }
  impact_line_.write(report, prefix);
}

}  // namespace blau
