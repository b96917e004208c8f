#include "input/simulation/true_particles.hpp"

#include <algorithm>
#include <array>

#include "device/event/units.hpp"
#include "input/simulation/sort_by_key.hpp"
#include "input/simulation/species.hpp"

namespace blau::simulated {
namespace {

/// Hands out the hits of one detector, particle by particle in rising order.
class HitsByParticle {
public:
  explicit HitsByParticle(std::vector<TrueHit> hits) : hits_(std::move(hits)) {
    sort_by_key(hits_, [](const TrueHit& hit) { return hit.particle; });
  }

  /// Fills `ids`. Returns a mask of the planes with a hit, of which only the first 32 fit, and their number.
  std::pair<uint32_t, uint32_t> take(uint32_t particle, std::vector<uint32_t>& ids) {
    uint32_t mask = 0, planes = 0;
    if (next_ < hits_.size() && hits_[next_].particle == particle) ids.reserve(16);
    for (; next_ < hits_.size() && hits_[next_].particle == particle; ++next_) {
      const TrueHit& hit = hits_[next_];
      if (ids.empty() || hit.plane != hits_[next_ - 1].plane) ++planes;
      if (ids.empty() || hit.lhcb_id != ids.back()) ids.push_back(hit.lhcb_id);
      if (hit.plane < 32) mask |= 1U << hit.plane;
    }
    return {mask, planes};
  }

private:
  std::vector<TrueHit> hits_;
  size_t next_ = 0;
};

bool in_both_ut_stations(uint32_t layers) { return (layers & 0b0011) != 0 && (layers & 0b1100) != 0; }

bool x_and_stereo_in_each_station(uint32_t layers) {
  for (int station = 0; station < 3; ++station, layers >>= 4) {
    if ((layers & 0b1001) == 0 || (layers & 0b0110) == 0) return false;
  }
  return true;
}

bool has_quark(int32_t pdg_code, int quark) {
  const int code = abs(pdg_code);
  return is_hadron(code) && (code / 10 % 10 == quark || code / 100 % 10 == quark || code / 1000 % 10 == quark);
}

bool is_long_lived_strange(int32_t pdg_code) {
  constexpr std::array<int32_t, 9> codes{130, 310, 3112, 3122, 3212, 3222, 3312, 3322, 3334};
  return std::find(codes.begin(), codes.end(), abs(pdg_code)) != codes.end();
}

/// The checker needs these even if they leave no hit, to judge the lines' efficiency on signal.
bool is_visible_signal(const Particle& particle) {
  if (!particle.signal || particle.decayed) return false;
  return particle.pdg_code == pdg::photon || charge(particle.pdg_code) != 0;
}

void describe_production(const Particle& particle, TrueParticle& truth) {
  const Vector& momentum = particle.momentum;
  truth.pdg_code = particle.pdg_code;
  truth.charge = static_cast<float>(charge(particle.pdg_code));
  truth.p = static_cast<float>(length(momentum));
  truth.pt = static_cast<float>(transverse(momentum));
  const auto along = static_cast<float>(momentum.z);
  truth.eta = copy_sign(log((truth.p + abs(along)) / max(truth.pt, 1e-6F * truth.p)), along);
  truth.phi = atan2(static_cast<float>(momentum.y), static_cast<float>(momentum.x));
  truth.x = static_cast<float>(particle.origin.x);
  truth.y = static_cast<float>(particle.origin.y);
  truth.z = static_cast<float>(particle.origin.z);
  truth.from_signal = particle.signal;
}

void describe_ancestry(const std::vector<Particle>& particles, TrueParticle& truth) {
  const int32_t mother = particles[truth.key].mother;
  truth.mother_key = mother == Particle::no_mother ? truth.key : mother;
  truth.mother_pdg_code = particles[truth.mother_key].pdg_code;
  truth.from_strange = mother != Particle::no_mother && is_long_lived_strange(truth.mother_pdg_code) &&
                       transverse(particles[mother].origin) < 5 * mm;
  truth.ancestor_key = truth.key;
  for (int32_t index = mother; index != Particle::no_mother; index = particles[index].mother) {
    const Particle& ancestor = particles[index];
    const bool beauty = has_quark(ancestor.pdg_code, 5), charm = has_quark(ancestor.pdg_code, 4);
    truth.from_beauty |= beauty;
    truth.from_charm |= charm;
    if (!beauty && !charm && !is_heavy_boson(ancestor.pdg_code)) continue;
    truth.ancestor_key = index;
    truth.ancestor_pdg_code = ancestor.pdg_code;
    truth.ancestor_pt = static_cast<float>(transverse(ancestor.momentum));
    truth.ancestor_lifetime = static_cast<float>(ancestor.lifetime);
  }
}

}  // namespace

Truth make_truth(const std::vector<Particle>& particles, const std::vector<Vector>& collision_points, TrueHits hits) {
  Truth truth;
  for (const Vector& point : collision_points) truth.vertices.push_back({0, point.x, point.y, point.z});
  HitsByParticle velo(std::move(hits.velo)), ut(std::move(hits.ut)), scifi(std::move(hits.scifi));
  for (uint32_t index = 0; index < particles.size(); ++index) {
    TrueParticle particle{.key = index};
    particle.in_velo = velo.take(index, particle.velo_ids).second >= 3;
    particle.in_ut = in_both_ut_stations(ut.take(index, particle.ut_ids).first);
    particle.in_scifi = x_and_stereo_in_each_station(scifi.take(index, particle.scifi_ids).first);
    const bool has_hits = !particle.velo_ids.empty() || !particle.ut_ids.empty() || !particle.scifi_ids.empty();
    if (!has_hits && !is_visible_signal(particles[index])) continue;
    particle.is_long = particle.in_velo && particle.in_scifi;
    particle.is_downstream = particle.in_ut && particle.in_scifi;
    describe_production(particles[index], particle);
    describe_ancestry(particles, particle);
    if (particle.in_velo && particle.p > 100 * MeV) {
      // Resonances decay without moving, so their daughters are at the very same point.
      for (TrueVertex& vertex : truth.vertices) {
        const Vector& origin = particles[index].origin;
        if (origin.x == vertex.x && origin.y == vertex.y && origin.z == vertex.z) ++vertex.tracks;
      }
    }
    truth.particles.push_back(std::move(particle));
  }
  return truth;
}

}  // namespace blau::simulated
