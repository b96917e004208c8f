#include "vertex/toy_event.hpp"

#include <algorithm>
#include <cmath>

#include "device/fit/fit_velo_tracks.hpp"
#include "device/fit/make_particles.hpp"
#include "device/vertex/find_primary_vertices.hpp"
#include "device/vertex/make_track_pairs.hpp"
#include "stream/static_sequence.hpp"
#include "support/pipeline.hpp"
#include "vertex/given_event.hpp"

namespace blau::test {
namespace {

constexpr auto vertexing = steps(step<GiveEvent>(), step<FitVeloTracks>(), step<FindPrimaryVertices>(),
                                 step<FitGivenTracks>(), step<MakeParticles>(), step<MakeTrackPairs>());

constexpr double plane_spacing = 25 * mm, inner_radius = 5.1 * mm, outer_radius = 42 * mm;
constexpr size_t most_hits = 8;

void give(const std::vector<ToyTrack>& tracks, GivenEvent& given) {
  for (const ToyTrack& track : tracks) {
    given.tracks.at(given.track_count++) = {
        {given.hit_count, static_cast<uint32_t>(track.hits.size())}, track.q_over_p, track.is_muon};
    for (const VeloHit& hit : track.hits) given.hits.at(given.hit_count++) = hit;
  }
}

template <class TableType>
auto copy_of(const Results& results, uint32_t event) {
  const auto rows = results.rows<TableType>(event);
  std::vector<typename TableType::Row> copy(rows.size());
  for (uint32_t row = 0; row < rows.size(); ++row) copy[row] = rows[row];
  return copy;
}

}  // namespace

double module_kink_variance(double p, double tx, double ty) {
  const double stretch = 1 + tx * tx + ty * ty;
  return square(velo_module_scattering / p) * stretch * ((1 + tx * tx) + (1 + ty * ty)) / 2;
}

Vector3 ToyEvent::random_momentum(float pt) {
  const SineAndCosine azimuth = random.azimuth();
  return pt * Vector3{azimuth.cosine, azimuth.sine, static_cast<float>(std::sinh(random.uniform(2.5, 4.5)))};
}

ToyTrack ToyEvent::fly(const Vector3& origin, const Vector3& momentum) {
  double x = origin.x, y = origin.y, z = origin.z, tx = momentum.x / momentum.z, ty = momentum.y / momentum.z;
  const double kink = smearing * std::sqrt(module_kink_variance(sqrt(dot(momentum, momentum)), tx, ty));
  const auto scatter_after = [&](double step, double width) {
    x += step * tx;
    y += step * ty;
    z += step;
    tx += width * random.normal();
    ty += width * random.normal();
  };
  const double direction = std::copysign(1, momentum.z);
  const double to_foil = velo_foil_radius - std::hypot(x - beam.x, y - beam.y);
  if (to_foil > 0) scatter_after(direction * to_foil / std::hypot(tx, ty), std::sqrt(velo_foil_share) * kink);

  ToyTrack track{origin, momentum};
  for (int plane = static_cast<int>(std::lround(z / plane_spacing)); track.hits.size() < most_hits;) {
    plane += static_cast<int>(direction);
    const double step = plane * plane_spacing - z;
    const double radius = std::hypot(x + step * tx - beam.x, y + step * ty - beam.y);
    if (radius > outer_radius) break;
    if (radius < inner_radius) continue;
    scatter_after(step, kink);
    const auto measure = [&](double value) {
      return static_cast<float>(value + smearing * velo_hit_error * random.normal());
    };
    track.hits.push_back({measure(x), measure(y), static_cast<float>(z)});
  }
  if (direction < 0) std::reverse(track.hits.begin(), track.hits.end());
  return track;
}

ToyTrack& ToyEvent::add_long_track(const Vector3& origin, const Vector3& momentum, int charge) {
  ToyTrack& track = long_tracks.emplace_back(fly(origin, momentum));
  if (track.hits.size() < 3) throw std::invalid_argument("the toy track misses the VELO");
  track.q_over_p = static_cast<float>(charge) / sqrt(dot(momentum, momentum));
  return track;
}

void ToyEvent::add_collision(const Vector3& position, uint32_t tracks) {
  for (uint32_t track = 0; track < tracks; ++track) {
    const Vector3 momentum = random_momentum(static_cast<float>(100 * MeV + 200 * MeV * random.gamma(2)));
    velo_tracks.push_back(fly(position, (track % 3 == 2 ? -1.F : 1.F) * momentum));
  }
}

ToyResult ToyEvent::reconstruct(const std::vector<std::string>& settings) const {
  auto given = std::make_shared<GivenEvent>();
  give(long_tracks, *given);
  given->long_track_count = given->track_count;
  give(velo_tracks, *given);
  Conditions conditions;
  conditions.add(given);
  conditions.add(std::make_shared<BeamLine>(beam));
  Sequence sequence = checked_sequence<vertexing>("vertexing");
  for (const std::string& setting : settings) sequence.set(setting);

  ToyResult result;
  run_sequence(sequence, conditions, std::vector<RawEvent>(1), [&](const Results& results, uint32_t event, size_t) {
    result = {results.status(event).stop,
              copy_of<VeloBeamStates>(results, event),
              copy_of<VeloEndStates>(results, event),
              copy_of<PrimaryVertices>(results, event),
              copy_of<Particles>(results, event),
              copy_of<TrackPairs>(results, event)};
  });
  return result;
}

}  // namespace blau::test
