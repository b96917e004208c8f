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

constexpr Species muon{13, 105.658 * MeV}, pion{211, 139.570 * MeV}, kaon{321, 493.677 * MeV},
    proton{2212, 938.272 * MeV};

struct Mode {
  const char *name, *label;
  Species mother, heavier, lighter;
  /// Of its histogram, on either side of the true mass.
  double window;
};

constexpr std::array<Mode, 4> modes{{
    {"d0", "D0 -> K pi", {421, 1864.84 * MeV}, kaon, pion, 50 * MeV},
    {"jpsi", "J/psi -> mu mu", {443, 3096.90 * MeV}, muon, muon, 100 * MeV},
    {"ks", "KS -> pi pi", {310, 497.611 * MeV}, pion, pion, 40 * MeV},
    {"lambda", "Lambda -> p pi", {3122, 1115.683 * MeV}, proton, pion, 15 * MeV},
}};

using Momentum = std::array<double, 3>;

Momentum momentum_of(const TrueParticle& particle) {
  const double pt = particle.pt, phi = particle.phi;
  return {pt * std::cos(phi), pt * std::sin(phi), pt * std::sinh(double{particle.eta})};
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

DecayScores::DecayScores(const char* name) : name_(name) {
  for (const Mode& mode : modes) modes_.push_back({{mode.mother.mass - mode.window, mode.mother.mass + mode.window}});
}

void DecayScores::add(std::span<const Reconstruction::Pair> pairs, const Truth& truth, const Matches& matches) {
  ++events_;
  std::vector<const TrueParticle*> particle_of(matches.is_ghost.size());
  for (size_t index = 0; index < truth.particles.size(); ++index) {
    for (const Match& match : matches.of_particle[index]) particle_of[match.track] = &truth.particles[index];
  }
  for (const Reconstruction::Pair& pair : pairs) {
    uint32_t heavier = pair.first, lighter = pair.second;
    if (particle_of[heavier] == nullptr || particle_of[lighter] == nullptr) continue;
    // The codes of these species rise with their masses.
    const bool is_swapped = abs(particle_of[lighter]->pdg_code) > abs(particle_of[heavier]->pdg_code);
    if (is_swapped) std::swap(heavier, lighter);
    for (size_t mode = 0; mode < modes.size(); ++mode) {
      if (!is_whole_decay(modes[mode], *particle_of[heavier], *particle_of[lighter])) continue;
      const double mass = mass_of(modes[mode], pair.momenta[is_swapped ? 1 : 0], pair.momenta[is_swapped ? 0 : 1]);
      const float z_residual = pair.z - particle_of[heavier]->z;
      const auto mass_residual = static_cast<float>(mass - modes[mode].mother.mass);
      modes_[mode].peak.add(mass);
      modes_[mode].mass.add(mass_residual);
      modes_[mode].mass_by_charge[particle_of[heavier]->charge > 0 ? 0 : 1].add(mass_residual);
      modes_[mode].z.add(z_residual);
      if (pair.z_variance > 0) modes_[mode].z_pull.add(z_residual / sqrt(pair.z_variance));
    }
  }
}

void DecayScores::write(PhysicsReport& report) const {
  const size_t start = report.text.size();
  for (size_t mode = 0; mode < modes.size(); ++mode) {
    const std::string prefix = fmt::format("{}/{}/", name_, modes[mode].name);
    report.add_histogram({prefix + "mass", fmt::format("{} mass", modes[mode].label), "MeV", modes_[mode].peak});
    report.add_resolution(prefix + "mass_resolution", fmt::format("{} mass resolution", modes[mode].label),
                          modes_[mode].mass, 1, "MeV");
    const auto add_peak = [&](const std::string& name, const std::string& label, const Residuals& residuals) {
      const double mass = modes[mode].mother.mass;
      report.add_estimate(prefix + name, label, Better::nearer_one,
                          {1 + residuals.median() / mass, residuals.median_uncertainty() / mass, residuals.entries()});
    };
    add_peak("mass_ratio", "  peak over true mass", modes_[mode].mass);
    add_peak("positive/mass_ratio", "    leading daughter positive", modes_[mode].mass_by_charge[0]);
    add_peak("negative/mass_ratio", "    leading daughter negative", modes_[mode].mass_by_charge[1]);
    report.add_resolution(prefix + "z_resolution", "  vertex resolution in z", modes_[mode].z, 1e3, "um");
    report.add_pull(prefix + "z_pull", "  pull", modes_[mode].z_pull);
  }
  if (report.text.size() == start) return;
  report.text.insert(start, fmt::format("\n{}_validator validation: {} events\n", name_, events_));
}

}  // namespace blau
