#pragma once

#include "stream/group.hpp"

namespace blau::inline atlas {

/// A cellular automaton that finds which of at most 65,535 items are connected. Each starts with its own number as its
/// label. In each round linked items take the lower of their labels, until nothing changes.
///
/// An item also tells the one that it is named after, and names are followed for some steps. So a long cluster settles
/// in a few rounds, and not in one for each of its items.
class Automaton {
public:
  BLAU_DEVICE Automaton(Scratch& scratch, uint32_t items)
      : labels(scratch.take<uint16_t>(items)), offers(scratch.take<uint32_t>(items)) {}

  /// After settle(): the lowest item of each item's cluster.
  Span<uint16_t> labels;
  /// The lowest label that each item has been told of. Free for other use after settle().
  Span<uint32_t> offers;

  /// for_each_link(item, visit) calls visit(other) for its neighbours. One direction of a link is enough.
  BLAU_DEVICE void settle(auto& group, const auto& for_each_link) const {
    group.for_each(labels.size(), [&](uint32_t item) { offers[item] = labels[item] = item; });
    BLAU_NO_UNROLL
    while (make_offers(group, for_each_link) != 0) {
      group.for_each(labels.size(), [&](uint32_t item) { take_offer(item); });
    }
  }

private:
  static constexpr uint32_t most_steps = 8;

  /// Returns the number of items that disagree with a neighbour.
  BLAU_DEVICE uint32_t make_offers(auto& group, const auto& for_each_link) const {
    return group.count(labels.size(), [&](uint32_t item) {
      bool disagrees = false;
      for_each_link(item, [&](uint32_t other) {
        const uint32_t own = labels[item], theirs = labels[other];
        if (own == theirs) return;
        disagrees = true;
        atomic_min(offers[own > theirs ? item : other], min(own, theirs));
        atomic_min(offers[max(own, theirs)], min(own, theirs));
      });
      return disagrees;
    });
  }

  BLAU_DEVICE void take_offer(uint32_t item) const {
    uint32_t label = min<uint32_t>(labels[item], offers[item]);
    BLAU_NO_UNROLL
    for (uint32_t step = 0; step < most_steps && offers[label] != label; ++step) label = offers[label];
    labels[item] = label;
  }
};

}  // namespace blau::inline atlas
