#pragma once

// The two steps that make a chain reject early. The first stops an event that has no energetic cluster. For any other
// it marks the tracker's modules that lie between the beams and such a cluster, and only those are decoded. The second
// stops an event in which no stiff track points at such a cluster.

#include "algorithms/hit_stream.hpp"
#include "algorithms/topo_clusters.hpp"
#include "algorithms/tracks.hpp"

namespace blau::inline atlas {

struct InterestRegion {
  /// The transverse energy of its cluster, and where that lies at calorimeter_radius.
  float et, phi, z;
};

struct InterestRegions : Table<InterestRegion> {
  static constexpr TableInfo info{.name = "interest_regions", .typical_rows = 4, .max_rows = 1024};
};

struct RegionMatch {
  uint16_t region, track;
};

/// The stiffest track that matches, for each region that has one.
struct RegionMatches : Table<RegionMatch> {
  static constexpr TableInfo info{.name = "region_matches", .typical_rows = 2, .max_rows = 1024};
};

struct FindInterestRegions : Algorithm {
  static constexpr const char* name = "find_interest_regions";
  static constexpr const char* purpose = "Keeps events with an energetic cluster, and marks the modules in front of it";

  Input<TopoClusters> topo_clusters;
  Condition<BarrelTracker> tracker;
  Output<InterestRegions> interest_regions;
  Output<WantedPixelModules> wanted_pixel_modules;
  Output<WantedStripModules> wanted_strip_modules;
  Parameter<float> min_et{"min_et", 10 * GeV, "MeV", "of a cluster", 0};
  Parameter<float> phi_reach{"phi_reach", 0.1F, "rad", "of a region, to each side", 0, pi};
  Parameter<float> beam_reach{"beam_reach", 200 * mm, "mm", "of a region, along z at the beam line", 0};
  Parameter<float> cluster_reach{"cluster_reach", 150 * mm, "mm", "of a region, along z at the calorimeter", 0};

  BLAU_DEVICE void run(auto& group) const {
    const auto clusters = topo_clusters.of(group);
    const auto is_energetic = [&](uint32_t row) { return region_of(clusters[row]).et > min_et; };
    const uint32_t count = group.count(clusters.size(), is_energetic);
    if (count == 0) return group.stop(Stop::filtered);
    const auto regions = interest_regions.claim(group, count);
    if (!regions) return;
    group.append(clusters.size(), is_energetic,
                 [&](uint32_t row, uint32_t slot) { regions.set(slot, region_of(clusters[row])); });
    if (mark(group, regions, tracker->pixel_layers, wanted_pixel_modules)) {
      mark(group, regions, tracker->strip_layers, wanted_strip_modules);
    }
  }

  BLAU_DEVICE static InterestRegion region_of(const TopoCluster& cluster) {
    const float rising = exp(cluster.eta), falling = 1 / rising;
    return {2 * cluster.energy / (rising + falling), cluster.phi, calorimeter_radius * (rising - falling) / 2};
  }

  /// False if the event has stopped.
  BLAU_DEVICE bool mark(auto& group, const Rows<InterestRegion>& regions, const BarrelTracker::Layers& layers,
                        const auto& output) const {
    const auto words = output.claim(group, max_modules / 32);
    if (!words) return false;
    group.for_each(words.size(), [&](uint32_t word) {
      uint32_t bits = 0;
      BLAU_NO_UNROLL
      for (uint32_t module = 32 * word; module < min(32 * word + 32, layers.back().end_module()); ++module) {
        for (uint32_t region = 0; region < regions.size(); ++region) {
          if (overlaps(regions[region], layer_of(layers, module), module)) bits |= 1U << module % 32;
        }
      }
      words.set(word, bits);
    });
    return true;
  }

  BLAU_DEVICE bool overlaps(const InterestRegion& region, const BarrelLayer& layer, uint32_t module) const {
    const float way = layer.radius / calorimeter_radius;
    const float z_reach = (1 - way) * beam_reach + way * cluster_reach;
    return abs(layer.z_at(module, 0.5F) - way * region.z) <= z_reach + layer.module_length / 2 &&
           abs(wrapped(layer.phi_at(module, 0.5F) - region.phi)) <= phi_reach + layer.stave_angle() / 2;
  }
};

struct MatchTracksToRegions : Algorithm {
  static constexpr const char* name = "match_tracks_to_regions";
  static constexpr const char* purpose = "Keeps events in which a stiff track points at an energetic cluster";
  static constexpr uint32_t threads = 32;

  Input<InterestRegions> interest_regions;
  Input<HelixTracks> helix_tracks;
  Output<RegionMatches> region_matches;
  Solenoid solenoid;
  Parameter<float> min_pt{"min_pt", 5 * GeV, "MeV", "of a track", 1 * GeV};
  Parameter<float> phi_window{"phi_window", 0.05F, "rad", "between the track at the calorimeter and the cluster", 0};
  Parameter<float> z_window{"z_window", 100 * mm, "mm", "between the track at the calorimeter and the cluster", 0};

  static constexpr uint32_t no_track = ~0U;

  BLAU_DEVICE void run(auto& group) const {
    const auto regions = interest_regions.of(group);
    const auto tracks = helix_tracks.of(group);
    const auto is_matched = [&](uint32_t region) { return best_track(regions[region], tracks) != no_track; };
    const uint32_t count = group.count(regions.size(), is_matched);
    if (count == 0) return group.stop(Stop::filtered);
    const auto matches = region_matches.claim(group, count);
    if (!matches) return;
    group.append(regions.size(), is_matched, [&](uint32_t region, uint32_t slot) {
      matches.set(slot, {static_cast<uint16_t>(region), static_cast<uint16_t>(best_track(regions[region], tracks))});
    });
  }

  BLAU_DEVICE uint32_t best_track(const InterestRegion& region, const Rows<HelixTrack>& tracks) const {
    uint32_t best = no_track;
    float best_pt = min_pt;
    for (uint32_t row = 0; row < tracks.size(); ++row) {
      const HelixTrack track = tracks[row];
      if (abs(track.pt) <= best_pt) continue;
      const float turn = -solenoid.curvature_at(track.pt) * calorimeter_radius / 2;
      if (abs(wrapped(track.phi + turn - region.phi)) > phi_window) continue;
      if (abs(track.z0 + track.cot_theta * calorimeter_radius - region.z) > z_window) continue;
      best = row;
      best_pt = abs(track.pt);
    }
    return best;
  }
};

}  // namespace blau::inline atlas
