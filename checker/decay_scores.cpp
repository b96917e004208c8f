#include "checker/decay_scores.hpp"

#include <fmt/core.h>

#include <cmath>

#include "device/event/units.hpp"
#include "stream/math.hpp"

namespace blau {
namespace {

struct Species {
  int32_t pdg_code;
  double mass;
};

constexpr Species muon{13, 105.658 * MeV}, pion{211, 139.570 * MeV}, kaon{321, 493.677 * MeV};

struct Mode {
  const char *name, *label;
  Species mother, heavier, lighter;
};

constexpr std::array<Mode, DecayScores::mode_count> modes{{
    {"d0", "D0 -> K pi", {421, 1864.84 * MeV}, kaon, pion},
    {"jpsi", "J/psi -> mu mu", {443, 3096.90 * MeV}, muon, muon},
    {"ks", "KS -> pi pi", {310, 497.611 * MeV}, pion, pion},
}};

using Momentum = std::array<double, 3>;

Momentum momentum_of(const TrueParticle& particle) {
  const double pt = particle.pt, phi = particle.phi;
  return {pt * std::cos(phi), pt * std::sin(phi), pt * std::sinh(double{particle.eta})};
}

Momentum momentum_of(const Reconstruction::Track& track) {
  const Reconstruction::State line = track.state.value_or(Reconstruction::State{});
  const double pz = track.p / std::hypot(1.0, line.tx, line.ty);
  return {pz * line.tx, pz * line.ty, pz};
}

double mass_of(const Mode& mode, const Momentum& a, const Momentum& b) {
  const auto size = [](const Momentum& p) { return std::hypot(p[0], p[1], p[2]); };
  const double energy = std::hypot(size(a), mode.heavier.mass) + std::hypot(size(b), mode.lighter.mass);
  return std::sqrt(square(energy) - square(size({a[0] + b[0], a[1] + b[1], a[2] + b[2]})));
}

bool is_whole_decay(const Mode& mode, const TrueParticle& heavier, const TrueParticle& lighter) {
  // The truth lists no neutral daughters, but they show as missing mass.
  constexpr double most_missing = 5 * MeV;
  return heavier.key != lighter.key && heavier.mother_key == lighter.mother_key &&
         abs(heavier.mother_pdg_code) == mode.mother.pdg_code && abs(heavier.pdg_code) == mode.heavier.pdg_code &&
         abs(lighter.pdg_code) == mode.lighter.pdg_code &&
         abs(mass_of(mode, momentum_of(heavier), momentum_of(lighter)) - mode.mother.mass) < most_missing;
}

}  // namespace

void DecayScores::add(std::span<const Reconstruction::Pair> pairs, std::span<const Reconstruction::Track> long_tracks,
                      const Truth& truth, const Matches& matches) {
  ++events_;
  std::vector<const TrueParticle*> particle_of(long_tracks.size());
  for (size_t index = 0; index < truth.particles.size(); ++index) {
    for (const Match& match : matches.of_particle[index]) particle_of[match.track] = &truth.particles[index];
  }
  for (const Reconstruction::Pair& pair : pairs) {
    uint32_t heavier = pair.first, lighter = pair.second;
    if (particle_of[heavier] == nullptr || particle_of[lighter] == nullptr) continue;
    if (abs(particle_of[lighter]->pdg_code) == kaon.pdg_code) std::swap(heavier, lighter);
    for (size_t mode = 0; mode < modes.size(); ++mode) {
      if (!is_whole_decay(modes[mode], *particle_of[heavier], *particle_of[lighter])) continue;
      const double mass = mass_of(modes[mode], momentum_of(long_tracks[heavier]), momentum_of(long_tracks[lighter]));
      const float z_residual = pair.z - particle_of[heavier]->z;
      modes_[mode].mass.add(static_cast<float>(mass - modes[mode].mother.mass));
      modes_[mode].z.add(z_residual);
      modes_[mode].z_pull.add(z_residual / sqrt(pair.z_variance));
    }
  }
}

void DecayScores::merge(const DecayScores& other) {
  events_ += other.events_;
  for (size_t mode = 0; mode < modes.size(); ++mode) {
    modes_[mode].mass.merge(other.modes_[mode].mass);
    modes_[mode].z.merge(other.modes_[mode].z);
    modes_[mode].z_pull.merge(other.modes_[mode].z_pull);
  }
}

void DecayScores::write(PhysicsReport& report) const {
  const size_t start = report.text.size();
  for (size_t mode = 0; mode < modes.size(); ++mode) {
    const std::string prefix = fmt::format("decay/{}/", modes[mode].name);
    report.add_resolution(prefix + "mass_resolution", fmt::format("{} mass resolution", modes[mode].label),
                          modes_[mode].mass, 1, "MeV");
    report.add_resolution(prefix + "z_resolution", "  vertex resolution in z", modes_[mode].z, 1e3, "um");
    report.add_pull(prefix + "z_pull", "  pull", modes_[mode].z_pull);
  }
  if (report.text.size() == start) return;
  report.text.insert(start, fmt::format("\ndecay_validator validation: {} events\n", events_));
}

}  // namespace blau
