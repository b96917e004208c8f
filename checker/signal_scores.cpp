#include "checker/signal_scores.hpp"

#include <fmt/core.h>

#include "host/selection/compiled_menu.hpp"

namespace blau {
namespace {

std::string percentage(const Ratio& ratio) {
  if (ratio.denominator == 0) return fmt::format("{:>8}{:9}", "-", "");
  return fmt::format("{:8.1f} +/- {:4.1f}", 100 * ratio.value(), 100 * ratio.uncertainty());
}

/// The rows do not start with a line's name, so that a script that looks for its rate finds only that.
std::string table_row(const std::array<std::string, 4>& cells, const std::string& label) {
  return fmt::format("{:>17}{:>17}{:>17}{:>17}   {}\n", cells[0], cells[1], cells[2], cells[3], label);
}

}  // namespace

void SignalScores::Efficiencies::add(const Verdict& verdict, float pt) {
  any.count(verdict.fired);
  tos.count(verdict.is_tos);
  any_by_pt.count(pt, verdict.fired);
  tos_by_pt.count(pt, verdict.is_tos);
}

std::vector<SignalScores::Verdict> SignalScores::judge(std::span<const Reconstruction::FiredLine> fired,
                                                       const Truth& truth) const {
  std::vector<const Reconstruction::Candidate*> candidates;
  for (const Reconstruction::FiredLine& line : fired) {
    for (const Reconstruction::Candidate& candidate : line.candidates) candidates.push_back(&candidate);
  }
  const std::vector<bool> is_own = are_signal(candidates, truth);

  std::vector<Verdict> verdicts(menu_->line_names.size());
  Verdict physics, all;
  size_t next = 0;
  for (const Reconstruction::FiredLine& line : fired) {
    Verdict& verdict = verdicts.at(line.number);
    verdict = {.fired = true, .is_incomplete = line.has_more_candidates};
    for (const Reconstruction::Candidate& candidate : line.candidates) {
      add_to(verdict, {.is_tos = is_own[next++],
                       .has_tracks = !candidate.tracks.empty(),
                       .has_photons = !candidate.photons.empty()});
    }
    if (menu_->is_physics_line(line.number)) add_to(physics, verdict);
    add_to(all, verdict);
  }
  verdicts.insert(verdicts.end(), {physics, all});
  return verdicts;
}

void SignalScores::add(std::span<const Reconstruction::FiredLine> fired, const Truth& truth) {
  if (menu_ == nullptr) return;
  const std::optional<SignalDecay> decay = find_signal(truth);
  if (!decay) return;
  knows_photons_ |= decay->has_photons;
  const std::vector<Verdict> verdicts = judge(fired, truth);
  scores_.resize(verdicts.size());
  bool is_undecided = false;
  for (size_t row = 0; row < verdicts.size(); ++row) {
    const Verdict& verdict = verdicts[row];
    scores_[row].all.add(verdict, decay->pt);
    if (decay->is_reconstructible) scores_[row].reconstructible.add(verdict, decay->pt);
    add_to(scores_[row].seen, verdict);
    is_undecided |= verdict.is_incomplete && !verdict.is_tos;
  }
  if (is_undecided) ++undecided_events_;
}

void SignalScores::write(PhysicsReport& report) const {
  if (scores_.empty()) return;
  const size_t lines = menu_->line_names.size();
  const Scores &physics = scores_[lines], &all = scores_[lines + 1];
  report.text += fmt::format("\nEfficiency on signal, in %: {} events hold signal, and in {} it is reconstructible\n",
                             all.all.any.denominator, all.reconstructible.any.denominator);
  report.text += table_row({"Any decision", "TOS", "Reconstructible", "and TOS"}, "Lines that fired");
  for (size_t line = 0; line < lines; ++line) {
    write_row(report, menu_->line_names[line], menu_->line_names[line], scores_[line], Figure::Use::summary);
  }
  // No line can have these names, which hold a hyphen.
  if (menu_->has_physics_lines()) write_row(report, "physics-lines", "Physics lines", physics, Figure::Use::reference);
  write_row(report, "all-lines", "All lines", all, Figure::Use::reference);
  if (undecided_events_ > 0) {
    report.text += fmt::format(
        "In {} events a line had more candidates than were reported, and none of those was "
        "the signal's. They count as not TOS for that line.\n",
        undecided_events_);
  }
}

void SignalScores::write_row(PhysicsReport& report, const std::string& name, const std::string& label,
                             const Scores& scores, Figure::Use use) const {
  const Verdict& seen = scores.seen;
  // A line on the whole event has no candidates, and photons can be judged only if the truth lists the signal's.
  const bool has_tos = !seen.fired || seen.has_tracks || (seen.has_photons && knows_photons_);
  std::array<std::string, 4> cells;
  auto cell = cells.begin();
  const auto add = [&](const std::string& figure, const Ratio& ratio, const BinnedRatio& by_pt) {
    *cell++ = percentage(ratio);
    const std::string full_name = fmt::format("signal/{}/{}", name, figure);
    report.add_figure(full_name, Better::higher, ratio, use);
    if (seen.fired && ratio.denominator > 0) report.add_binned(full_name, by_pt);
  };
  const auto add_both = [&](const std::string& prefix, const Efficiencies& efficiencies) {
    add(prefix + "efficiency", efficiencies.any, efficiencies.any_by_pt);
    add(prefix + "tos_efficiency", has_tos ? efficiencies.tos : Ratio{}, efficiencies.tos_by_pt);
  };
  add_both("", scores.all);
  add_both("reconstructible/", scores.reconstructible);
  if (seen.fired || use == Figure::Use::reference) report.text += table_row(cells, label);
}

}  // namespace blau
