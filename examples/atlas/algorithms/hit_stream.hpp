#pragma once

// The packed stream of pixels or strips that README.md describes, and its decoding. Each word's module is that of the
// last module word before it, so a scan finds them all at once.

#include "stream/algorithm.hpp"

namespace blau::inline atlas {

/// A pixel or a strip. They sort by module, column and row. A strip's column is the side of its module.
using Channel = uint32_t;
inline constexpr uint32_t max_modules = 4096, max_columns = 1024, max_module_rows = 1024;

constexpr Channel channel_at(uint32_t module, uint32_t column, uint32_t row) {
  return module << 20 | column << 10 | row;
}
constexpr uint32_t module_of(Channel channel) { return channel >> 20; }
constexpr uint32_t column_of(Channel channel) { return channel >> 10 & 1023; }
constexpr uint32_t row_of(Channel channel) { return channel & 1023; }

struct StreamWord {
  /// "HS", and the version.
  static constexpr uint32_t header = 0x4853'0001;
  static constexpr uint32_t module_flag = 1U << 31, longest_run = 16;

  uint32_t bits;

  constexpr bool is_module() const { return bits >= module_flag; }
  constexpr uint32_t module() const { return bits - module_flag; }
  /// Any other word is a run of fired rows in one column.
  constexpr uint32_t length() const { return (bits >> 20) + 1; }
  constexpr Channel first_in(uint32_t module) const { return channel_at(module, column_of(bits), row_of(bits)); }
};

struct RawPixels : RawTable {
  static constexpr TableInfo info{.name = "raw_pixels", .typical_rows = 6000, .max_rows = 65535};
};

struct RawStrips : RawTable {
  static constexpr TableInfo info{.name = "raw_strips", .typical_rows = 8000, .max_rows = 65535};
};

/// In rising order.
struct FiredPixels : Table<Channel> {
  static constexpr TableInfo info{.name = "fired_pixels", .typical_rows = 10000, .max_rows = 65535};
};

/// In rising order.
struct FiredStrips : Table<Channel> {
  static constexpr TableInfo info{.name = "fired_strips", .typical_rows = 10000, .max_rows = 65535};
};

/// A bit for each module that is to be decoded. In a sequence without this table, all are.
struct WantedPixelModules : Table<uint32_t> {
  static constexpr TableInfo info{
      .name = "wanted_pixel_modules", .typical_rows = max_modules / 32, .max_rows = max_modules / 32};
};

struct WantedStripModules : Table<uint32_t> {
  static constexpr TableInfo info{
      .name = "wanted_strip_modules", .typical_rows = max_modules / 32, .max_rows = max_modules / 32};
};

template <class Raw, class Wanted, class Fired>
struct HitStreamDecoder {
  Input<Raw> stream;
  OptionalInput<Wanted> wanted_modules;
  Output<Fired> fired;
  Fault damaged{"hit_stream_damaged", "a stream of pixels or strips broke its format, and gave no hits"};

  struct Work {
    /// For each word, the number of module words up to it and with it.
    Span<uint16_t> modules_so_far;
    /// The numbers that those words hold.
    Span<uint16_t> modules;

    BLAU_DEVICE uint32_t module_at(uint32_t place) const { return modules[modules_so_far[place] - 1]; }
  };

  BLAU_DEVICE void decode(auto& group) const {
    const Span<const uint32_t> words = stream.of(group).span();
    if (words.size() == 0) return;
    group.with_scratch(
        [&](Scratch& scratch) {
          return Work{scratch.take<uint16_t>(words.size()), scratch.take<uint16_t>(words.size())};
        },
        [&](const Work& work) {
          find_modules(group, words, work);
          if (group.count(words.size(), [&](uint32_t place) { return !is_sound(words, work, place); }) != 0) {
            return group.once([&] { damaged.raise(group); });
          }
          unpack(group, words, work);
        });
  }

  BLAU_DEVICE static void find_modules(auto& group, Span<const uint32_t> words, const Work& work) {
    const auto modules_in = [&](uint32_t place) { return StreamWord{words[place]}.is_module() ? 1U : 0U; };
    group.scan(words.size(), modules_in, [&](uint32_t place, uint32_t before) {
      work.modules_so_far[place] = before + modules_in(place);
      if (modules_in(place) != 0) work.modules[before] = StreamWord{words[place]}.module();
    });
  }

  BLAU_DEVICE static bool is_sound(Span<const uint32_t> words, const Work& work, uint32_t place) {
    if (place == 0) return words[0] == StreamWord::header;
    const StreamWord word{words[place]}, previous{words[place - 1]};
    if (place == 1) return word.is_module() && word.module() < max_modules;
    if (word.is_module()) {
      return word.module() < max_modules && work.modules_so_far[place] > 1 && word.module() > work.module_at(place - 1);
    }
    const bool is_in_order = previous.is_module() || word.first_in(0) >= previous.first_in(0) + previous.length();
    return is_in_order && word.length() <= StreamWord::longest_run &&
           row_of(word.bits) + word.length() <= max_module_rows;
  }

  BLAU_DEVICE void unpack(auto& group, Span<const uint32_t> words, const Work& work) const {
    const auto wanted = wanted_modules.of(group);
    const auto hits_in = [&](uint32_t place) {
      const StreamWord word{words[place]};
      if (place == 0 || word.is_module()) return 0U;
      const uint32_t module = work.module_at(place);
      return !wanted_modules.exists() || bit_field(wanted[module / 32], module % 32, 1) != 0 ? word.length() : 0U;
    };
    const auto hits = fired.claim(group, group.sum(words.size(), hits_in));
    if (!hits) return;
    group.scan(words.size(), hits_in, [&](uint32_t place, uint32_t before) {
      const uint32_t length = hits_in(place);
      if (length == 0) return;
      const Channel first = StreamWord{words[place]}.first_in(work.module_at(place));
      BLAU_NO_UNROLL
      for (uint32_t step = 0; step < length; ++step) hits.set(before + step, first + step);
    });
  }
};

struct DecodePixelStream : Algorithm {
  static constexpr const char* name = "decode_pixel_stream";
  static constexpr const char* purpose = "Unpacks the fired pixels of the wanted modules";
  static constexpr uint32_t threads = 256, scratch_bytes = 27 << 10;

  HitStreamDecoder<RawPixels, WantedPixelModules, FiredPixels> decoder;

  BLAU_DEVICE void run(auto& group) const { decoder.decode(group); }
};

struct DecodeStripStream : Algorithm {
  static constexpr const char* name = "decode_strip_stream";
  static constexpr const char* purpose = "Unpacks the fired strips of the wanted modules";
  static constexpr uint32_t threads = 256, scratch_bytes = 27 << 10;

  HitStreamDecoder<RawStrips, WantedStripModules, FiredStrips> decoder;

  BLAU_DEVICE void run(auto& group) const { decoder.decode(group); }
};

}  // namespace blau::inline atlas
