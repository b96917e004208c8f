#include "host/event/bank_packer.hpp"

#include <algorithm>
#include <utility>

#include "device/event/raw_banks.hpp"
#include "host/event/mdf_record.hpp"
#include "stream/past_cache.hpp"

namespace blau {
namespace {

/// Most banks are shorter. A copy of one fixed size has no branch for the processor to guess wrong.
constexpr size_t piece_bytes = 128;

/// Fills a table, bank by bank. There must be room for a piece beyond the last payload.
class TableWriter {
public:
  /// The payloads lie in `extent`, if that is not empty. What lies `read_ahead` bytes after them will be wanted next.
  TableWriter(uint32_t* words, uint32_t banks, Bytes extent, ptrdiff_t read_ahead)
      : entry_(reinterpret_cast<std::byte*>(words + 1)),
        payloads_(entry_ + banks * sizeof(BankEntry)),
        last_piece_(extent.size() < piece_bytes ? nullptr : extent.last(piece_bytes).data()),
        read_ahead_(read_ahead) {
    words[0] = banks;
  }

  bool is_full() const { return entry_ == payloads_; }

  /// `kind` is its entry_kind.
  void add(const RawBank& bank, uint32_t kind) {
    const BankEntry entry{bank.source, static_cast<uint16_t>(bank.payload.size()),
                          static_cast<uint32_t>(place_ / 4) | kind};
    std::memcpy(entry_, &entry, sizeof entry);
    entry_ += sizeof entry;
    if (std::less()(std::to_address(bank.payload.end()), last_piece_)) [[likely]] {
      copy_in_pieces(bank.payload);
    } else {
      std::ranges::copy(bank.payload, payloads_ + place_);
    }
    std::memset(payloads_ + place_ + bank.payload.size(), 0, sizeof(uint32_t));
    place_ += round_up(bank.payload.size(), 4);
  }

private:
  /// May read up to a piece beyond the payload.
  void copy_in_pieces(Bytes payload) const {
    size_t done = 0;
    do {
      for (size_t line = 0; line < piece_bytes; line += cache_line) {
        __builtin_prefetch(payload.data() + done + read_ahead_ + line, 0, 2);
      }
      std::memcpy(payloads_ + place_ + done, payload.data() + done, piece_bytes);
      done += piece_bytes;
    } while (done < payload.size());
  }

  std::byte* entry_;
  std::byte* payloads_;
  size_t place_ = 0;
  const std::byte* last_piece_;
  ptrdiff_t read_ahead_;
};

/// False unless they fill the table, in order. Alone in a function, its loop keeps all in registers.
[[gnu::noinline]] bool add_stored_banks(Bytes stored, uint32_t kind, const TableWriter& empty_table) {
  TableWriter table = empty_table;
  int last_source = -1;
  for (size_t offset = 0; offset < stored.size();) {
    const RawBank bank = bank_at(stored, offset);
    if (table.is_full() || std::exchange(last_source, bank.source) >= bank.source) return false;
    table.add(bank, kind);
    offset += stored_bank_bytes(bank.payload.size());
  }
  return table.is_full();
}

/// A run lies in a mapped file, which another program may have changed since it was indexed. Kernels trust the entries.
void pack_run(const BankRun& run, Bytes extent, const BankRun& next, uint32_t* words) {
  constexpr ptrdiff_t within_run = 1024;
  const auto address = [](const BankRun& banks) { return reinterpret_cast<intptr_t>(banks.stored.data()); };
  const ptrdiff_t read_ahead = next.banks == 0 ? within_run : address(next) - address(run);
  const TableWriter table(words, run.banks, extent, read_ahead);
  try {
    if (!add_stored_banks(run.stored, entry_kind(run.type, run.version), table)) throw Error("other banks");
  } catch (const Error&) {
    throw Error("an input file changed while it was read. Run again when nothing writes to it.");
  }
}

/// The words are valid until this thread's next call.
std::span<const uint32_t> pack_table(const BankIndex& event, size_t table, const BankIndex* next) {
  const BankRun& run = event.runs[table];
  const std::vector<RawBank>& list = event.lists[table];
  thread_local std::vector<uint32_t> packed;
  // If a run has changed, what were its headers may now be payload.
  const size_t spare_bytes = piece_bytes + run.banks * sizeof(BankHeader);
  packed.resize(std::max(packed.size(), event.words[table] + spare_bytes / sizeof(uint32_t)));
  if (list.empty()) {
    pack_run(run, event.extent, next != nullptr ? next->runs[table] : BankRun(), packed.data());
  } else {
    TableWriter writer(packed.data(), list.size(), event.extent, piece_bytes);
    for (const RawBank& bank : list) writer.add(bank, entry_kind(bank.type, bank.version));
  }
  return std::span(packed).first(event.words[table]);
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

void BankPacker::write(const BankIndex& event, Batch& batch, uint32_t place, const BankIndex* next) const {
  const PastCache past_cache;
  for (size_t input = 0; input < tables_.size(); ++input) {
    const std::span<uint32_t> words = batch.words(place, input);
    if (words.empty()) continue;
    if (tables_[input] < bank_tables) {
      past_cache.copy(std::as_bytes(pack_table(event, tables_[input], next)), std::as_writable_bytes(words).data());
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
