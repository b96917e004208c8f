#pragma once

// The arithmetic of the forward search, which asks one question of many neighbouring paths at once.

#include <array>

#include "stream/math.hpp"
#include "stream/span.hpp"

namespace blau {

/// A bit for each path.
struct PathBits {
  static constexpr uint32_t word_count = 4;
  static constexpr uint32_t size = 32 * word_count;
  std::array<uint32_t, word_count> words;

  BLAU_DEVICE static PathBits made_by(auto&& word) {
    PathBits bits{};
    BLAU_UNROLL
    for (uint32_t index = 0; index < word_count; ++index) bits.words[index] = word(index);
    return bits;
  }

  /// The bitmap must go on for a word after the last bit.
  BLAU_DEVICE static PathBits cut_from(Span<uint32_t> bitmap, uint32_t first_word, uint32_t first_bit) {
    const auto part = bitmap.part(first_word + first_bit / 32, word_count + 1);
    return made_by([&](uint32_t word) { return bits_between(part[word], part[word + 1], first_bit); });
  }

  BLAU_DEVICE PathBits operator&(const PathBits& other) const {
    return made_by([&](uint32_t word) { return words[word] & other.words[word]; });
  }
  BLAU_DEVICE PathBits operator|(const PathBits& other) const {
    return made_by([&](uint32_t word) { return words[word] | other.words[word]; });
  }
  BLAU_DEVICE PathBits operator~() const {
    return made_by([&](uint32_t word) { return ~words[word]; });
  }
  /// Both move by less than 32.
  BLAU_DEVICE PathBits operator>>(uint32_t count) const {
    return made_by(
        [&](uint32_t word) { return bits_between(words[word], word + 1 < word_count ? words[word + 1] : 0, count); });
  }
  BLAU_DEVICE PathBits moved_up() const {
    return made_by([&](uint32_t word) { return bits_between(word > 0 ? words[word - 1] : 0, words[word], 31); });
  }

  /// Bit i is set if bit i + reach was, or one that is `reach` to either side of that.
  BLAU_DEVICE PathBits widened(uint32_t reach) const { return *this | *this >> reach | *this >> 2 * reach; }
};

/// The paths that lack a hit in none of some layers, in at most one, two and three.
struct PathMisses {
  PathBits none, one, two, three;

  /// From the paths that have a hit in each layer of a station. No station may miss three, which saves registers.
  BLAU_DEVICE static PathMisses of(const std::array<PathBits, 4>& layers) {
    const auto& [a, b, c, d] = layers;
    const PathBits all = a & b & c, most = (a & b) | (a & c) | (b & c), any = a | b | c;
    const PathBits half = most | (any & d);
    return {all & d, all | (most & d), half, half};
  }

  /// In both sets of layers together.
  BLAU_DEVICE PathMisses operator+(const PathMisses& other) const {
    return {none & other.none, (none & other.one) | (one & other.none),
            (none & other.two) | (one & other.one) | (two & other.none),
            (none & other.three) | (one & other.two) | (two & other.one) | (three & other.none)};
  }

  BLAU_DEVICE PathMisses widened(uint32_t reach) const {
    return {none.widened(reach), one.widened(reach), two.widened(reach), three.widened(reach)};
  }

  /// A track shows in a few paths side by side. These are the first of the best in each such run.
  BLAU_DEVICE PathBits peaks() const {
    const auto beside = [](const PathBits& paths) { return paths | paths >> 1; };
    return (none & ~none.moved_up()) | (one & ~one.moved_up() & ~beside(none)) |
           (two & ~two.moved_up() & ~beside(one)) | (three & ~three.moved_up() & ~beside(two));
  }
};

}  // namespace blau
