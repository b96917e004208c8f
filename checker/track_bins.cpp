#include "checker/track_bins.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "stream/math.hpp"

namespace blau {
namespace {

/// It lies below every axis.
constexpr float unknown = -10;

float if_measured(float momentum) { return momentum > 0 ? momentum : unknown; }

/// A state does not say which way its track runs, so one that runs backwards counts as its mirror image.
float eta_of(const Reconstruction::Track& track) {
  if (track.pt > 0) return log((track.p + sqrt(square(track.p) - square(track.pt))) / track.pt);
  if (!track.state) return unknown;
  const float slope = sqrt(square(track.state->tx) + square(track.state->ty));
  return slope > 0 ? log((1 + sqrt(1 + square(slope))) / slope) : unknown;
}

}  // namespace

void TrackBins::Ratios::count(const std::array<float, 5>& values, bool passes) {
  for (size_t axis = 0; axis < by_axis.size(); ++axis) by_axis[axis].count(values[axis], passes);
}

void TrackBins::Ratios::write(PhysicsReport& report, const std::string& name) const {
  for (const BinnedRatio& ratio : by_axis) report.add_binned(name, ratio);
}

void TrackBins::add(std::span<const Reconstruction::Track> tracks, const Truth& truth, const Matches& matches) {
  const auto is_in_velo = [](const TrueParticle& particle) { return particle.in_velo; };
  const auto occupancy = static_cast<float>(std::count_if(truth.particles.begin(), truth.particles.end(), is_in_velo));
  for (size_t category = 0; category < efficiencies_.size(); ++category) {
    for (size_t index = 0; index < truth.particles.size(); ++index) {
      const TrueParticle& particle = truth.particles[index];
      if (!type_->categories[category].holds(particle)) continue;
      const bool is_found = !matches.of_particle[index].empty();
      efficiencies_[category].count({particle.p, particle.pt, particle.eta, particle.phi, occupancy}, is_found);
    }
  }
  for (size_t index = 0; index < tracks.size(); ++index) {
    const Reconstruction::Track& track = tracks[index];
    ghosts_.count({if_measured(track.p), if_measured(track.pt), eta_of(track), track.phi.value_or(unknown), occupancy},
                  matches.is_ghost[index]);
  }
}

void TrackBins::write(PhysicsReport& report) const {
  ghosts_.write(report, fmt::format("{}/ghost_rate", type_->name));
  for (size_t index = 0; index < efficiencies_.size(); ++index) {
    efficiencies_[index].write(report, fmt::format("{}/{}/efficiency", type_->name, type_->categories[index].name));
  }
}

}  // namespace blau
