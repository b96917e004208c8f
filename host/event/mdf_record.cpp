#include "host/event/mdf_record.hpp"

#include <algorithm>

#include "host/event/mdf_checksum.hpp"
#include "host/event/odin_bank.hpp"

namespace blau {
namespace {

constexpr uint16_t bank_magic = 0xCBCB;

struct BankHeader {
  uint16_t magic;
  /// With this header, and without padding.
  uint16_t length;
  BankType type;
  uint8_t version;
  uint16_t source;
};

}  // namespace

RecordLabel label_of(const RawEvent& event) {
  const Odin odin = find_odin(event).value_or(Odin{});
  return {.run = odin.run, .orbit = odin.orbit, .bunch = odin.bunch};
}

void append_mdf_record(std::vector<std::byte>& records, std::span<const RawBank> banks, const RecordLabel& label) {
  uint32_t size = sizeof(MdfHeader);
  for (const RawBank& bank : banks) {
    if (bank.payload.size() > max_bank_payload) {
      throw Error("A bank of type {} has {} bytes, and MDF allows {}. Cut it into several banks.",
                  static_cast<int>(bank.type), bank.payload.size(), max_bank_payload);
    }
    size += stored_bank_bytes(bank.payload.size());
  }

  records.resize(records.size() + size);
  const std::span<std::byte> record = std::span(records).last(size);
  std::byte* next = record.data() + sizeof(MdfHeader);
  for (const RawBank& bank : banks) {
    const auto length = static_cast<uint16_t>(sizeof(BankHeader) + bank.payload.size());
    const BankHeader header{bank_magic, length, bank.type, bank.version, bank.source};
    std::memcpy(next, &header, sizeof header);
    std::copy(bank.payload.begin(), bank.payload.end(), next + sizeof header);
    next += round_up(length, 4);
  }

  const MdfHeader header{.sizes = {size, size, size}, .label = label};
  std::memcpy(record.data(), &header, sizeof header);
  const uint32_t checksum = mdf_checksum(record.subspan(mdf_checksum_start));
  std::memcpy(record.data() + offsetof(MdfHeader, checksum), &checksum, sizeof checksum);
}

std::vector<RawBank> parse_banks(Bytes body) {
  // LHCb's events have about 1200 banks.
  constexpr size_t usual_banks = 1280;
  std::vector<RawBank> banks;
  banks.reserve(std::min(usual_banks, body.size() / sizeof(BankHeader)));
  for (size_t offset = 0; offset < body.size();) {
    const auto header = load<BankHeader>(body, offset);
    // Each header leads to the next, so without this every one would wait for memory in turn.
    __builtin_prefetch(&body[std::min(offset + 2048, body.size() - 1)]);
    if (header.magic != bank_magic) throw Error("no bank starts at byte {} of its body", offset);
    if (header.length < sizeof header || round_up(header.length, 4) > body.size() - offset) {
      throw Error("the bank at byte {} of its body has the impossible length {}", offset, header.length);
    }
    banks.push_back({header.type, header.version, header.source,
                     body.subspan(offset + sizeof header, header.length - sizeof header)});
    offset += round_up(header.length, 4);
  }
  return banks;
}

}  // namespace blau
