#pragma once

#include "rich.hpp"

namespace blau {

/// Walks through a fragment's boards, their FPGAs and those's frames. Each header leads to the next.
class RichFragmentReader {
public:
  BLAU_DEVICE RichFragmentReader(Rows<uint32_t> words, const RichTubes& tubes) : words_(words), tubes_(tubes) {}

  /// False if the words do not add up, or a board reports an error.
  BLAU_DEVICE bool for_each_hit(auto&& visit) {
    if (words_.size() == 0) return false;
    for (next_ = 1; next_ < words_.size();) {
      const uint32_t header = words_[next_++];
      const uint32_t fpgas = count_ones(bit_field(header, 0, 8)), board = bit_field(header, 16, 8);
      for (uint32_t fpga = 0; fpga < fpgas; ++fpga) {
        if (!read_fpga(board * rich_channels_per_board, visit)) return false;
      }
    }
    return true;
  }

private:
  BLAU_DEVICE bool read_fpga(uint32_t first_of_board, auto&& visit) {
    if (next_ == words_.size()) return false;
    const uint32_t header = words_[next_++];
    const uint32_t frames = bit_field(header, 0, 8), first_of_fpga = bit_field(header, 16, 8) * rich_channels_per_fpga;
    const uint32_t first_channel = first_of_board + first_of_fpga, errors = bit_field(header, 24, 8);
    if (errors != 0 || first_of_fpga >= rich_channels_per_board || first_channel >= RichTubes::channels) return false;
    for (uint32_t frame = 0; frame < frames; ++frame) {
      if (next_ == words_.size()) return false;
      const uint32_t end = next_ + bit_field(words_[next_], 16, 16);
      if (end == next_ || end > words_.size()) return false;
      while (++next_ < end) read_hit(words_[next_], first_channel, visit);
    }
    return true;
  }

  BLAU_DEVICE void read_hit(uint32_t word, uint32_t first_channel, auto&& visit) const {
    const uint32_t channel = bit_field(word, 24, 2) * rich_channels_per_tdc + bit_field(word, 19, 5);
    const RichTube tube = tubes_.by_channel[first_channel + channel];
    if (bit_field(word, 28, 4) != rich_leading_edge || !tube.is_tube) return;
    // The counter rolls over, so only the nearer way round to the event's time has a meaning.
    constexpr uint32_t spare_bits = 32 - rich_time_bits;
    const int32_t counts = static_cast<int32_t>((word - words_[0] * rich_counts_per_clock) << spare_bits) >> spare_bits;
    visit(RichHit{tube.x, tube.y, static_cast<float>(counts) * rich_ns_per_count});
  }

  Rows<uint32_t> words_;
  const RichTubes& tubes_;
  uint32_t next_ = 0;
};

struct DecodeRichFragment : Algorithm {
  static constexpr const char* name = "decode_rich_fragment";
  static constexpr const char* purpose = "Turns the read-out's words into the places and times of hits";
  static constexpr uint32_t threads = 32;

  Input<RawRichFragment> fragment;
  Condition<RichTubes> tubes;
  Output<RichHits> rich_hits;
  Fault damaged{"rich_damaged", "the headers of a fragment do not add up, or report an error"};

  BLAU_DEVICE void run(auto& group) const {
    RichFragmentReader reader(fragment.of(group), *tubes);
    uint32_t count = 0;
    if (!reader.for_each_hit([&](const RichHit&) { ++count; })) return group.once([&] { damaged.raise(group); });
    const auto hits = rich_hits.claim(group, count);
    if (!hits) return;
    group.once([&] {
      uint32_t row = 0;
      RichFragmentReader(reader).for_each_hit([&](const RichHit& hit) { hits.set(row++, hit); });
    });
  }
};

struct ReadRichHits : Algorithm {
  static constexpr const char* name = "read_rich_hits";
  static constexpr const char* purpose = "Takes hits that are already decoded";
  static constexpr uint32_t threads = 32;

  Input<RawRichHits> raw_hits;
  Output<RichHits> rich_hits;

  BLAU_DEVICE void run(auto& group) const {
    const auto words = raw_hits.of(group);
    const auto hits = rich_hits.claim(group, words.size() / 3);
    if (!hits) return;
    const auto value = [&](uint32_t word) { return bit_cast<float>(words[word]); };
    group.for_each(words.size() / 3,
                   [&](uint32_t row) { hits.set(row, {value(3 * row), value(3 * row + 1), value(3 * row + 2)}); });
  }
};

}  // namespace blau
