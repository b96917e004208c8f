// A shower is a cloud of spots of equal energy. The spots lie evenly, like the seeds of a sunflower, so that a few of
// them share the energy among the cells without adding to its fluctuations.

#include "input/simulation/ecal_response.hpp"

#include "device/event/units.hpp"
#include "input/simulation/species.hpp"

namespace blau::simulated {
namespace {

/// The published resolution: 10% / sqrt(E / GeV), and 1%, in quadrature.
constexpr double stochastic_term = 0.10, constant_term = 0.01;
/// A radius holds half of a cloud's energy, and three times that holds 90%. The shower of a photon or an electron has a
/// narrow cloud, and a tail of soft photons that go further.
constexpr double photon_radius = 10 * mm, tail_radius = 60 * mm, tail_share = 0.15;
/// A hadron's shower has a core, from its neutral pions, that is nearly as narrow as a photon's and can pass for one.
/// The rest is a wide halo.
constexpr double core_radius = 15 * mm, halo_radius = 130 * mm, least_core_share = 0.25;
/// A shower's spread along its axis.
constexpr double shower_length = 50 * mm;
constexpr double depth_in_interaction_lengths = 1.1;
/// What a particle that only ionises seems to leave, in the whole depth.
constexpr double minimum_ionising = 400 * MeV;
/// The mean share of a hadron's energy that is seen, if its shower begins at the front.
constexpr double hadron_response = 0.67;
/// In ADC counts.
constexpr double noise = 1.2;

double z_on(const EcalPlane& plane, const Vector& point) {
  return plane.z0 + plane.dzdx * point.x + plane.dzdy * point.y;
}

class Showers {
public:
  Showers(const EcalGeometry& geometry, Random& random) : geometry_(geometry), random_(random) {}

  void add(const Impact& impact) {
    const double kinetic = sqrt(square(impact.momentum) + square(impact.mass)) - impact.mass;
    const int32_t kind = abs(impact.pdg_code);
    if (kind == pdg::photon || kind == pdg::electron) {
      const double z = z_on(geometry_.shower_maximum, impact.position);
      spread(impact, z, photon_radius, (1 - tail_share) * kinetic);
      spread(impact, z, tail_radius, tail_share * kinetic);
    } else if (is_hadron(kind)) {
      add_hadron(impact, kinetic);
    } else {
      ionise(impact, 1, kinetic);
    }
  }

  std::vector<float> energies = std::vector<float>(EcalGeometry::cell_count);

private:
  /// `depth` is 0 at the front and 1 at the back.
  double z_at_depth(const Impact& impact, double depth) const {
    return (1 - depth) * z_on(geometry_.front, impact.position) + depth * z_on(geometry_.back, impact.position);
  }

  void deposit(const Vector& point, double energy) {
    const uint32_t cell =
        geometry_.cell_at(static_cast<float>(point.x), static_cast<float>(point.y), static_cast<float>(point.z));
    if (cell != EcalGeometry::none) energies[cell] += static_cast<float>(energy);
  }

  /// Along the track, from the front to `depth`. Returns the energy that is left.
  double ionise(const Impact& impact, double depth, double kinetic) {
    constexpr int spots = 4;
    const double loss = min(depth * minimum_ionising * (0.9 + 0.1 * random_.exponential()), kinetic);
    for (int spot = 0; spot < spots; ++spot) {
      deposit(impact.at(z_at_depth(impact, depth * (spot + 0.5) / spots)), loss / spots);
    }
    return kinetic - loss;
  }

  /// A third of hadrons only ionise. The later that the others interact, the more leaks out at the back.
  void add_hadron(const Impact& impact, double kinetic) {
    const double depth = min(random_.exponential() / depth_in_interaction_lengths, 1.);
    if (charge(impact.pdg_code) != 0) kinetic = ionise(impact, depth, kinetic);
    if (depth == 1) return;
    const double seen = min(hadron_response * sqrt(1 - depth) * random_.gamma(5) / 5, 1.);
    const double z = z_at_depth(impact, (1 + 2 * depth) / 3), core = seen * random_.uniform(least_core_share, 1);
    spread(impact, z, core_radius, core * kinetic);
    spread(impact, z, halo_radius, (seen - core) * kinetic);
  }

  /// The density falls with the distance r from the axis as 1 / (r^2 + radius^2)^2.
  void spread(const Impact& impact, double z, double radius, double energy) {
    constexpr double contained = 0.99, most_spots = 100;
    constexpr SineAndCosine golden_angle{0.67549029F, -0.73736888F};
    const double error = sqrt(square(stochastic_term) * GeV * energy + square(constant_term * energy));
    const double measured = max(energy + error * random_.quick_normals().first, 0.);
    const int spots = 1 + static_cast<int>(min(sqrt(energy / (16 * MeV)), most_spots));
    const double share = 1. / spots, offset = random_.uniform();
    const Vector centre = impact.at(z);
    SineAndCosine angle = random_.azimuth();
    for (int spot = 0; spot < spots; ++spot) {
      const double inside = contained * (spot + offset) * share, distance = radius * sqrt(inside / (1 - inside));
      const Vector along = (shower_length * random_.quick_normals().first) * impact.direction;
      deposit(centre + along + distance * Vector{angle.cosine, angle.sine, 0}, measured * share);
      angle = {angle.sine * golden_angle.cosine + angle.cosine * golden_angle.sine,
               angle.cosine * golden_angle.cosine - angle.sine * golden_angle.sine};
    }
  }

  const EcalGeometry& geometry_;
  Random& random_;
};

}  // namespace

std::vector<float> shower_in_ecal(const EcalGeometry& geometry, const std::vector<Impact>& impacts, Random& random) {
  Showers showers(geometry, random);
  for (const Impact& impact : impacts) showers.add(impact);
  return std::move(showers.energies);
}

std::vector<int32_t> digitise_ecal(const EcalGeometry& geometry, const std::vector<float>& energies, Random& random) {
  std::vector<int32_t> counts(EcalGeometry::cell_count);
  for (uint32_t cell = 0; cell < EcalGeometry::cell_count; ++cell) {
    // A cell without a gain is dead.
    const float signal = geometry.gains[cell] > 0 ? energies[cell] / geometry.gains[cell] : 0;
    const auto jitter = static_cast<float>(noise * random.quick_normals().first);
    counts[cell] = to_int(floor(signal + geometry.pedestal + jitter + 0.5F));
  }
  return counts;
}

}  // namespace blau::simulated
