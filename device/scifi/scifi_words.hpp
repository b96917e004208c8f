#pragma once

// The 16-bit words of a SciFi bank. One describes a cluster of up to four cells. From version 5 on, a wider cluster
// takes a pair of words, and one of more than eight cells is cut into pieces of four, each of which is a hit.

#include "stream/math.hpp"

namespace blau {

struct SciFiWord {
  /// After a bank's last word. No word has this link.
  static constexpr uint32_t absent = 1U << 16;
  uint32_t bits;

  BLAU_DEVICE bool is_large() const { return (bits & 1) != 0; }
  /// 1 if the centre is half a cell further.
  BLAU_DEVICE uint32_t fraction() const { return bit_field(bits, 1, 1); }
  BLAU_DEVICE int32_t cell() const { return static_cast<int32_t>(bit_field(bits, 2, 7)); }
  BLAU_DEVICE int32_t half_cell() const { return static_cast<int32_t>(bit_field(bits, 1, 8)); }
  BLAU_DEVICE uint32_t link() const { return bits >> 9; }

  /// Whether `next` may be the other end of a wide cluster that starts here.
  BLAU_DEVICE bool may_pair_with(SciFiWord next) const { return is_large() && link() == next.link(); }
};

/// The hits of a cluster, in half cells along its link: `pieces` of them from `first_piece` on, and then `last`.
struct SciFiClusterHits {
  static constexpr int32_t piece_step = 8;

  /// Negative if the words make no sense.
  int32_t last = -1;
  int32_t first_piece = 0;
  uint32_t pieces = 0;

  BLAU_DEVICE uint32_t piece(uint32_t index) const { return first_piece + index * piece_step; }
};

/// Whether a word that starts a cluster takes the next one with it.
BLAU_DEVICE bool takes_next(SciFiWord word, SciFiWord next, uint32_t version) {
  if (version == 4 || !word.may_pair_with(next)) return false;
  const bool rises = next.cell() > word.cell();
  if (version == 5) return rises && next.is_large();
  return !rises || word.fraction() == (version == 7 ? 0U : 1U);
}

/// The cluster of two words for which takes_next holds.
BLAU_DEVICE SciFiClusterHits pair_cluster(SciFiWord first, SciFiWord second, uint32_t version) {
  // The first word names the cluster's second cell.
  const int32_t distance = second.cell() - first.cell();
  if (version == 5) {
    // The second word is the middle of the last piece. If that is the second piece, the two make one hit.
    const uint32_t pieces = static_cast<uint32_t>(distance - 1) / 4;
    return {second.half_cell() - (pieces == 0 ? 4 : 0), first.half_cell() + SciFiClusterHits::piece_step, pieces};
  }
  // The second word is the last cell.
  if (distance <= 0 || !second.is_large() || (version != 7 && second.fraction() != 0)) return {};
  const uint32_t width = distance + 2;
  const uint32_t pieces = width <= 8 ? 0 : (width - 1) / 4;
  return {first.cell() - 1 + static_cast<int32_t>(4 * pieces) + second.cell(), 2 * first.cell() + 1, pieces};
}

/// No fewer than the pieces of these words' cluster, in any version.
BLAU_DEVICE uint32_t most_pieces(SciFiWord first, SciFiWord second) {
  if (!first.may_pair_with(second) || !second.is_large()) return 0;
  return static_cast<uint32_t>(max(second.cell() - first.cell() + 1, 0)) / 4;
}

}  // namespace blau
