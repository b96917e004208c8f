#include "host/event/bank_packer.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "device/event/raw_banks.hpp"

namespace blau {
namespace {

enum Destination : size_t { odin, velo_clusters, velo_pixels, ut, scifi, muon, ecal, error, unused };

constexpr std::array<std::string_view, 7> table_names{
    RawOdin::info.name,  RawVeloClusters::info.name, RawVeloPixels::info.name, RawUt::info.name,
    RawSciFi::info.name, RawMuon::info.name,         RawEcal::info.name};

Destination destination_of(const RawBank& bank) {
  switch (bank.type) {
    case BankType::odin:
      return odin;
    case BankType::velo_clusters:
      return velo_clusters;
    case BankType::velo_pixels:
    case BankType::old_velo_pixels:
      return velo_pixels;
    case BankType::ut:
      return ut;
    case BankType::scifi:
      return scifi;
    case BankType::muon:
    case BankType::muon_error:
      return muon;
    case BankType::ecal_packed:
      return ecal;
    case BankType::calorimeter:
      return bank.source >> 11 == ecal_sources ? ecal : unused;
    case BankType::velo_error:
    case BankType::ut_error:
    case BankType::scifi_error:
    case BankType::ecal_error:
    case BankType::calorimeter_error:
      return error;
    default:
      // The errors that the read-out boards of any detector can send.
      const auto number = static_cast<int>(bank.type);
      return (number >= 89 && number <= 96) || number == 100 || number == 101 ? error : unused;
  }
}

/// The place in `table_names`, which is past the end for RawOmissions.
size_t table_of(const Port* input) {
  return std::find(table_names.begin(), table_names.end(), input->name) - table_names.begin();
}

/// By source. Among banks that share one, the first is used, and the order in the file must not decide which that is.
bool comes_before(const RawBank* left, const RawBank* right) {
  const auto key = [](const RawBank* bank) { return std::tuple(bank->source, bank->type, bank->version); };
  if (key(left) != key(right)) return key(left) < key(right);
  return std::ranges::lexicographical_compare(left->payload, right->payload);
}

size_t words_for(size_t bytes) { return (bytes + 3) / 4; }

size_t packed_words(const std::vector<const RawBank*>& banks) {
  size_t words = banks.empty() ? 0 : 1;
  for (const RawBank* bank : banks) {
    // A folder of banks can hold a payload too long for an entry.
    if (bank->payload.size() > std::numeric_limits<uint16_t>::max()) return std::numeric_limits<size_t>::max();
    words += words_for(sizeof(BankEntry)) + words_for(bank->payload.size());
  }
  return words;
}

void pack(const std::vector<const RawBank*>& banks, std::span<uint32_t> words) {
  if (words.empty()) return;
  words[0] = banks.size();
  uint32_t* entries = words.data() + 1;
  uint32_t* payload = entries + banks.size() * words_for(sizeof(BankEntry));
  uint32_t place = 0;
  for (const RawBank* bank : banks) {
    const uint32_t kind = static_cast<uint32_t>(bank->type) | std::min<uint32_t>(bank->version, 15) << 8;
    const BankEntry entry{bank->source, static_cast<uint16_t>(bank->payload.size()),
                          place | kind << BankList::place_bits};
    std::memcpy(entries, &entry, sizeof(entry));
    entries += words_for(sizeof(entry));
    if (bank->payload.empty()) continue;
    const uint32_t end = place + words_for(bank->payload.size());
    payload[end - 1] = 0;
    std::memcpy(payload + place, bank->payload.data(), bank->payload.size());
    place = end;
  }
}

}  // namespace

BankPacker::BankPacker(std::span<const Port* const> inputs) {
  for (const Port* input : inputs) inputs_.push_back({table_of(input), input->table.max_rows});
}

void BankPacker::sort_banks(const RawEvent& event) {
  repeated_banks_ = 0;
  error_banks_ = 0;
  for (auto& list : banks_) list.clear();
  for (const RawBank& bank : event.banks) {
    const Destination destination = destination_of(bank);
    if (destination == error) ++error_banks_;
    if (destination >= banks_.size()) continue;
    banks_[destination].push_back(&bank);
    // Most banks are too short for the processor to see the copy coming.
    __builtin_prefetch(bank.payload.data());
  }
  const auto same_source = [](const RawBank* left, const RawBank* right) { return left->source == right->source; };
  for (auto& list : banks_) {
    if (!std::is_sorted(list.begin(), list.end(), comes_before)) std::sort(list.begin(), list.end(), comes_before);
    const auto end = std::unique(list.begin(), list.end(), same_source);
    repeated_banks_ += list.end() - end;
    list.erase(end, list.end());
  }
}

std::span<const size_t> BankPacker::measure(const RawEvent& event) {
  sort_banks(event);
  const bool reads_clusters =
      std::ranges::any_of(inputs_, [](const Input& input) { return input.table == velo_clusters; });
  if (reads_clusters && !banks_[velo_clusters].empty()) banks_[velo_pixels].clear();

  words_.clear();
  for (const Input& input : inputs_) {
    words_.push_back(input.table < banks_.size() ? packed_words(banks_[input.table]) : RawOmissions::info.max_rows);
  }
  return words_;
}

void BankPacker::write(size_t input, std::span<uint32_t> words) const {
  if (const size_t table = inputs_[input].table; table < banks_.size()) {
    pack(banks_[table], words);
  } else {
    words[RawOmissions::repeated_banks] = repeated_banks_;
    words[RawOmissions::error_banks] = error_banks_;
  }
}

bool BankPacker::add(const RawEvent& event, Batch& batch) {
  if (!batch.add_event(measure(event))) return false;
  for (size_t input = 0; input < inputs_.size(); ++input) write(input, batch.words(batch.size() - 1, input));
  return true;
}

}  // namespace blau
