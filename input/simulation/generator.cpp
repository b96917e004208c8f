// A parametrised generator: particles are drawn one by one from inclusive spectra, so it has no jets and conserves
// nothing. Its numbers are set so that the charged particles resemble those of LHCb's minimum-bias simulation.

#include "input/simulation/generator.hpp"

#include <array>

#include "device/event/units.hpp"
#include "input/simulation/decay.hpp"
#include "input/simulation/species.hpp"

namespace blau::simulated {
namespace {

constexpr double elastic_share = 0.17;
/// Hadrons per unit of pseudorapidity on the plateau, in an average inelastic collision.
constexpr double plateau_density = 9.0;
/// Further back nothing reaches the VELO, and further forward everything stays in the beam pipe.
constexpr double lowest_eta = -5.5, highest_eta = 7.5;
/// Pairs in an average inelastic collision.
constexpr double charm_pairs = 0.2, beauty_pairs = 0.007;

struct Yield {
  int32_t pdg_code;
  double share;
  double mean_pt;
};

constexpr std::array<Yield, 14> light_hadrons{{{pdg::pion, 0.413, 470 * MeV},
                                               {pdg::pi_zero, 0.255, 460 * MeV},
                                               {pdg::kaon, 0.062, 660 * MeV},
                                               {pdg::rho, 0.045, 720 * MeV},
                                               {pdg::proton, 0.046, 760 * MeV},
                                               {pdg::neutron, 0.046, 760 * MeV},
                                               {pdg::eta, 0.045, 680 * MeV},
                                               {pdg::k_short, 0.028, 660 * MeV},
                                               {pdg::k_long, 0.028, 660 * MeV},
                                               {pdg::lambda, 0.016, 850 * MeV},
                                               {pdg::sigma_minus, 0.006, 850 * MeV},
                                               {pdg::sigma_plus, 0.004, 850 * MeV},
                                               {pdg::phi, 0.004, 850 * MeV},
                                               {pdg::xi, 0.002, 950 * MeV}}};
constexpr std::array<Yield, 3> charm_hadrons{
    {{pdg::d_zero, 0.62, 2 * GeV}, {pdg::d_plus, 0.26, 2 * GeV}, {pdg::d_s, 0.12, 2 * GeV}}};
constexpr std::array<Yield, 3> beauty_hadrons{
    {{pdg::b_zero, 0.44, 5 * GeV}, {pdg::b_plus, 0.44, 5 * GeV}, {pdg::b_s, 0.12, 5 * GeV}}};

template <size_t count>
const Yield& choose(const std::array<Yield, count>& yields, Random& random) {
  double left = random.uniform();
  for (const Yield& yield : yields) {
    left -= yield.share;
    if (left < 0) return yield;
  }
  return yields.back();
}

/// Hagedorn's spectrum, pT (1 + pT / p0)^-(n + 2), which is that of a ratio of two gamma variables.
double draw_pt(double mean, int n, Random& random) {
  const double soft = random.gamma(2);
  return mean * (n - 1) / 2 * soft / random.gamma(n);
}

Particle draw_particle(int32_t pdg_code, double pt, double eta, Random& random) {
  const double growth = exp(static_cast<float>(eta));
  const SineAndCosine azimuth = random.azimuth();
  const int32_t code = random.chance(0.5) ? pdg_code : antiparticle(pdg_code);
  return make_particle(code, pt * Vector{azimuth.cosine, azimuth.sine, (growth - 1 / growth) / 2}, random);
}

/// `activity` is the multiplicity, relative to that of an average inelastic collision.
void add_light_hadrons(Collision& collision, double activity, Random& random) {
  const double hardness = 0.88 + 0.07 * min(activity, 4.);
  for (uint32_t left = random.poisson(activity * plateau_density * (highest_eta - lowest_eta)); left > 0; --left) {
    const double eta = random.uniform(lowest_eta, highest_eta);
    if (!random.chance(1 / (1 + exp(static_cast<float>((abs(eta) - 6.3) / 0.9))))) continue;
    const Yield& yield = choose(light_hadrons, random);
    const double forward_softening = 1.06 - 0.006 * square(eta);
    const double pt = draw_pt(yield.mean_pt * hardness * forward_softening, 5, random);
    collision.push_back(draw_particle(yield.pdg_code, pt, eta, random));
  }
}

/// One hadron of a quark pair. The two are near each other in pseudorapidity.
void add_heavy_hadron(Collision& collision, const std::array<Yield, 3>& yields, double pair_eta, Random& random) {
  const Yield& yield = choose(yields, random);
  const double pt = draw_pt(yield.mean_pt, 8, random);
  const double eta = pair_eta + random.normal();
  collision.push_back(draw_particle(yield.pdg_code, pt, eta, random));
}

void add_heavy_pairs(Collision& collision, const std::array<Yield, 3>& yields, double mean, Random& random) {
  for (uint32_t left = random.poisson(mean); left > 0; --left) {
    const double eta = random.uniform(-5, 5);
    add_heavy_hadron(collision, yields, eta, random);
    add_heavy_hadron(collision, yields, eta, random);
  }
}

void add_underlying_event(Collision& collision, double activity, Random& random) {
  add_light_hadrons(collision, activity, random);
  add_heavy_pairs(collision, charm_hadrons, activity * charm_pairs, random);
  add_heavy_pairs(collision, beauty_hadrons, activity * beauty_pairs, random);
  decay_short_lived(collision, 0, random);
}

void force_decay(Collision& collision, size_t mother, const ForcedDecay& forced, Random& random) {
  if (forced.daughters.empty()) return;
  std::vector<int32_t> codes;
  codes.reserve(forced.daughters.size());
  for (const ForcedDecay& daughter : forced.daughters) codes.push_back(daughter.pdg_code);
  const size_t first = collision.size();
  append_decay(collision, mother, decay_to(collision[mother], codes, random), random);
  for (size_t k = 0; k < codes.size(); ++k) force_decay(collision, first + k, forced.daughters[k], random);
}

/// Every final particle is born inside the VELO, between 10 and 400 mrad from the beam.
bool in_acceptance(const Collision& chain) {
  for (const Particle& particle : chain) {
    if (particle.decayed) continue;
    const double slope = transverse(particle.momentum) / particle.momentum.z;
    if (slope < 0.01 || slope > 0.42 || particle.origin.z > 500 * mm || transverse(particle.origin) > 30 * mm) {
      return false;
    }
  }
  return true;
}

}  // namespace

const std::vector<Sample>& samples() {
  using namespace pdg;
  static const std::vector<ForcedDecay> muons{{muon}, {-muon}};
  static const ForcedDecay phi_to_kaons{phi, {{kaon}, {-kaon}}};
  static const std::vector<Sample> all{
      {"minbias", "Minimum bias: proton-proton collisions as they come", {}},
      {"bs_phiphi", "Bs -> phi phi, each phi -> K+ K-", {b_s, {phi_to_kaons, phi_to_kaons}}, 5 * GeV},
      {"bs_jpsiphi", "Bs -> J/psi phi, to mu+ mu- K+ K-", {b_s, {{j_psi, muons}, phi_to_kaons}}, 5 * GeV},
      {"d0_kpi", "D0 -> K- pi+, from the collision point", {d_zero, {{-kaon}, {pion}}}, 2.3 * GeV},
      {"ks_mumu", "Ks -> mu+ mu-, inside the VELO", {k_short, muons}, 700 * MeV},
      {"z_mumu", "Z -> mu+ mu-", {z_boson, muons}, 14 * GeV}};
  return all;
}

Collision generate_minimum_bias(Random& random) {
  Collision collision;
  if (random.chance(elastic_share)) return collision;
  // Multiplicities spread almost as widely as an exponential, but the very lowest are rarer.
  const double activity = random.gamma(random.chance(0.45) ? 2 : 1) / 1.45;
  add_underlying_event(collision, activity, random);
  return collision;
}

Collision generate_signal(const Sample& sample, Random& random) {
  const int32_t code = sample.signal.pdg_code;
  Collision collision;
  double eta = 0;
  do {
    // Production falls towards the beam.
    eta = 1.5 + abs(2.2 * random.normal());
    const double pt = draw_pt(sample.mean_pt, 8, random);
    collision = {draw_particle(code, pt, eta, random)};
    collision.front().signal = true;
    force_decay(collision, 0, sample.signal, random);
  } while (!in_acceptance(collision));
  if (code / 100 == 5) add_heavy_hadron(collision, beauty_hadrons, eta, random);
  if (code / 100 == 4) add_heavy_hadron(collision, charm_hadrons, eta, random);
  // Busy collisions are the likelier to make any given particle.
  const double activity = random.gamma(4) * 0.45;
  add_underlying_event(collision, activity, random);
  return collision;
}

}  // namespace blau::simulated
