#pragma once

#include <array>
#include <map>

#include "checker/loss.hpp"
#include "checker/physics_report.hpp"
#include "device/event/odin.hpp"
#include "host/event/truth.hpp"

namespace blau {

/// The particles that each stage lost, in a few of the categories of the efficiencies.
class LossCounts {
public:
  /// A check of no more events lists each lost particle.
  static constexpr size_t most_listed_events = 5;

  /// `losses` is by particle.
  void add(const Odin& odin, const Truth& truth, std::span<const Loss> losses);
  static auto sums(auto& self) { return std::tie(self.counts_, self.events_, self.listings_); }
  void merge(const LossCounts& other);
  /// The report must already have the efficiencies.
  void write(PhysicsReport& report) const;

private:
  /// An event's run and number, and its text.
  using Listing = std::tuple<uint32_t, uint64_t, std::string>;

  static constexpr size_t column_count = 3;

  void write_table(PhysicsReport& report) const;

  std::map<Loss, std::array<uint64_t, column_count>> counts_;
  uint64_t events_ = 0;
  /// Empty once there are too many events.
  std::vector<Listing> listings_;
};

}  // namespace blau
