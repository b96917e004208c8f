#include "host/alignment/known_decays.hpp"

namespace blau {
namespace {

DecayCandidate candidate_of(size_t decay, const TrackPair& pair, const std::array<double, 2>& masses,
                            double first_charge) {
  const std::array<Vector3, 2>& momenta = pair.daughter_momenta;
  const std::array<double, 2> p_squared{dot(momenta[0], momenta[0]), dot(momenta[1], momenta[1])};
  const std::array energies{sqrt(p_squared[0] + square(masses[0])), sqrt(p_squared[1] + square(masses[1]))};
  const double product = dot(momenta[0], momenta[1]);
  DecayCandidate candidate{
      decay, sqrt(square(masses[0]) + square(masses[1]) + 2 * (energies[0] * energies[1] - product)), {}};
  for (size_t daughter = 0; daughter < momenta.size(); ++daughter) {
    const double per_log_p =
        (energies[1 - daughter] / energies[daughter] * p_squared[daughter] - product) / candidate.mass;
    const double charge = daughter == 0 ? first_charge : -first_charge;
    candidate.per_curvature[momenta[daughter].y > 0 ? 1 : 0] -=
        charge * sqrt(p_squared[daughter]) * curvature_unit * per_log_p;
  }
  return candidate;
}

}  // namespace

std::vector<DecayCandidate> decay_candidates(const Results& results, uint32_t event) {
  const auto pairs = results.rows<TrackPairs>(event);
  const auto particles = results.rows<Particles>(event);
  std::vector<DecayCandidate> candidates;
  for (uint32_t row = 0; row < pairs.size(); ++row) {
    const TrackPair pair = pairs[row];
    const double charge = particles[pair.first].q_over_p < 0 ? -1 : 1;
    if (charge * particles[pair.second].q_over_p > 0) continue;
    for (size_t index = 0; index < known_decays.size(); ++index) {
      const KnownDecay& decay = known_decays[index];
      if ((pair.kinds & decay.kind) == 0 || pair.flight_chi2 < decay.min_flight_chi2 || pair.ip > decay.max_ip)
        continue;
      const double heavier = decay.heavier_daughter, lighter = decay.lighter_daughter;
      candidates.push_back(candidate_of(index, pair, {heavier, lighter}, charge));
      if (heavier != lighter) candidates.push_back(candidate_of(index, pair, {lighter, heavier}, charge));
    }
  }
  return candidates;
}

}  // namespace blau
