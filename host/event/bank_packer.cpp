#include "host/event/bank_packer.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>

#include "device/event/raw_banks.hpp"

namespace blau {
namespace {

constexpr std::array<std::string_view, bank_tables> table_names{
    RawOdin::info.name,  RawVeloClusters::info.name, RawVeloPixels::info.name, RawUt::info.name,
    RawSciFi::info.name, RawMuon::info.name,         RawEcal::info.name};

/// Most banks are shorter. A copy of one fixed size has no branch for the processor to guess wrong.
constexpr size_t piece_bytes = 128;

/// May read up to a piece beyond the payload, and write as much beyond its padding.
void copy_in_pieces(const IndexedBank& bank, std::byte* to) {
  // Banks are too short for the processor to see the next ones coming.
  constexpr size_t prefetch_distance = 1024;
  for (size_t done = 0; done < bank.bytes; done += piece_bytes) {
    for (const size_t line : {0, 64}) __builtin_prefetch(bank.payload + done + prefetch_distance + line);
#pragma GCC unroll 4
    for (size_t part = done; part < done + piece_bytes; part += 32) std::memcpy(to + part, bank.payload + part, 32);
  }
  std::memset(to + bank.bytes, 0, sizeof(uint32_t));
}

void copy_exactly(const IndexedBank& bank, std::byte* to) {
  std::fill(std::copy_n(bank.payload, bank.bytes, to), to + round_up(bank.bytes, 4), std::byte{0});
}

/// Only the GPU will read the batch. Going round the cache saves fetching each line just to overwrite it.
void copy_past_cache(std::span<const uint32_t> from, std::span<uint32_t> to) {
#ifdef __SSE2__
  constexpr size_t line_words = 16, vector_words = 4;
  size_t done = std::min(to.size(), -reinterpret_cast<size_t>(to.data()) / sizeof(uint32_t) % line_words);
  std::copy_n(from.begin(), done, to.begin());
  for (; done + line_words <= to.size(); done += line_words) {
    for (size_t word = done; word < done + line_words; word += vector_words) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(&to[word]),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(&from[word])));
    }
  }
  _mm_sfence();
  from = from.subspan(done);
  to = to.subspan(done);
#endif
  std::copy_n(from.begin(), to.size(), to.begin());
}

/// There must be room for a piece beyond the last payload.
void pack(std::span<const IndexedBank> banks, Bytes extent, std::span<uint32_t> words) {
  words[0] = banks.size();
  std::byte* entries = std::as_writable_bytes(words).data() + sizeof(uint32_t);
  const std::span<std::byte> payloads = std::as_writable_bytes(words).subspan(4 + banks.size() * sizeof(BankEntry));
  size_t place = 0;
  for (const IndexedBank bank : banks) {
    const uint32_t kind = static_cast<uint32_t>(bank.type) | std::min<uint32_t>(bank.version, 15) << 8;
    const BankEntry entry{bank.source, static_cast<uint16_t>(bank.bytes),
                          static_cast<uint32_t>(place / 4) | kind << BankList::place_bits};
    std::memcpy(entries, &entry, sizeof entry);
    entries += sizeof entry;

    const bool has_slack =
        !extent.empty() && (bank.payload - extent.data()) + bank.bytes + piece_bytes <= extent.size();
    has_slack ? copy_in_pieces(bank, payloads.data() + place) : copy_exactly(bank, payloads.data() + place);
    place += round_up(bank.bytes, 4);
  }
}

}  // namespace

BankPacker::BankPacker(std::span<const Port* const> inputs) : words_(inputs.size()) {
  for (const Port* input : inputs) tables_.push_back(std::ranges::find(table_names, input->name) - table_names.begin());
  reads_clusters_ = std::ranges::count(tables_, clusters_table) > 0;
}

bool BankPacker::make_room(const BankIndex& event, Batch& batch) {
  const bool has_clusters = reads_clusters_ && event.words[clusters_table] > 0;
  for (size_t input = 0; input < tables_.size(); ++input) {
    const size_t table = tables_[input];
    words_[input] = table < bank_tables ? event.words[table] : RawOmissions::info.max_rows;
    if (table == pixels_table && has_clusters) words_[input] = 0;
  }
  return batch.add_event(words_);
}

void BankPacker::write(const BankIndex& event, Batch& batch, uint32_t place) const {
  for (size_t input = 0; input < tables_.size(); ++input) {
    const std::span<uint32_t> words = batch.words(place, input);
    if (words.empty()) continue;
    if (tables_[input] < bank_tables) {
      thread_local std::vector<uint32_t> packed;
      packed.resize(std::max(packed.size(), words.size() + piece_bytes / sizeof(uint32_t)));
      pack(event.banks_of(tables_[input]), event.extent, packed);
      copy_past_cache(packed, words);
    } else {
      words[RawOmissions::repeated_banks] = event.repeated_banks;
      words[RawOmissions::error_banks] = event.error_banks;
    }
  }
}

bool BankPacker::add(const RawEvent& event, Batch& batch) {
  const BankIndex index = index_banks(event);
  if (!make_room(index, batch)) return false;
  write(index, batch, batch.size() - 1);
  return true;
}

}  // namespace blau
