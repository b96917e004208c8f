#pragma once

// Raw banks as kernels get them: a table of words for each detector.
//
// An event's words are a count, a BankEntry for each bank in order of source ID, and the payloads, each padded with
// zeros to whole words. The host writes the entries, so they can be trusted. The payloads cannot.

#include "device/event/bank_type.hpp"
#include "stream/table.hpp"

namespace blau {

struct BankEntry {
  uint16_t source;
  uint16_t bytes;
  /// The low 20 bits are the payload's first word, counted from the first payload's. Then come the type, and in the
  /// top 4 the version, or 15 for any higher one.
  uint32_t place_type_version;
};

struct Bank {
  BankType type;
  uint32_t version;
  uint32_t source;
  /// Without padding.
  uint32_t bytes;
  /// The place of words[0] among all the payload words of the detector in this event.
  uint32_t first_word;
  Span<const uint32_t> words;

  BLAU_DEVICE uint32_t half_word(uint32_t index) const { return bit_field(words[index / 2], index % 2 * 16, 16); }
  BLAU_DEVICE uint32_t byte(uint32_t index) const { return bit_field(words[index / 4], index % 4 * 8, 8); }
};

/// One detector's banks in one event. No two have the same source ID.
class BankList {
public:
  static constexpr uint32_t place_bits = 20;

  BLAU_DEVICE explicit BankList(const Rows<uint32_t>& raw) : words_(raw.span()), size_(raw.size() == 0 ? 0 : raw[0]) {}

  BLAU_DEVICE uint32_t size() const { return size_; }

  /// The words of all the banks.
  BLAU_DEVICE Span<const uint32_t> payload() const {
    const uint32_t header = size_ == 0 ? 0 : 1 + 2 * size_;
    return words_.part(header, words_.size() - header);
  }

  BLAU_DEVICE Bank operator[](uint32_t index) const {
    check_bounds(index, size_);
    const auto entry = bit_cast<BankEntry>(uint64_t{words_[2 + 2 * index]} << 32 | words_[1 + 2 * index]);
    const uint32_t first_word = bit_field(entry.place_type_version, 0, place_bits);
    return {static_cast<BankType>(bit_field(entry.place_type_version, place_bits, 8)),
            entry.place_type_version >> (place_bits + 8),
            entry.source,
            entry.bytes,
            first_word,
            payload().part(first_word, (entry.bytes + 3U) / 4)};
  }

private:
  Span<const uint32_t> words_;
  uint32_t size_;
};

struct RawOdin : RawTable {
  static constexpr TableInfo info{.name = "raw_odin", .typical_rows = 16, .max_rows = 1024};
};

struct RawVeloClusters : RawTable {
  static constexpr TableInfo info{.name = "raw_velo_clusters", .typical_rows = 3500, .max_rows = 60000};
};

/// Empty in an event that has clusters, if the sequence reads those too.
struct RawVeloPixels : RawTable {
  static constexpr TableInfo info{.name = "raw_velo_pixels", .typical_rows = 4000, .max_rows = 32000};
};

struct RawUt : RawTable {
  static constexpr TableInfo info{.name = "raw_ut", .typical_rows = 2500, .max_rows = 60000};
};

struct RawSciFi : RawTable {
  static constexpr TableInfo info{.name = "raw_scifi", .typical_rows = 3500, .max_rows = 30000};
};

/// With the banks of type muon_error, which hold hits too.
struct RawMuon : RawTable {
  static constexpr TableInfo info{.name = "raw_muon", .typical_rows = 400, .max_rows = 20000};
};

struct RawEcal : RawTable {
  static constexpr TableInfo info{.name = "raw_ecal", .typical_rows = 2800, .max_rows = 20000};
};

/// Not a list of banks, but the numbers of banks that the host left out of the other tables.
struct RawOmissions : RawTable {
  static constexpr TableInfo info{.name = "raw_omissions", .typical_rows = 2, .max_rows = 2};
  enum Word : uint32_t { repeated_banks, error_banks };
};

}  // namespace blau
