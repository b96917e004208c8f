#include "commands/plain_tracking.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace blau::inline atlas {

void PlainTracking::sort_points(const std::vector<uint32_t>& words) {
  std::vector<SpacePoint> given;
  std::vector<uint64_t> order;
  phi_index_.assign(phi_bins + 1, 0);
  for (uint32_t source = 0; source < words.size() / 3; ++source) {
    const auto value = [&](uint32_t axis) { return bit_cast<float>(words[1 + 3 * source + axis]); };
    const uint64_t key = phi_key(given.emplace_back(make_space_point({value(0), value(1), value(2)})).phi);
    order.push_back(key << 32 | source);
    ++phi_index_[(key >> 8) + 1];
  }
  std::partial_sum(phi_index_.begin(), phi_index_.end(), phi_index_.begin());
  std::sort(order.begin(), order.end());
  points_.clear();
  sources_.assign(order.begin(), order.end());  // The low halves.
  for (const uint32_t source : sources_) points_.push_back(given[source]);
}

void PlainTracking::list_partners(const SpacePoint& middle, Side side, std::vector<Partner>& partners) {
  const PhiWindow window = cuts_.window(phi_index_, middle, side);
  const auto makes_pair = cuts_.pair_test(middle, side);
  uint32_t count = 0;
  for (uint32_t step = 0; step < window.size; ++step) {
    passed_[count] = window[step];
    count += makes_pair(points_[window[step]]) ? 1 : 0;
  }
  partners.resize(min(count, max_pairs_per_side));
  for (uint32_t slot = 0; slot < partners.size(); ++slot) {
    partners[slot] = {cuts_.make_pair(middle, points_[passed_[slot]]), passed_[slot]};
  }
}

void PlainTracking::seed_around(uint32_t middle) {
  const SpacePoint point = points_[middle];
  if (!cuts_.can_be_middle(point)) return;
  list_partners(point, Side::inner, inners_);
  if (inners_.empty()) return;
  list_partners(point, Side::outer, outers_);
  const auto judge = [&](uint32_t inner, uint32_t outer) {
    return cuts_.judge(inners_[inner].pair, point.radius, outers_[outer].pair);
  };
  ranks_.clear();
  for (uint32_t outer = 0; outer < outers_.size(); ++outer) {
    const auto is_in_line = cuts_.slope_test(outers_[outer].pair);
    uint32_t best = TripletRank::none;
    for (uint32_t inner = 0; inner < inners_.size(); ++inner) {
      if (is_in_line(inners_[inner].pair)) best = min(best, TripletRank::of(judge(inner, outer), inner, outer));
    }
    if (best != TripletRank::none) ranks_.push_back(best);
  }
  std::sort(ranks_.begin(), ranks_.end());
  ranks_.resize(min<size_t>(ranks_.size(), max_seeds_per_point));
  for (const uint32_t rank : ranks_) {
    const uint32_t inner = TripletRank::inner(rank), outer = TripletRank::outer(rank);
    seeds_.push_back(TripletSeed::of(inners_[inner].point, middle, outers_[outer].point, judge(inner, outer)));
  }
}

const std::vector<TripletSeed>& PlainTracking::seeds(const std::vector<uint32_t>& words) {
  sort_points(words);
  passed_.resize(points_.size());
  seeds_.clear();
  first_seeds_.assign(1, 0);
  for (uint32_t middle = 0; middle < points_.size(); ++middle) {
    seed_around(middle);
    first_seeds_.push_back(seeds_.size());
  }
  return seeds_;
}

void PlainTracking::link_seeds() {
  next_seeds_.assign(seeds_.size(), SeedChains::none);
  for (uint32_t row = 0; row < seeds_.size(); ++row) {
    const TripletSeed& seed = seeds_[row];
    for (uint32_t other = first_seeds_[seed.inner]; other < first_seeds_[seed.inner + 1]; ++other) {
      if (joining_.continues(seed, seeds_[other])) next_seeds_[row] = other;
    }
  }
}

uint32_t PlainTracking::follow_chain(uint32_t last) {
  chain_ = {seeds_[last].outer, seeds_[last].middle};
  uint32_t chi2 = 0;
  for (uint32_t seed = last; seed != SeedChains::none && chain_.size() < HelixTrack::max_points;
       seed = next_seeds_[seed]) {
    chain_.push_back(seeds_[seed].inner);
    chi2 += seeds_[seed].chi2;
  }
  return chi2 / (chain_.size() - 2);
}

const std::vector<HelixTrack>& PlainTracking::tracks(const std::vector<uint32_t>& words) {
  seeds(words);
  link_seeds();
  std::vector<std::tuple<int, uint32_t, uint32_t>> candidates;
  for (uint32_t seed = 0; seed < seeds_.size(); ++seed) {
    const uint32_t chi2 = follow_chain(seed);
    if (chain_.size() >= joining_.min_points) candidates.emplace_back(-static_cast<int>(chain_.size()), chi2, seed);
  }
  std::sort(candidates.begin(), candidates.end());

  std::vector<uint32_t> kept;
  std::vector<bool> is_taken(points_.size());
  for (const auto& [shortness, chi2, seed] : candidates) {
    follow_chain(seed);
    if (std::ranges::count_if(chain_, [&](uint32_t point) { return is_taken[point]; }) > *joining_.max_shared) continue;
    for (const uint32_t point : chain_) is_taken[point] = true;
    kept.push_back(seed);
  }
  std::sort(kept.begin(), kept.end());

  tracks_.clear();
  for (const uint32_t seed : kept) {
    follow_chain(seed);
    HelixTrack& track = tracks_.emplace_back(helix_through(points_[chain_.back()], points_[chain_[chain_.size() / 2]],
                                                           points_[chain_[0]], joining_.solenoid));
    for (const uint32_t point : chain_) track.points[track.size++] = sources_[point];
  }
  return tracks_;
}

}  // namespace blau::inline atlas
