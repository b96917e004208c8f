#include "host/event/bank_packer.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <utility>

#include "device/event/raw_banks.hpp"
#include "host/event/mdf_record.hpp"

namespace blau {
namespace {

/// Most banks are shorter. A copy of one fixed size has no branch for the processor to guess wrong.
constexpr size_t piece_bytes = 128;

/// May read up to a piece beyond the payload, and write as much beyond its padding.
void copy_in_pieces(Bytes payload, std::byte* to) {
  size_t done = 0;
  do {
    std::memcpy(to + done, payload.data() + done, piece_bytes);
    done += piece_bytes;
  } while (done < payload.size());
  std::memset(to + payload.size(), 0, sizeof(uint32_t));
}

void copy_exactly(Bytes payload, std::byte* to) {
  std::fill(std::ranges::copy(payload, to).out, to + round_up(payload.size(), 4), std::byte{0});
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

/// Packs the banks that `for_each` visits. There must be room for a piece beyond the last payload.
void pack(uint32_t banks, const auto& for_each, Bytes extent, std::span<uint32_t> words) {
  words[0] = banks;
  std::byte* entries = std::as_writable_bytes(words).data() + sizeof(uint32_t);
  std::byte* const payloads = entries + banks * sizeof(BankEntry);
  size_t place = 0;
  for_each([&](const RawBank& bank) {
    const Bytes payload = bank.payload;
    const BankEntry entry{bank.source, static_cast<uint16_t>(payload.size()),
                          static_cast<uint32_t>(place / 4) | entry_kind(bank.type, bank.version)};
    std::memcpy(entries, &entry, sizeof entry);
    entries += sizeof entry;

    const bool has_slack =
        !extent.empty() && (payload.data() - extent.data()) + payload.size() + piece_bytes <= extent.size();
    has_slack ? copy_in_pieces(payload, payloads + place) : copy_exactly(payload, payloads + place);
    place += round_up(payload.size(), 4);
  });
}

/// A run lies in a mapped file, which another program may have changed since it was indexed. Kernels trust the entries.
void for_each_unchanged_bank(const BankRun& run, const auto& visit) {
  uint32_t visited = 0;
  int last_source = -1;
  try {
    for_each_bank(run.stored, [&](const RawBank& bank) {
      if (++visited > run.banks || std::exchange(last_source, bank.source) >= bank.source) throw Error("other banks");
      visit(bank);
    });
    if (visited < run.banks) throw Error("fewer banks");
  } catch (const Error&) {
    throw Error("an input file changed while it was read. Run again when nothing writes to it.");
  }
}

/// The words are valid until this thread's next call.
std::span<const uint32_t> pack_table(const BankIndex& event, size_t table) {
  const BankRun& run = event.runs[table];
  const std::vector<RawBank>& list = event.lists[table];
  thread_local std::vector<uint32_t> packed;
  // If a run has changed, what were its headers may now be payload.
  const size_t spare_bytes = piece_bytes + run.banks * sizeof(BankHeader);
  packed.resize(std::max(packed.size(), event.words[table] + spare_bytes / sizeof(uint32_t)));
  if (list.empty()) {
    pack(run.banks, [&](const auto& visit) { for_each_unchanged_bank(run, visit); }, event.extent, packed);
  } else {
    pack(list.size(), [&](const auto& visit) { std::ranges::for_each(list, visit); }, event.extent, packed);
  }
  return packed;
}

}  // namespace

BankPacker::BankPacker(std::span<const Port* const> inputs) : words_(inputs.size()) {
  for (const Port* input : inputs)
    tables_.push_back(std::ranges::find(bank_table_names, input->name) - bank_table_names.begin());
  reads_clusters_ = std::ranges::count(tables_, clusters_table) > 0;
}

std::optional<size_t> BankPacker::input_of(size_t table) const {
  const auto found = std::ranges::find(tables_, table);
  return found == tables_.end() ? std::nullopt : std::optional<size_t>(found - tables_.begin());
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
      copy_past_cache(pack_table(event, tables_[input]), words);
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
