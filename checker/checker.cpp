#include "checker/checker.hpp"

#include <algorithm>

#include "checker/lost_particles.hpp"
#include "host/event/odin_bank.hpp"
#include "host/event/truth_banks.hpp"
#include "host/selection/compiled_menu.hpp"
#include "stream/error.hpp"
#include "stream/results.hpp"

namespace blau {
namespace {

Reconstruction without_absent_detectors(Reconstruction reconstruction, const RawEvent& event) {
  if (!has_bank(event, BankType::ut)) reconstruction.velo_ut_tracks.reset();
  if (!has_bank(event, BankType::scifi)) reconstruction.long_tracks.reset();
  if (!has_bank(event, BankType::ut) || !has_bank(event, BankType::scifi)) reconstruction.downstream_tracks.reset();
  if (!has_bank(event, BankType::muon)) reconstruction.has_muon_identification = false;
  return reconstruction;
}

/// Nearly all UT hits on tracks are a true particle's, however wrong the tracks, unless the truth numbers the strips
/// in another way.
bool has_other_ut_ids(const Reconstruction& reconstruction, const Truth& truth) {
  constexpr uint64_t fewest_hits = 40;
  constexpr double least_known_share = 0.2;
  const auto& tracks = reconstruction.velo_ut_tracks;
  if (!tracks) return false;
  std::vector<uint32_t> true_ids;
  for (const TrueParticle& particle : truth.particles) {
    true_ids.insert(true_ids.end(), particle.ut_ids.begin(), particle.ut_ids.end());
  }
  std::sort(true_ids.begin(), true_ids.end());
  Ratio known;
  for (const Reconstruction::Track& track : *tracks) {
    for (const uint32_t& id : track.ids) {
      if (count_hits({&id, 1}).ut != 0) known.count(std::binary_search(true_ids.begin(), true_ids.end(), id));
    }
  }
  return known.denominator >= fewest_hits && known.value() < least_known_share;
}

}  // namespace

void Checker::add(const Results& results, uint32_t index, const RawEvent& event) {
  if (menu_ != nullptr) overlaps_.add(fired_lines(results, index));
  const std::optional<Truth> truth = read_truth(event);
  if (!truth) return;
  if (const auto lines = fired_lines_of(results, index)) signal_.add(*lines, *truth);
  const Reconstruction reconstruction = without_absent_detectors(reconstruction_of(results, index), event);
  const EventMatches matches = match_event(reconstruction, *truth);
  losses_.add(find_odin(event).value_or(Odin{}), *truth, losses_of(results, index, *truth, matches));
  if (results.status(index).stop == Stop::filtered) {
    ++filtered_events_;
  } else {
    score(reconstruction, *truth, matches);
  }
}

void Checker::add(Reconstruction reconstruction, const RawEvent& event) {
  if (const std::optional<Truth> truth = read_truth(event)) {
    add(without_absent_detectors(std::move(reconstruction), event), *truth);
  }
}

std::optional<Truth> Checker::read_truth(const RawEvent& event) {
  try {
    std::optional<Truth> truth = decode_truth(event);
    if (!truth) ++events_without_truth_;
    return truth;
  } catch (const Error&) {
    ++events_with_damaged_truth_;
    return std::nullopt;
  }
}

void Checker::add(const Reconstruction& reconstruction, const Truth& truth) {
  score(reconstruction, truth, match_event(reconstruction, truth));
}

void Checker::score(const Reconstruction& reconstruction, const Truth& truth, const EventMatches& matches) {
  ++events_;
  if (has_other_ut_ids(reconstruction, truth)) ++events_with_other_ut_;
  if (const auto& tracks = reconstruction.velo_tracks) velo_.add(*tracks, truth, matches.velo);
  if (const auto& tracks = reconstruction.velo_ut_tracks) velo_ut_.add(*tracks, truth, matches.velo_ut);
  if (const auto& tracks = reconstruction.long_tracks) {
    long_.add(*tracks, truth, matches.long_tracks);
    if (reconstruction.has_muon_identification) muons_.add(*tracks, truth, matches.long_tracks);
    if (reconstruction.has_calorimeter) ecal_.add(*tracks, reconstruction.photon_pairs, truth, matches.long_tracks);
    if (reconstruction.pairs) decays_.add(*reconstruction.pairs, truth, matches.long_tracks);
  }
  if (const auto& tracks = reconstruction.downstream_tracks) {
    downstream_.add(*tracks, truth, matches.downstream);
    downstream_decays_.add(reconstruction.downstream_pairs, truth, matches.downstream);
  }
  // Particles without any collision mean that the vertices were not recorded.
  const bool knows_vertices = !truth.vertices.empty() || truth.particles.empty();
  if (reconstruction.vertices && knows_vertices) vertices_.add(*reconstruction.vertices, truth.vertices);
}

void Checker::merge(const Checker& other) { add_sums(*this, other); }

PhysicsReport Checker::report() const {
  PhysicsReport report{.events = events_, .filtered_events = filtered_events_};
  velo_.write(report);
  vertices_.write(report);
  velo_ut_.write(report);
  long_.write(report);
  downstream_.write(report);
  losses_.write(report);
  muons_.write(report);
  ecal_.write(report);
  decays_.write(report);
  downstream_decays_.write(report);
  signal_.write(report);
  if (menu_ != nullptr) overlaps_.write(report, menu_->line_names);
  if (filtered_events_ > 0) {
    report.warnings.push_back(fmt::format(
        "{} events were not checked, because a filter such as the global event cut rejected them.", filtered_events_));
  }
  if (events_without_truth_ > 0) {
    report.warnings.push_back(
        fmt::format("{} events were not checked, because they have no Monte Carlo truth.", events_without_truth_));
  }
  if (events_with_damaged_truth_ > 0) {
    report.warnings.push_back(
        fmt::format("{} events were not checked, because their truth is damaged. 'blau inspect' says how.",
                    events_with_damaged_truth_));
  }
  if (events_with_other_ut_ > 0) {
    report.warnings.push_back(fmt::format(
        "in {} events the truth's UT IDs belong to another geometry, so the VELO-UT figures and the purity of long "
        "tracks are wrong. Give -g a UT geometry of the same age as the events.",
        events_with_other_ut_));
  }
  return report;
}

}  // namespace blau
