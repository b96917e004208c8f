#pragma once

#include <vector>

#include "algorithms/tracks.hpp"

namespace blau::inline atlas {

/// Seeds and tracks from sound words, in plain loops. It has the engine's cuts and arithmetic, but its own searches.
class PlainTracking {
public:
  const std::vector<TripletSeed>& seeds(const std::vector<uint32_t>& words);
  const std::vector<HelixTrack>& tracks(const std::vector<uint32_t>& words);

private:
  struct Partner {
    PointPair pair;
    uint32_t point;
  };

  void sort_points(const std::vector<uint32_t>& words);
  void list_partners(const SpacePoint& middle, Side side, std::vector<Partner>& partners);
  void seed_around(uint32_t middle);
  void link_seeds();
  /// Lists its points in chain_, and returns its mean chi2.
  uint32_t follow_chain(uint32_t last);

  TripletCuts cuts_;
  JoinSeeds joining_;
  std::vector<SpacePoint> points_;
  std::vector<uint32_t> sources_, phi_index_, passed_, ranks_, first_seeds_, next_seeds_, chain_;
  std::vector<Partner> inners_, outers_;
  std::vector<TripletSeed> seeds_;
  std::vector<HelixTrack> tracks_;
};

}  // namespace blau::inline atlas
