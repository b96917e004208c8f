#include "checker/matching.hpp"

#include <algorithm>
#include <map>

namespace blau {
namespace {

constexpr uint32_t velo_code = 2, ut_code = 3, scifi_code = 5;
/// The place within the pixel, which only Retina clusters give.
constexpr uint32_t velo_fraction_bits = 3U << 26;

bool is_velo(uint32_t id) { return id >> 28 == velo_code; }

bool has_fraction(uint32_t id) { return is_velo(id) && (id & velo_fraction_bits) != 0; }

void count_hit(HitCounts& counts, uint32_t id) {
  counts.velo += is_velo(id) ? 1 : 0;
  counts.ut += id >> 28 == ut_code ? 1 : 0;
  counts.scifi += id >> 28 == scifi_code ? 1 : 0;
}

/// Whether just one of the two names its VELO hits as Retina clusters.
bool have_different_clusters(std::span<const Reconstruction::Track> tracks, const Truth& truth) {
  const auto any_fraction = [](const auto& ids) { return std::any_of(ids.begin(), ids.end(), has_fraction); };
  return std::any_of(tracks.begin(), tracks.end(), [&](const auto& track) { return any_fraction(track.ids); }) !=
         std::any_of(truth.particles.begin(), truth.particles.end(),
                     [&](const TrueParticle& particle) { return any_fraction(particle.velo_ids); });
}

/// Finds the particles that made a hit.
class HitOwners {
public:
  struct Owner {
    uint32_t id, particle;
    auto operator<=>(const Owner&) const = default;
  };

  /// Retina and super-pixel clustering may put one cluster in neighbouring pixels. So where the tracks come from one
  /// and the truth from the other, `by_pixel` drops the fraction and accepts a neighbour if the pixel has no owner.
  HitOwners(const Truth& truth, bool by_pixel) : by_pixel_(by_pixel) {
    for (uint32_t index = 0; index < truth.particles.size(); ++index) {
      const TrueParticle& particle = truth.particles[index];
      for (const auto* ids : {&particle.velo_ids, &particle.ut_ids, &particle.scifi_ids}) {
        for (const uint32_t id : *ids) owners_.push_back({key(id), index});
      }
    }
    std::sort(owners_.begin(), owners_.end());
    owners_.erase(std::unique(owners_.begin(), owners_.end()), owners_.end());
  }

  std::span<const Owner> of(uint32_t id) const {
    const std::span<const Owner> exact = find(key(id));
    if (!exact.empty() || !by_pixel_ || !is_velo(id)) return exact;
    constexpr int rows = 256, columns = 768;
    const int row = static_cast<int>(id & 0xFF), column = static_cast<int>(id >> 8 & 0x3FF);
    for (const int columns_away : {0, -1, 1}) {
      for (const int rows_away : {0, -1, 1}) {
        if (row + rows_away < 0 || row + rows_away >= rows) continue;
        if (column + columns_away < 0 || column + columns_away >= columns) continue;
        const std::span<const Owner> near = find(key(id) + columns_away * rows + rows_away);
        if (!near.empty()) return near;
      }
    }
    return {};
  }

private:
  uint32_t key(uint32_t id) const { return by_pixel_ && is_velo(id) ? id & ~velo_fraction_bits : id; }

  std::span<const Owner> find(uint32_t id) const {
    const auto range = std::equal_range(owners_.begin(), owners_.end(), Owner{id, 0},
                                        [](const Owner& a, const Owner& b) { return a.id < b.id; });
    return {range.first, range.second};
  }

  bool by_pixel_;
  std::vector<Owner> owners_;
};

/// By the particle's index.
using SharedHits = std::map<uint32_t, HitCounts>;

bool is_full(const HitCounts& track) { return track.velo > 2 && track.scifi > 2; }

/// A particle that decays or scatters on its way leaves its SciFi hits to a daughter. Both get the hits of both.
SharedHits join_mothers_and_daughters(const SharedHits& shared, const HitCounts& track, const Truth& truth) {
  SharedHits joined = shared;
  for (const auto& [daughter, late] : shared) {
    for (const auto& [mother, early] : shared) {
      if (mother == daughter || late.scifi == 0 || early.velo == 0) continue;
      if (truth.particles[daughter].mother_key != truth.particles[mother].key) continue;
      const HitCounts sum = {std::min(early.velo + late.velo, track.velo), std::min(early.ut + late.ut, track.ut),
                             std::min(early.scifi + late.scifi, track.scifi)};
      for (const uint32_t particle : {mother, daughter}) {
        if (sum.total() > joined[particle].total()) joined[particle] = sum;
      }
    }
  }
  return joined;
}

bool is_match(const HitCounts& shared, const HitCounts& track) {
  const auto has_enough = [](uint32_t part, uint32_t whole) { return whole <= 2 || 10 * part >= 7 * whole; };
  return has_enough(shared.velo, track.velo) && has_enough(shared.scifi, track.scifi) &&
         (is_full(track) || shared.ut + 1 >= track.ut);
}

}  // namespace

HitCounts count_hits(std::span<const uint32_t> ids) {
  HitCounts counts;
  for (const uint32_t id : ids) count_hit(counts, id);
  return counts;
}

Matches match_tracks(std::span<const Reconstruction::Track> tracks, const Truth& truth) {
  const HitOwners owners(truth, have_different_clusters(tracks, truth));
  Matches matches{std::vector<std::vector<Match>>(truth.particles.size()), std::vector<bool>(tracks.size(), true)};
  for (uint32_t track = 0; track < tracks.size(); ++track) {
    SharedHits shared;
    for (const uint32_t id : tracks[track].ids) {
      for (const HitOwners::Owner& owner : owners.of(id)) count_hit(shared[owner.particle], id);
    }
    const HitCounts hits = count_hits(tracks[track].ids);
    if (is_full(hits)) shared = join_mothers_and_daughters(shared, hits, truth);
    for (const auto& [particle, counts] : shared) {
      if (!is_match(counts, hits)) continue;
      matches.of_particle[particle].push_back({track, counts});
      matches.is_ghost[track] = false;
    }
  }
  return matches;
}

std::vector<const TrueParticle*> particles_of(std::span<const Reconstruction::Track> tracks, const Truth& truth) {
  const Matches matches = match_tracks(tracks, truth);
  std::vector<const TrueParticle*> particles(tracks.size());
  for (size_t particle = 0; particle < truth.particles.size(); ++particle) {
    for (const Match& match : matches.of_particle[particle]) {
      if (particles[match.track] == nullptr) particles[match.track] = &truth.particles[particle];
    }
  }
  return particles;
}

EventMatches match_event(const Reconstruction& reconstruction, const Truth& truth) {
  const auto match = [&](const auto& tracks) { return tracks ? match_tracks(*tracks, truth) : Matches{}; };
  return {match(reconstruction.velo_tracks), match(reconstruction.velo_ut_tracks), match(reconstruction.long_tracks),
          match(reconstruction.downstream_tracks)};
}

std::vector<HitCounts> count_shared_hits(const Reconstruction::Track& track, const Truth& truth) {
  const HitOwners owners(truth, have_different_clusters({&track, 1}, truth));
  std::vector<HitCounts> shared(truth.particles.size());
  for (const uint32_t id : track.ids) {
    for (const HitOwners::Owner& owner : owners.of(id)) count_hit(shared[owner.particle], id);
  }
  return shared;
}

}  // namespace blau
