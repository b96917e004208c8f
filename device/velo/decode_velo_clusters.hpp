#pragma once

#include "device/velo/velo_banks.hpp"
#include "device/velo/velo_hits.hpp"

namespace blau {

/// Each word of a Retina bank is a cluster that the read-out firmware has already found.
struct DecodeVeloClusters : Algorithm {
  static constexpr const char* name = "decode_velo_clusters";
  static constexpr const char* purpose = "Makes VELO hits from the read-out's Retina clusters";
  static constexpr uint32_t threads = 384;
  static constexpr uint32_t scratch_bytes = 46 << 10;
  static constexpr bool is_idle_without_input = true;

  Input<RawVeloClusters> raw;
  Condition<VeloGeometry> geometry;
  SharedOutput<VeloHits> hits;
  SharedOutput<VeloHitIndex> index;

  Fault truncated = velo_bank_truncated;
  Fault unknown_version = velo_bank_version;
  Fault unknown_channel = velo_channel_unknown;

  /// A cluster's centre in eighths of a pixel.
  struct Cluster {
    uint32_t sensor, column_eighths, row_eighths;
    bool id_has_fractions;

    BLAU_DEVICE uint32_t column() const { return column_eighths / 8; }
  };

  struct Work {
    VeloHitSorter sorter;
    /// For each word: its sensor, plus 256 times its bank's version.
    Span<uint16_t> origins;
  };

  BLAU_DEVICE static Cluster unpack(uint32_t word, uint32_t sensor, uint32_t version) {
    if (version == 2) return {sensor, bit_field(word, 11, 13), bit_field(word, 0, 11), false};
    return {sensor, 2 * bit_field(word, 10, 12), 2 * bit_field(word, 0, 10), true};
  }

  BLAU_DEVICE VeloPoint position(const Cluster& cluster) const {
    return geometry->position(cluster.sensor, cluster.column(), static_cast<float>(cluster.column_eighths % 8) / 8,
                              static_cast<float>(cluster.row_eighths) / 8);
  }

  BLAU_DEVICE VeloHit make_hit(const Cluster& cluster) const {
    uint32_t id = VeloGeometry::lhcb_id(cluster.sensor, cluster.column(), cluster.row_eighths / 8);
    if (cluster.id_has_fractions && cluster.column_eighths % 8 != 0) id |= VeloGeometry::column_fraction_bit;
    if (cluster.id_has_fractions && cluster.row_eighths % 8 != 0) id |= VeloGeometry::row_fraction_bit;
    const VeloPoint point = position(cluster);
    return {point.x, point.y, point.z, id};
  }

  /// Banks differ much in length, so this only notes where each word came from. The real work is then spread evenly.
  BLAU_DEVICE void note_origins(auto& tile, const Bank& bank, const Work& work) const {
    const VeloWords opened = open_velo_bank(tile, bank, truncated, unknown_version);
    tile.for_each(opened.words.size(), [&](uint32_t word) {
      const uint32_t sensor = opened.sensor(opened.words[word], 22);
      work.origins[opened.first_word + word] = min(sensor, 255U) | opened.version << 8;
    });
  }

  BLAU_DEVICE void run(auto& group) const {
    group.prefetch(raw.of(group).span());
    const BankList banks(raw.of(group));
    if (banks.size() == 0) return;
    const auto words = banks.payload();
    const auto layout = [&](Scratch& scratch) {
      return Work{VeloHitSorter(scratch, words.size()), scratch.take<uint16_t>(words.size())};
    };
    group.with_scratch(layout, [&](const auto& work) {
      const auto cluster_of = [&](uint32_t word) {
        return unpack(words[word], work.origins[word] & 0xFF, work.origins[word] >> 8);
      };
      group.fill(work.origins, 0);
      work.sorter.clear(group);
      group.for_each(Tiles<4>{}, banks.size(),
                     [&](auto& tile, uint32_t bank) { note_origins(tile, banks[bank], work); });
      group.for_each(words.size(), [&](uint32_t word) {
        // A word of zero is the firmware's filler.
        if (work.origins[word] == 0 || words[word] == 0) return;
        const Cluster cluster = cluster_of(word);
        if (cluster.sensor >= VeloGeometry::sensor_count || cluster.column() >= VeloGeometry::column_count) {
          return unknown_channel.raise(group);
        }
        if (!is_absent(*geometry, cluster.sensor)) work.sorter.add(word, cluster.sensor, position(cluster));
      });
      work.sorter.store(group, hits, index, [&](uint32_t word) { return make_hit(cluster_of(word)); });
    });
  }
};

}  // namespace blau
