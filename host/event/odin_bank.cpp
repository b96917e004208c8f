#include "host/event/odin_bank.hpp"

#include <algorithm>

#include "host/event/bytes.hpp"

namespace blau {
namespace {

uint32_t field(uint32_t value, int first_bit, int bits) { return (value & ((1U << bits) - 1)) << first_bit; }
uint32_t low(uint64_t value) { return static_cast<uint32_t>(value); }
uint32_t high(uint64_t value) { return static_cast<uint32_t>(value >> 32); }

}  // namespace

std::optional<Odin> read_odin(const RawBank& bank) {
  using Words = std::array<uint32_t, odin_words>;
  if (bank.type != BankType::odin || !is_known_odin_version(bank.version) || bank.payload.size() < sizeof(Words))
    return std::nullopt;
  return decode_odin(bank.version, load<Words>(bank.payload, 0).data());
}

std::optional<Odin> find_odin(const RawEvent& event) {
  const auto bank = std::ranges::find(event.banks, BankType::odin, &RawBank::type);
  return bank == event.banks.end() ? std::nullopt : read_odin(*bank);
}

std::array<uint32_t, odin_words> encode_odin(uint32_t version, const Odin& odin) {
  if (!is_known_odin_version(version)) throw Error("ODIN banks have no version {}. Write version 6 or 7.", version);
  const uint32_t type = field(odin.event_type, 0, 16) | field(odin.calibration_step, 16, 16);
  if (version == 6) {
    const uint32_t crossing = field(odin.bunch, 0, 12) | field(odin.tae_window, 12, 3) |
                              field(odin.trigger_type, 16, 3) | field(odin.calibration_type, 19, 2) |
                              field(odin.crossing_type, 22, 2);
    return {odin.run,        type,           odin.orbit, high(odin.event), low(odin.event),
            high(odin.time), low(odin.time), 0,          crossing,         odin.tck};
  }
  const uint32_t crossing = field(odin.bunch, 0, 12) | field(odin.crossing_type, 12, 2) |
                            field(odin.not_zero_suppressed, 14, 1) | field(odin.tae_central, 15, 1) |
                            field(odin.tae_window, 16, 6) | field(odin.trigger_type, 23, 4) |
                            field(odin.tae_first, 27, 1) | field(odin.calibration_type, 28, 4);
  return {odin.run,       type,     low(odin.time), high(odin.time), odin.tck,
          odin.partition, crossing, odin.orbit,     low(odin.event), high(odin.event)};
}

void add_to_event_number(uint32_t version, std::span<std::byte> payload, uint64_t added) {
  using Words = std::array<uint32_t, odin_words>;
  if (!is_known_odin_version(version) || payload.size() < sizeof(Words)) return;
  auto words = load<Words>(payload, 0);
  const uint64_t event = decode_odin(version, words.data()).event + added;
  words[version == 6 ? 3 : 9] = high(event);
  words[version == 6 ? 4 : 8] = low(event);
  std::memcpy(payload.data(), words.data(), sizeof words);
}

}  // namespace blau
