#include "main/calibrate/pion_candidates.hpp"

#include <numeric>

#include "configuration/sequences.hpp"
#include "device/ecal/showers.hpp"
#include "host/conditions/make_conditions.hpp"
#include "main/run/count_warnings.hpp"
#include "main/run/pass.hpp"

namespace blau {
namespace {

constexpr float min_photon_et = 150 * MeV, min_e49 = 0.88F;
/// In cells. Closer seeds share a neighbour.
constexpr float min_separation = 2.5F;
/// Wide enough for the peak and its surroundings, even if the gains are wrong by a quarter.
constexpr float lowest_mass = 60 * MeV, highest_mass = 300 * MeV;
/// Pairs of less weight would take much memory and add little.
constexpr float min_weight = 0.08F;

struct Photon {
  EcalCluster cluster;
  PhotonEnergy energy;

  float total() const { return std::accumulate(energy.parts.begin(), energy.parts.end(), 0.F); }
};

/// In cells, along x or y.
float separation_of(const EcalGeometry& geometry, uint32_t seed, uint32_t other) {
  const EcalCentre a = geometry.centres[seed], b = geometry.centres[other];
  return max(abs(a.x - b.x), abs(a.y - b.y)) / max(geometry.side(seed), geometry.side(other));
}

/// Chance pairs come from crowded events, from photons far apart or in busy surroundings, and from the wider showers of
/// hadrons. These scales give the smallest error of the peak's position in simulated minimum bias. Others would cost
/// precision, but move no peak.
float weight_of(const Photon& one, const Photon& other, float separation, uint32_t clusters) {
  constexpr float usual_clusters = 25, usual_separation = 4, usual_surroundings = 0.1F, usual_spill = 0.07F;
  const float surroundings = max(max(one.energy.surroundings, other.energy.surroundings), 0.F);
  const float spill = 1 - min(one.cluster.e49, other.cluster.e49), distance = separation / usual_separation;
  const float odds = clusters / usual_clusters * distance * sqrt(distance) *
                     exp(surroundings / usual_surroundings + spill / usual_spill);
  return 1 / (1 + odds);
}

std::vector<Photon> photons_of(const PhotonMeter& meter, const Results& results, uint32_t event) {
  std::vector<Photon> photons;
  if (results.status(event).stop != Stop::none) return photons;
  const auto clusters = results.rows<Photons>(event);
  for (uint32_t row = 0; row < clusters.size(); ++row) {
    const EcalCluster cluster = clusters[row];
    if (cluster.e49 < min_e49) continue;
    if (const auto energy = meter.measure(results.rows<EcalCounts>(event).span(), cluster.seed)) {
      photons.push_back({cluster, *energy});
    }
  }
  return photons;
}

void add_pairs(std::vector<PionCandidate>& candidates, const EcalGeometry& geometry, std::span<const Photon> photons,
               uint32_t clusters) {
  for (size_t later = 0; later < photons.size(); ++later) {
    const Photon& one = photons[later];
    for (const Photon& other : photons.first(later)) {
      const float separation = separation_of(geometry, one.cluster.seed, other.cluster.seed);
      const float weight = weight_of(one, other, separation, clusters);
      if (separation < min_separation || weight < min_weight) continue;
      const Vector3 between = one.cluster.direction() - other.cluster.direction();
      const float chord = sqrt(dot(between, between)), mass = chord * sqrt(one.total() * other.total());
      if (mass < lowest_mass || mass > highest_mass) continue;
      candidates.push_back({{static_cast<uint16_t>(one.cluster.seed), static_cast<uint16_t>(other.cluster.seed)},
                            {one.energy.parts, other.energy.parts},
                            chord,
                            weight,
                            min(one.cluster.et, other.cluster.et)});
    }
  }
}

}  // namespace

Sequence calibration_sequence() {
  Sequence sequence = shipped_sequence("hlt1_pp_default");
  sequence.name = "calibration";
  sequence.steps.erase(std::ranges::find(sequence.steps, "match_ecal", &Step::name) + 1, sequence.steps.end());
  sequence.step_named("match_ecal").set("min_photon_et", min_photon_et);
  return sequence;
}

PionSample find_pions(const RunRequest& request, const Sequence& sequence, RunInput& input, Observer& observer) {
  const EcalGeometry& geometry = input.geometry()->ecal;
  const PhotonMeter meter(geometry);
  PionSample sample;
  const auto prepare = [&](const Results& results, const BatchContents& /*batch*/) -> Recorder::Commit {
    std::vector<PionCandidate> found;
    for (uint32_t event = results.begin(); event < results.end(); ++event) {
      add_pairs(found, geometry, photons_of(meter, results, event), results.rows<EcalClusters>(event).size());
    }
    return [&all = sample.candidates, found = std::move(found)] { all.insert(all.end(), found.begin(), found.end()); };
  };
  Recorder recorder{.prepare = prepare};
  for (const TableInfo& table : {EcalCounts::info, EcalClusters::info, Photons::info}) {
    recorder.tables.emplace_back(table.name);
  }
  const Conditions conditions = make_conditions(input.geometry(), sequence);
  Pass pass(request, sequence, conditions, input.workload(), {.recorders = {recorder}});
  observer.note(pass.describe());
  const RunOutcome outcome = pass.run(input, observer);
  if (outcome.was_cut_short) throw Error("interrupted. Nothing was written.");
  input.add_up();
  for (const std::string& warning : input.warnings()) observer.warn(warning);
  for (const std::string& warning : unknown_channel_warnings(outcome.distinct)) observer.warn(warning);
  sample.events = outcome.distinct.events;
  return sample;
}

}  // namespace blau
