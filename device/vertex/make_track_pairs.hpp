#pragma once

// Pairs of particles for the two-track lines, in four kinds: displaced hadrons, muons, leptons of either
// flavour, and V0s (K0S and Lambda).
//
// The cuts on single tracks come first, and leave few. Every pair of those then meets the cuts that need no fit. A pair
// that is of any kind is fitted once, for all lines. Pairs are in order of their later particle, then of their earlier.
// The defaults are LHCb's preselections of 2023.

#include "device/event/pair_numbers.hpp"
#include "device/vertex/pair_fit.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct MakeTrackPairs : Algorithm {
  static constexpr const char* name = "make_track_pairs";
  static constexpr const char* purpose = "Preselects pairs of particles, and fits each to a vertex";
  static constexpr uint32_t threads = 32;
  static constexpr uint32_t scratch_bytes = 4 << 10;

  Input<Particles> particles;
  Input<PrimaryVertices> primary_vertices;
  Output<TrackPairs> track_pairs;

  Parameter<float> max_track_chi2{"max_track_chi2", 10, "", "of either track, per degree of freedom", 0};
  Parameter<float> min_sum_pt{"min_sum_pt", 400 * MeV, "MeV", "the least sum of the two tracks' pT", 0};
  Parameter<float> prompt_ip_chi2{"prompt_ip_chi2", 16, "",
                                  "hadrons or V0 tracks that are both below it must share their primary vertex", 0};

  Parameter<float> hadron_min_pt{"hadron_min_pt", 200 * MeV, "MeV", "of both tracks of a hadron pair", 0};
  Parameter<float> hadron_min_ip{"hadron_min_ip", 0.06F * mm, "mm", "of both tracks of a hadron pair", 0};
  Parameter<float> hadron_min_ip_chi2{"hadron_min_ip_chi2", 4, "", "of both tracks of a hadron pair", 0};
  Parameter<float> hadron_max_doca{"hadron_max_doca", 1 * mm, "mm", "the distance between a hadron pair's tracks", 0};

  Parameter<float> muon_min_pt{"muon_min_pt", 200 * MeV, "MeV", "of both tracks of a muon pair", 0};
  Parameter<float> muon_max_doca{"muon_max_doca", 1 * mm, "mm", "the distance between a muon pair's tracks", 0};

  Parameter<float> lepton_min_pt{"lepton_min_pt", 200 * MeV, "MeV", "of both tracks of a lepton pair", 0};
  Parameter<float> lepton_max_doca{"lepton_max_doca", 1 * mm, "mm", "the distance between a lepton pair's tracks", 0};
  Parameter<float> lepton_hard_pt{"lepton_hard_pt", 1 * GeV, "MeV", "two leptons above it pair at any distance", 0};

  Parameter<float> v0_min_pt{"v0_min_pt", 80 * MeV, "MeV", "of both tracks of a V0", 0};
  Parameter<float> v0_min_ip{"v0_min_ip", 0.08F * mm, "mm", "of both tracks of a V0", 0};
  Parameter<float> v0_min_ip_chi2{"v0_min_ip_chi2", 12, "", "of both tracks of a V0", 0};
  Parameter<float> v0_one_min_pt{"v0_one_min_pt", 450 * MeV, "MeV", "of at least one track of a V0", 0};
  Parameter<float> v0_one_min_ip{"v0_one_min_ip", 0.2F * mm, "mm", "of at least one track of a V0", 0};
  Parameter<float> v0_one_min_ip_chi2{"v0_one_min_ip_chi2", 32, "", "of at least one track of a V0", 0};
  Parameter<float> v0_max_doca{"v0_max_doca", 0.5F * mm, "mm", "the distance between a V0's tracks", 0};

  /// What a track brings to a pair, as bits above those of PairKind.
  enum Trait : uint32_t { hard = 16, far = 32, significant = 64, prompt = 128, negative = 256 };

  /// A particle that can be in a pair.
  struct Track {
    TrackState state;
    float pt;
    uint16_t particle, primary_vertex;
    uint32_t traits;
  };

  /// Indices into Particles.
  struct alignas(4) Choice {
    uint32_t earlier : 14, later : 14, kinds : 4;
  };
  static_assert(max_long_tracks <= 1 << 14);

  struct Work {
    Span<Track> tracks;
    Span<Choice> choices;
  };

  BLAU_DEVICE uint32_t kinds_of(const Particle& track) const {
    const bool is_good = track.chi2 < max_track_chi2 * static_cast<float>(track.degrees_of_freedom);
    const bool is_hadron = track.pt > hadron_min_pt && track.ip >= hadron_min_ip && track.ip_chi2 >= hadron_min_ip_chi2;
    const bool is_muon = track.pt > muon_min_pt && track.is_muon != 0;
    const bool is_lepton = track.pt > lepton_min_pt && (track.is_muon | track.ecal.is_electron) != 0;
    const bool is_from_v0 = track.pt > v0_min_pt && track.ip >= v0_min_ip && track.ip_chi2 >= v0_min_ip_chi2;
    return is_good ? is_hadron * hadron_pair | is_muon * muon_pair | is_lepton * lepton_pair | is_from_v0 * v0_pair : 0;
  }

  BLAU_DEVICE uint32_t traits_of(const Particle& track) const {
    return kinds_of(track) | (track.pt >= v0_one_min_pt) * hard | (track.ip >= v0_one_min_ip) * far |
           (track.ip_chi2 >= v0_one_min_ip_chi2) * significant | (track.ip_chi2 < prompt_ip_chi2) * prompt |
           (track.q_over_p < 0) * negative;
  }

  BLAU_DEVICE uint32_t kinds_of(const Track& first, const Track& second) const {
    constexpr uint32_t v0_needs = hard | far | significant;
    const uint32_t both = first.traits & second.traits;
    const bool is_like_v0 =
        ((first.traits | second.traits) & v0_needs) == v0_needs && ((first.traits ^ second.traits) & negative) != 0;
    const bool may_share_origin = (both & prompt) == 0 || first.primary_vertex == second.primary_vertex;
    const float doca_squared = squared_doca(first.state, second.state);
    const bool suits_leptons = doca_squared <= square(*lepton_max_doca) || min(first.pt, second.pt) > lepton_hard_pt;
    const uint32_t kinds = (may_share_origin && doca_squared <= square(*hadron_max_doca)) * hadron_pair |
                           (doca_squared <= square(*muon_max_doca)) * muon_pair | suits_leptons * lepton_pair |
                           (may_share_origin && is_like_v0 && doca_squared <= square(*v0_max_doca)) * v0_pair;
    return first.pt + second.pt >= min_sum_pt ? both & kinds : 0;
  }

  BLAU_DEVICE Choice choose(Span<Track> tracks, uint32_t number) const {
    const PairOfItems pair = numbered_pair(number);
    const Track first = tracks[pair.earlier];
    const Track second = tracks[pair.later];
    return {first.particle, second.particle, kinds_of(first, second)};
  }

  BLAU_DEVICE static Vector3 momentum_of(const Particle& track) {
    return track.p / sqrt(1 + track.state.squared_slope()) * Vector3{track.state.tx, track.state.ty, 1};
  }

  BLAU_DEVICE static TrackPair make_pair(Choice choice, const Rows<Particle>& tracks,
                                         const Rows<PrimaryVertex>& vertices) {
    const uint32_t earlier = choice.earlier, later = choice.later;
    const bool is_in_order = tracks[earlier].p >= tracks[later].p;
    const uint32_t first = is_in_order ? earlier : later, second = is_in_order ? later : earlier;
    const Particle a = tracks[first];
    const Particle b = tracks[second];
    const PairFit fit = fit_pair(a, b);
    const Vector3 faster = momentum_of(a), slower = momentum_of(b), momentum = faster + slower;
    const float inverse_pz = 1 / momentum.z;
    const TrackState flight{fit.axis.x, fit.axis.y, fit.axis.z, momentum.x * inverse_pz, momentum.y * inverse_pz};
    const ClosestVertex origin = closest_vertex(flight, vertices);
    return {.first = first,
            .second = second,
            .kinds = choice.kinds,
            .position = fit.position(),
            .vertex_chi2 = fit.chi2,
            .doca = sqrt(squared_doca(a.state, b.state)),
            .momentum = momentum,
            .primary_vertex = origin.index,
            .ip = origin.distance,
            .flight_chi2 = origin.index == no_vertex ? 0 : fit.flight_chi2(vertices[origin.index]),
            .daughter_momenta = {faster, slower},
            .covariance = flight_covariance(a, b, fit.axis.z, faster.z * inverse_pz)};
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto all = particles.of(group);
    const auto vertices = primary_vertices.of(group);
    const auto is_usable = [&](uint32_t index) { return kinds_of(all[index]) != 0; };
    const uint32_t usable = group.count(all.size(), is_usable);
    if (usable < 2) return;

    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<Track>(usable),
                  scratch.take<Choice>(min(pairs_among(usable), +TrackPairs::info.max_rows))};
    };
    group.with_scratch(layout, [&](const auto& work) {
      group.append(all.size(), is_usable, [&](uint32_t index, uint32_t slot) {
        const Particle track = all[index];
        work.tracks[slot] = {track.state, track.pt, static_cast<uint16_t>(index),
                             static_cast<uint16_t>(track.primary_vertex), traits_of(track)};
      });
      const uint32_t chosen = group.append_made(
          Type<Choice>{}, pairs_among(usable),
          [&](uint32_t number, Choice& choice) { return (choice = choose(work.tracks, number)).kinds != 0; },
          [&](uint32_t slot, Choice choice) {
            if (slot < work.choices.size()) work.choices[slot] = choice;
          });
      // With more than there was room for, the claim fails and the event is too large.
      const auto pairs = track_pairs.claim(group, chosen);
      if (!pairs) return;
      group.for_each(chosen, [&](uint32_t slot) { pairs.set(slot, make_pair(work.choices[slot], all, vertices)); });
    });
  }
};

}  // namespace blau
