#include "host/event/bank_index.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "device/event/raw_banks.hpp"
#include "host/event/mdf_record.hpp"

namespace blau {
namespace {

/// By source. Among banks that share one, the first is used, and the order in the file must not decide which that is.
bool comes_before(const RawBank& left, const RawBank& right) {
  const auto key = [](const RawBank& bank) { return std::tuple(bank.source, bank.type, bank.version); };
  if (key(left) != key(right)) return key(left) < key(right);
  return std::ranges::lexicographical_compare(left.payload, right.payload);
}

/// Gives the number of banks that it removed for repeating a source.
size_t put_in_order(std::vector<RawBank>& banks) {
  if (std::ranges::adjacent_find(banks, std::greater_equal{}, &RawBank::source) == banks.end()) return 0;
  std::ranges::sort(banks, comes_before);
  const auto repeats = std::ranges::unique(banks, {}, &RawBank::source);
  banks.erase(repeats.begin(), repeats.end());
  return repeats.size();
}

uint32_t packed_words(std::span<const RawBank> banks) {
  uint64_t words = 1;
  size_t longest = 0;
  for (const RawBank& bank : banks) {
    words += (sizeof(BankEntry) + bank.payload.size() + 3) / 4;
    longest = std::max(longest, bank.payload.size());
  }
  // A folder of banks can hold a payload too long for an entry.
  return longest > std::numeric_limits<uint16_t>::max() ? BankIndex::cannot_be_packed : words;
}

uint32_t packed_words(const BankRun& run) {
  static_assert(sizeof(BankEntry) == sizeof(BankHeader));
  return 1 + run.stored.size() / 4;
}

/// Once all banks are in its runs and lists.
void finish_tables(BankIndex& index) {
  std::erase_if(index.lists[ecal_table], [](const RawBank& bank) { return is_of_hcal(bank.type, bank.source); });
  for (size_t table = 0; table < bank_tables; ++table) {
    if (index.runs[table].banks > 0) index.words[table] = packed_words(index.runs[table]);
    if (index.lists[table].empty()) continue;
    index.repeated_banks += put_in_order(index.lists[table]);
    index.words[table] = packed_words(index.lists[table]);
  }
}

/// What some banks of one type come to.
struct BankSums {
  BankType type = BankType::odin;
  uint32_t banks = 0;
  size_t payload_bytes = 0, stored_bytes = 0;

  void add(const RawBank& bank) {
    ++banks;
    payload_bytes += bank.payload.size();
    stored_bytes += stored_bank_bytes(bank.payload.size());
  }
};

void count_banks(const BankSums& sums, BankIndex& index) {
  const BankType type = sums.type;
  index.census.types[static_cast<uint8_t>(type)] = true;
  index.census.payload_bytes += sums.payload_bytes;
  if (is_from_detector(type)) index.detector_bytes += sums.stored_bytes;
  if (is_error(type)) index.error_banks += sums.banks;
}

void list_banks(const BankRun& run, std::vector<RawBank>& list) {
  if (list.empty()) list.reserve(run.banks);
  for_each_bank(run.stored, [&](const RawBank& bank) { list.emplace_back() = bank; });
}

struct FoundRun {
  BankSums sums;
  uint8_t version;
  bool is_in_order;
};

/// The banks from `start` on that have the first one's type and version. Alone in a function, its loop keeps all in
/// registers.
[[gnu::noinline]] FoundRun find_run(Bytes body, size_t start) {
  const RawBank first = bank_at(body, start);
  uint32_t banks = 0, rises = 0;
  size_t offset = start, payload_bytes = 0;
  for (int last_source = -1; offset < body.size(); ++banks) {
    prefetch_banks_after(&body[offset]);
    const RawBank bank = bank_at(body, offset);
    if (bank.type != first.type || bank.version != first.version) break;
    rises += std::exchange(last_source, bank.source) < bank.source ? 1 : 0;
    payload_bytes += bank.payload.size();
    offset += stored_bank_bytes(bank.payload.size());
  }
  return {{first.type, banks, payload_bytes, offset - start}, first.version, rises == banks};
}

/// Adds the banks that start at `start` to an abridged event and its index.
void add_run(const std::byte* start, const FoundRun& found, RawEvent& event, BankIndex& index) {
  const auto& [sums, version, is_in_order] = found;
  const BankRun run{{start, sums.stored_bytes}, sums.banks, sums.type, version};
  count_banks(sums, index);
  if (identifies_event(sums.type)) list_banks(run, event.banks);

  const size_t table = table_of(sums.type);
  if (table == no_table) return;
  const bool is_first = index.runs[table].banks == 0 && index.lists[table].empty();
  const bool may_have_hcal = sums.type == BankType::calorimeter;
  if (is_first && is_in_order && !may_have_hcal) {
    index.runs[table] = run;
  } else {
    list_banks(std::exchange(index.runs[table], {}), index.lists[table]);
    list_banks(run, index.lists[table]);
  }
}

}  // namespace

BankCensus census_of(const RawEvent& event) {
  if (event.index) return event.index->census;
  BankCensus census;
  for (const RawBank& bank : event.banks) {
    census.types[static_cast<uint8_t>(bank.type)] = true;
    census.payload_bytes += bank.payload.size();
  }
  return census;
}

BankIndex index_banks(const RawEvent& event) {
  BankIndex index;
  // Banks of one type mostly follow one another, and are dealt with at once.
  for (auto first = event.banks.begin(), last = first; first != event.banks.end(); first = last) {
    BankSums sums{first->type};
    for (; last != event.banks.end() && last->type == sums.type; ++last) sums.add(*last);
    count_banks(sums, index);
    const size_t table = table_of(sums.type);
    if (table != no_table) index.lists[table].insert(index.lists[table].end(), first, last);
  }
  finish_tables(index);
  return index;
}

RawEvent abridged_event(Bytes body, std::shared_ptr<const void> storage) {
  RawEvent event{.storage = std::move(storage), .abridged_from = body};
  event.banks.reserve(2);
  const auto index = std::make_shared<BankIndex>();
  index->extent = body;

  for (size_t offset = 0; offset < body.size();) {
    const FoundRun found = find_run(body, offset);
    add_run(&body[offset], found, event, *index);
    offset += found.sums.stored_bytes;
  }
  finish_tables(*index);
  event.index = index;
  return event;
}

RawEvent unabridged(const RawEvent& event) {
  return event.abridged_from.empty() ? event : RawEvent{parse_banks(event.abridged_from), event.storage};
}

}  // namespace blau
