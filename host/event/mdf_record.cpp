#include "host/event/mdf_record.hpp"

#include <algorithm>

#include "host/event/mdf_checksum.hpp"
#include "host/event/odin_bank.hpp"

namespace blau {

RecordLabel label_of(const RawEvent& event) {
  const Odin odin = find_odin(event).value_or(Odin{});
  return {.run = odin.run, .orbit = odin.orbit, .bunch = odin.bunch};
}

size_t record_bytes(size_t stored_bytes, std::span<const RawBank> last_banks) {
  size_t size = sizeof(MdfHeader) + stored_bytes;
  for (const RawBank& bank : last_banks) {
    if (bank.payload.size() > max_bank_payload) {
      throw Error("A bank of type {} has {} bytes, and MDF allows {}. Cut it into several banks.",
                  static_cast<int>(bank.type), bank.payload.size(), max_bank_payload);
    }
    size += stored_bank_bytes(bank.payload.size());
  }
  return size;
}

void complete_record(std::span<std::byte> record, size_t stored_bytes, std::span<const RawBank> last_banks,
                     const RecordLabel& label) {
  const auto size = static_cast<uint32_t>(record.size());
  const MdfHeader record_header{.sizes = {size, size, size}, .label = label};
  std::memcpy(record.data(), &record_header, sizeof record_header);
  std::span<std::byte> rest = record.subspan(sizeof record_header + stored_bytes);
  std::ranges::fill(rest, std::byte{0});
  for (const RawBank& bank : last_banks) {
    const auto length = static_cast<uint16_t>(sizeof(BankHeader) + bank.payload.size());
    const BankHeader header{BankHeader::bank_magic, length, bank.type, bank.version, bank.source};
    std::memcpy(rest.data(), &header, sizeof header);
    std::copy(bank.payload.begin(), bank.payload.end(), rest.data() + sizeof header);
    rest = rest.subspan(round_up(length, 4));
  }
}

void append_record_without_checksum(std::vector<std::byte>& records, Bytes stored, std::span<const RawBank> last_banks,
                                    const RecordLabel& label) {
  const size_t start = records.size(), size = record_bytes(stored.size(), last_banks);
  records.resize(start + sizeof(MdfHeader));
  records.insert(records.end(), stored.begin(), stored.end());
  records.resize(start + size);
  complete_record(std::span(records).subspan(start), stored.size(), last_banks, label);
}

void add_checksums(std::span<std::byte> records) {
  std::vector<std::byte*> starts;
  std::vector<Bytes> covered;
  while (!records.empty()) {
    const auto size = load<uint32_t>(records, 0);
    starts.push_back(records.data());
    covered.emplace_back(records.first(size).subspan(mdf_checksum_start));
    records = records.subspan(size);
  }
  for_each_mdf_checksum(covered, [&](size_t record, uint32_t checksum) {
    std::memcpy(starts[record] + offsetof(MdfHeader, checksum), &checksum, sizeof checksum);
  });
}

void append_mdf_record(std::vector<std::byte>& records, std::span<const RawBank> banks, const RecordLabel& label) {
  const size_t start = records.size();
  append_record_without_checksum(records, {}, banks, label);
  add_checksums(std::span(records).subspan(start));
}

void refuse_bank(Bytes body, size_t offset) {
  const auto header = load<BankHeader>(body, offset);
  if (header.magic != BankHeader::bank_magic) throw Error("no bank starts at byte {} of its body", offset);
  throw Error("the bank at byte {} of its body has the impossible length {}", offset, header.length);
}

std::vector<RawBank> parse_banks(Bytes body) {
  // LHCb's events have about 1200 banks.
  constexpr size_t usual_banks = 1280;
  std::vector<RawBank> banks;
  banks.reserve(std::min(usual_banks, body.size() / sizeof(BankHeader)));
  for_each_bank(body, [&](const RawBank& bank) { banks.emplace_back() = bank; });
  return banks;
}

}  // namespace blau
