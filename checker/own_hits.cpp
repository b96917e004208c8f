#include "checker/own_hits.hpp"

#include "checker/statistics.hpp"

namespace blau {
namespace {

Ratio own_share(const OwnHits& own, std::span<const uint16_t> hits) {
  Ratio share;
  for (const uint16_t hit : hits) {
    if (hit != no_hit) share.count(own.has(hit));
  }
  return share;
}

}  // namespace

OwnHits::OwnHits(const Index& index, std::span<const uint32_t> true_ids) : is_own_(index.entries_.size()) {
  for (const uint32_t id : true_ids) {
    const auto hits = std::ranges::equal_range(index.entries_, id, {}, &Index::Entry::id);
    undecoded_ += hits.empty() ? 1 : 0;
    decoded_.insert(decoded_.end(), hits.begin(), hits.end());
  }
  for (const Index::Entry& hit : decoded_) is_own_[hit.row] = 1;
}

bool OwnHits::made_most_of(std::span<const uint16_t> hits) const {
  const auto [own, all] = own_share(*this, hits);
  return own > 0 && 10 * own >= 7 * all;
}

bool OwnHits::made_all_but_one_of(std::span<const uint16_t> hits) const {
  const auto [own, all] = own_share(*this, hits);
  return own > 0 && own + 1 >= all;
}

}  // namespace blau
