#include "host/event/bank_index.hpp"

#include <algorithm>
#include <tuple>

#include "device/event/raw_banks.hpp"
#include "host/event/mdf_record.hpp"

namespace blau {
namespace {

constexpr size_t no_table = bank_tables;

size_t table_of(BankType type) {
  switch (type) {
    case BankType::odin:
      return odin_table;
    case BankType::velo_clusters:
      return clusters_table;
    case BankType::velo_pixels:
    case BankType::old_velo_pixels:
      return pixels_table;
    case BankType::ut:
      return ut_table;
    case BankType::scifi:
      return scifi_table;
    case BankType::muon:
    case BankType::muon_error:
      return muon_table;
    case BankType::ecal_packed:
    case BankType::calorimeter:
      return ecal_table;
    default:
      return no_table;
  }
}

bool is_of_hcal(const IndexedBank& bank) {
  return bank.type == BankType::calorimeter && bank.source >> 11 != ecal_sources;
}

bool is_error(BankType type) {
  switch (type) {
    case BankType::velo_error:
    case BankType::ut_error:
    case BankType::scifi_error:
    case BankType::ecal_error:
    case BankType::calorimeter_error:
      return true;
    default:
      // The errors that the read-out boards of any detector can send.
      const auto number = static_cast<int>(type);
      return (number >= 89 && number <= 96) || number == 100 || number == 101;
  }
}

/// By source. Among banks that share one, the first is used, and the order in the file must not decide which that is.
bool comes_before(const IndexedBank& left, const IndexedBank& right) {
  const auto key = [](const IndexedBank& bank) { return std::tuple(bank.source, bank.type, bank.version); };
  if (key(left) != key(right)) return key(left) < key(right);
  return std::ranges::lexicographical_compare(Bytes(left.payload, left.bytes), Bytes(right.payload, right.bytes));
}

/// Gives the number of banks that it removed for repeating a source.
size_t put_in_order(std::vector<IndexedBank>& banks) {
  if (std::ranges::adjacent_find(banks, std::greater_equal{}, &IndexedBank::source) == banks.end()) return 0;
  std::ranges::sort(banks, comes_before);
  const auto repeats = std::ranges::unique(banks, {}, &IndexedBank::source);
  banks.erase(repeats.begin(), repeats.end());
  return repeats.size();
}

uint32_t packed_words(std::span<const IndexedBank> banks) {
  uint64_t words = banks.empty() ? 0 : 1;
  uint32_t longest = 0;
  for (const IndexedBank& bank : banks) {
    words += (sizeof(BankEntry) + bank.bytes + 3) / 4;
    longest = std::max(longest, bank.bytes);
  }
  // A folder of banks can hold a payload too long for an entry.
  return longest > std::numeric_limits<uint16_t>::max() ? BankIndex::cannot_be_packed : words;
}

using Banks = std::span<const IndexedBank>;

/// Adds banks of one type to the index's sums.
void count_banks(Banks banks, BankIndex& index) {
  size_t payload_bytes = 0, stored_bytes = 0;
  for (const IndexedBank& bank : banks) {
    payload_bytes += bank.bytes;
    stored_bytes += stored_bank_bytes(bank.bytes);
  }
  const BankType type = banks.front().type;
  index.census.types[static_cast<uint8_t>(type)] = true;
  index.census.payload_bytes += payload_bytes;
  if (!is_from_trigger(type) && !is_truth(type) && type != BankType::simulation) index.detector_bytes += stored_bytes;
  if (is_error(type)) index.error_banks += banks.size();
}

/// Banks of one type mostly follow one another, so it deals with each such run at once, and shows it to `visit`.
BankIndex make_index(Banks rest, auto&& visit) {
  // Kept from event to event, so that they seldom allocate.
  thread_local std::array<std::vector<IndexedBank>, bank_tables> lists;
  for (std::vector<IndexedBank>& list : lists) list.clear();

  BankIndex index;
  while (!rest.empty()) {
    const BankType type = rest.front().type;
    const Banks run(rest.begin(), std::ranges::find_if(rest, [type](auto& bank) { return bank.type != type; }));
    rest = rest.subspan(run.size());
    count_banks(run, index);
    visit(run);
    const size_t table = table_of(type);
    if (table != no_table) lists[table].insert(lists[table].end(), run.begin(), run.end());
  }
  std::erase_if(lists[ecal_table], is_of_hcal);

  for (size_t table = 0; table < bank_tables; ++table) {
    index.repeated_banks += put_in_order(lists[table]);
    index.words[table] = packed_words(lists[table]);
    index.table_starts[table + 1] = index.table_starts[table] + lists[table].size();
  }
  index.banks.reserve(index.table_starts.back());
  for (const std::vector<IndexedBank>& own : lists) index.banks.insert(index.banks.end(), own.begin(), own.end());
  return index;
}

IndexedBank indexed(const RawBank& bank) {
  return {bank.payload.data(), static_cast<uint32_t>(bank.payload.size()), bank.type, bank.version, bank.source};
}

/// They are valid until this thread's next call.
Banks list_banks(Bytes body) {
  thread_local std::vector<IndexedBank> room;
  // Unlike the vector's own, these stay in registers.
  IndexedBank *next = room.data(), *end = next + room.size();
  for_each_bank(body, [&](const RawBank& bank) {
    if (next == end) [[unlikely]] {
      const size_t listed = room.size();
      room.resize(2 * listed + 1);
      next = room.data() + listed;
      end = room.data() + room.size();
    }
    *next++ = indexed(bank);
  });
  return {room.data(), next};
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
  std::vector<IndexedBank> banks(event.banks.size());
  std::ranges::transform(event.banks, banks.begin(), indexed);
  return make_index(banks, [](Banks) {});
}

RawEvent abridged_event(Bytes body, std::shared_ptr<const void> storage) {
  RawEvent event{.storage = std::move(storage), .abridged_from = body};
  event.banks.reserve(2);
  BankIndex index = make_index(list_banks(body), [&](Banks run) {
    if (run.front().type != BankType::odin && run.front().type != BankType::simulation) return;
    for (const IndexedBank& bank : run) {
      event.banks.push_back({bank.type, bank.version, bank.source, {bank.payload, bank.bytes}});
    }
  });
  index.extent = body;
  event.index = std::make_shared<const BankIndex>(std::move(index));
  return event;
}

RawEvent unabridged(const RawEvent& event) {
  return event.abridged_from.empty() ? event : RawEvent{parse_banks(event.abridged_from), event.storage};
}

}  // namespace blau
