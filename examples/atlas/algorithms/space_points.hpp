#pragma once

// Space points, in the order of phi and with an index of that order.

#include "algorithms/tracker.hpp"
#include "stream/algorithm.hpp"
#include "stream/bin_sort.hpp"

namespace blau::inline atlas {

struct SpacePoint {
  float x, y, z, radius, phi;
};

/// The header, and then x, y and z of each point, as floats.
struct RawSpacePoints : RawTable {
  /// "SP", and the version.
  static constexpr uint32_t header = 0x5350'0001;
  static constexpr float max_coordinate = 10000 * mm;
  static constexpr TableInfo info{.name = "raw_space_points", .typical_rows = 20000, .max_rows = 3 * 65535 + 1};
};

struct SpacePoints : Table<SpacePoint> {
  static constexpr TableInfo info{.name = "space_points", .typical_rows = 7000, .max_rows = 65535};
};

/// The place of each among the points as they were given or made.
struct PointSources : Table<uint16_t> {
  static constexpr TableInfo info{.name = "point_sources", .typical_rows = 7000, .max_rows = 65535};
};

inline constexpr uint32_t phi_bins = 512;

/// The first point in each bin of phi, and then the number of points.
struct PhiIndex : Table<uint16_t> {
  static constexpr TableInfo info{.name = "phi_index", .typical_rows = phi_bins + 1, .max_rows = phi_bins + 1};
};

/// The bin, and then 8 bits more.
BLAU_DEVICE uint32_t phi_key(float phi) { return to_bin((phi / (2 * pi) + 0.5F) * (phi_bins << 8), phi_bins << 8); }

BLAU_DEVICE SpacePoint make_space_point(const Position& at) {
  return {at.x, at.y, at.z, sqrt(square(at.x) + square(at.y)), atan2(at.y, at.x)};
}

/// Points that follow one another, going round from the last to the first.
struct PhiWindow {
  uint32_t first, size, points;

  /// Whole bins that cover an angle to each side of phi, up to a right angle.
  BLAU_DEVICE static PhiWindow around(const auto& index, float phi, float angle) {
    const float reach = min(angle, pi / 2);
    const uint32_t low = phi_key(wrapped(phi - reach)) >> 8, high = phi_key(wrapped(phi + reach)) >> 8;
    const uint32_t first = index[low], end = index[high + 1], points = index[phi_bins];
    return {first, end + (low > high ? points : 0) - first, points};
  }

  BLAU_DEVICE uint32_t operator[](uint32_t step) const { return first + step - (first + step >= points ? points : 0); }
};

struct SpacePointSorter {
  Output<SpacePoints> space_points;
  Output<PointSources> point_sources;
  Output<PhiIndex> phi_index;

  BLAU_DEVICE void store(auto& group, uint32_t count, const auto& position_of) const {
    const auto points = space_points.claim(group, count);
    if (!points) return;
    const auto sources = point_sources.claim(group, count);
    if (!sources) return;
    const auto index = phi_index.claim(group, phi_bins + 1);
    if (!index) return;
    const auto point_at = [&](uint32_t source) { return make_space_point(position_of(source)); };
    group.with_scratch([&](Scratch& scratch) { return BinSort(scratch, count, phi_bins, 8); },
                       [&](const BinSort& sort) {
                         group.for_each(count, [&](uint32_t item) { sort.keys[item] = phi_key(point_at(item).phi); });
                         sort.count(group);
                         group.for_each(phi_bins + 1, [&](uint32_t bin) { index.set(bin, sort.first(bin)); });
                         sort.place(group, [&](uint32_t item, uint32_t row) {
                           points.set(row, point_at(item));
                           sources.set(row, item);
                         });
                       });
  }
};

struct ReadSpacePoints : Algorithm {
  static constexpr const char* name = "read_space_points";
  static constexpr const char* purpose = "Sorts space points that were made elsewhere";
  static constexpr uint32_t threads = 256, scratch_bytes = 37 << 10;

  Input<RawSpacePoints> raw_space_points;
  SpacePointSorter sorter;
  Fault damaged{"space_points_damaged", "the words of the space points broke their format, and gave none"};

  BLAU_DEVICE void run(auto& group) const {
    const auto words = raw_space_points.of(group);
    if (words.size() == 0) return;
    const auto value = [&](uint32_t word) { return bit_cast<float>(words[1 + word]); };
    const auto is_wild = [&](uint32_t word) { return !(abs(value(word)) <= RawSpacePoints::max_coordinate); };
    if (words[0] != RawSpacePoints::header || words.size() % 3 != 1 || group.count(words.size() - 1, is_wild) != 0) {
      return group.once([&] { damaged.raise(group); });
    }
    sorter.store(group, words.size() / 3, [&](uint32_t point) {
      return Position{value(3 * point), value(3 * point + 1), value(3 * point + 2)};
    });
  }
};

}  // namespace blau::inline atlas
