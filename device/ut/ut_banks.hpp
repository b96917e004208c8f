#pragma once

// The UT's banks. Each comes from one board, which reads up to six sectors through its lanes. Version 3 lists clusters.
// Version 4 lists single strips with their charge, lane by lane, and a run of neighbouring strips is a cluster.

#include "device/event/raw_banks.hpp"
#include "device/ut/ut_geometry.hpp"

namespace blau {

/// A cluster in one word. From the top: whether its bank has version 4, the board, the lane, and its centre in strips.
class PackedUtCluster {
public:
  static constexpr uint32_t fraction_bits = 11;

  /// The place of a strip that makes no cluster of its own. Lane 7 does not exist in version 4.
  BLAU_DEVICE static PackedUtCluster none() { return PackedUtCluster(~0U); }

  /// The word has the lane above the centre, which is in quarters of a strip.
  BLAU_DEVICE static PackedUtCluster of_version_3(uint32_t board, uint32_t word) {
    return PackedUtCluster(board << board_bit | bit_field(word, 0, 14) << (fraction_bits - 2));
  }

  BLAU_DEVICE static PackedUtCluster of_version_4(uint32_t board, uint32_t lane, uint32_t centre) {
    return PackedUtCluster(1U << 31 | board << board_bit | lane << lane_bit | centre);
  }

  BLAU_DEVICE bool exists() const { return bits_ != ~0U; }
  BLAU_DEVICE UtLane lane_in(const UtGeometry& geometry) const {
    return geometry.lanes[bit_field(bits_, board_bit, 8)][bit_field(bits_, lane_bit, 3)];
  }

  /// The strip that names the hit: version 3 rounds the centre down, and version 4 to the nearest.
  BLAU_DEVICE uint32_t named_strip() const {
    return (centre() + (version_4() << (fraction_bits - 1))) >> fraction_bits;
  }

  /// The centre as UtSector::segment takes it.
  BLAU_DEVICE float strip(const UtLane& lane) const {
    constexpr uint32_t last = (UtGeometry::strips_per_sector - 1) << fraction_bits;
    return static_cast<float>((version_4() & lane.reversed) != 0 ? last - centre() : centre()) / (1 << fraction_bits);
  }

private:
  static constexpr uint32_t lane_bit = fraction_bits + 9;
  static constexpr uint32_t board_bit = lane_bit + 3;
  static_assert(UtGeometry::max_boards == 1U << (31 - board_bit));

  BLAU_DEVICE explicit PackedUtCluster(uint32_t bits) : bits_(bits) {}
  BLAU_DEVICE uint32_t centre() const { return bit_field(bits_, 0, lane_bit); }
  BLAU_DEVICE uint32_t version_4() const { return bits_ >> 31; }

  uint32_t bits_;
};

/// One lane of a bank of version 4. The bank is made of rows of 32 bytes, each with two words for every lane.
class UtStripLane {
public:
  BLAU_DEVICE UtStripLane(const Bank& bank, uint32_t lane) : bank_(bank), lane_(lane) {}

  BLAU_DEVICE uint32_t number() const { return lane_; }
  BLAU_DEVICE uint32_t size() const { return bank_.byte((lane_ + 4) % 8); }
  BLAU_DEVICE bool fits_in_bank() const { return size() == 0 || 2 * place_of(size() - 1) + 2 <= bank_.bytes; }

  BLAU_DEVICE uint32_t strip(uint32_t word) const { return bit_field(bank_.half_word(place_of(word)), 5, 9); }
  BLAU_DEVICE uint32_t charge(uint32_t word) const { return bit_field(bank_.half_word(place_of(word)), 0, 5); }

private:
  BLAU_DEVICE uint32_t place_of(uint32_t word) const { return 16 * (word / 2) + 14 - 2 * lane_ + word % 2; }

  Bank bank_;
  uint32_t lane_;
};

/// What a bank's header says, once checked against its length.
struct UtBankSummary {
  enum class Damage { none, truncated, unknown_version, overflow };

  /// Clusters in version 3, and strips in version 4. None if the bank is damaged.
  uint32_t words = 0;
  Damage damage = Damage::none;
};

BLAU_DEVICE UtBankSummary summarise_ut_strips(const Bank& bank) {
  // Boards with nothing to report send a stub, whose header may be rubbish.
  constexpr uint32_t shortest_bank = 24;
  constexpr uint32_t overflow_count = 255;
  if (bank.bytes < shortest_bank) return {};
  uint32_t words = 0;
  bool fits = true;
  for (uint32_t number = 0; number < UtGeometry::lanes_per_board; ++number) {
    const UtStripLane lane(bank, number);
    if (lane.size() == overflow_count) return {0, UtBankSummary::Damage::overflow};
    fits = fits && lane.fits_in_bank();
    words += lane.size();
  }
  return fits ? UtBankSummary{words} : UtBankSummary{0, UtBankSummary::Damage::truncated};
}

/// In half words. The first is the number of clusters.
inline constexpr uint32_t ut_version_3_header = 2;

BLAU_DEVICE UtBankSummary summarise_ut_bank(const Bank& bank) {
  if (bank.bytes == 0) return {};
  if (bank.version == 4) return summarise_ut_strips(bank);
  if (bank.version != 3) return {0, UtBankSummary::Damage::unknown_version};
  const uint32_t clusters = bank.half_word(0);
  if (2 * (ut_version_3_header + clusters) > bank.bytes) return {0, UtBankSummary::Damage::truncated};
  if (clusters > UtGeometry::lanes_per_board * UtGeometry::strips_per_sector)
    return {0, UtBankSummary::Damage::overflow};
  return {clusters};
}

}  // namespace blau
