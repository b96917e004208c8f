#pragma once

// Blau's own bank, which says what a simulated event was made from.

#include <optional>
#include <string>
#include <tuple>

#include "host/event/event_builder.hpp"

namespace blau {

/// Which stored collisions went into an event.
struct CollisionIds {
  /// The one that the sample is named for, or 0 if there is none.
  uint64_t own = 0;
  std::vector<uint64_t> pileup;
};

void add_simulation_bank(EventBuilder& event, uint16_t source, uint64_t geometry_hash, const CollisionIds& ids);

/// The hash of the geometry that Blau simulated the event on, or nothing if the event is not from Blau's simulation.
/// Throws Error if the bank that holds it is damaged or of a later version.
std::optional<uint64_t> simulated_geometry_hash(const RawEvent& event);

/// Counts how often events repeat each other's collisions. Its size grows with the distinct collisions alone.
class CollisionReuse {
public:
  /// An event that does not name its collisions counts for nothing.
  void add(const RawEvent& event);
  static auto sums(auto& self) { return std::tie(self.own_, self.pileup_); }

  /// How often the collision in an event is met in all, on average: 1 if no collision is met twice. A count of events
  /// has at most about this many times the variance that it would have with distinct collisions.
  double factor() const { return std::max(own_.factor(), pileup_.factor()); }
  /// What the user should know, if the factor makes errors more than a tenth larger.
  std::optional<std::string> note() const;

private:
  /// One thread adds every collision of a run, and std::unordered_map would be its slowest step.
  struct Tally {
    struct Slot {
      uint64_t id = 0, uses = 0;
    };

    /// A power of two, of which at most half are used.
    std::vector<Slot> slots = std::vector<Slot>(16);
    uint64_t distinct = 0, sum = 0, sum_of_squares = 0;

    /// The collision's own, or the free one where it belongs.
    Slot& slot_of(uint64_t id);
    void add(uint64_t id, uint64_t uses = 1);
    static auto sums(auto& self) { return std::tie(self.slots, self.distinct, self.sum, self.sum_of_squares); }
    void merge(const Tally& other);
    double factor() const { return sum == 0 ? 1 : static_cast<double>(sum_of_squares) / static_cast<double>(sum); }
  };

  Tally own_, pileup_;
};

}  // namespace blau
