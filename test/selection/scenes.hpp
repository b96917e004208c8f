#pragma once

// Runs a menu on events whose reconstruction is made up.

#include <set>

#include "device/ecal/showers.hpp"
#include "device/ecal/sum_ecal.hpp"
#include "host/event/odin_bank.hpp"
#include "host/output/kept_record.hpp"

namespace blau::test {

using Names = std::set<std::string>;

struct Scene {
  /// Its event number becomes the scene's place in the list. Without it, the event is reconstructed as the first is.
  std::optional<Odin> odin = Odin{.run = 1, .crossing_type = both_beams};
  std::vector<RawBank> banks;
  std::vector<PrimaryVertex> vertices;
  std::vector<BeamState> velo_tracks;
  std::vector<Particle> particles;
  std::vector<TrackPair> pairs;
  std::vector<float> velo_ecal_ets;
  /// Their pairs come from the trigger's own algorithm.
  std::vector<EcalCluster> photons;
  /// Track n has this many hits, all in the VELO, whose IDs count up from first_id + n.
  uint32_t hits_per_track = 5;
  /// Downstream track n has one hit in the UT and two in the SciFi, whose IDs count up from first_id + 100 + 3 n.
  std::vector<Particle> downstream_particles;
  std::vector<TrackPair> downstream_pairs;
  std::vector<EcalSum> ecal_sums;
  static constexpr uint32_t first_id = 7000;
};

struct Outcome {
  RawEvent raw;
  Names lines;
  EventReport report;
};

struct SceneSettings {
  /// As for --set.
  std::vector<std::string> assignments;
  /// Pairs come from the trigger's own algorithm rather than from the scenes.
  bool makes_pairs = false;
  uint32_t events_per_batch = 16;
};

std::vector<Outcome> run_scenes(const Menu& menu, const std::vector<Scene>& scenes, const SceneSettings& settings = {});

/// Expects each cut to hold for some candidate of the scene, and its opposite for none.
void expect_all_hold(const Scene& scene, const std::string& on, const std::vector<std::string>& cuts, Menu menu = {},
                     const SceneSettings& settings = {});

/// From the origin, with a momentum in MeV.
EcalCluster photon(const Vector3& momentum, float e19 = 0.9F);

/// The payload of the bank is all zeros.
RawBank blank_bank(BankType type, uint16_t source, size_t bytes, uint8_t version = 5);

/// More SciFi data than the trigger takes.
std::vector<RawBank> oversized_banks();

}  // namespace blau::test
