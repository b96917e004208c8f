#include "input/simulation/ecal_banks.hpp"

#include "host/event/sources.hpp"

namespace blau::simulated {
namespace {

constexpr uint32_t channels = EcalGeometry::channels_per_card;
using Card = std::array<int16_t, channels>;

/// For the old hardware trigger: a pattern of the channels with a signal, and a byte for each. Returns their bytes.
uint32_t append_trigger_data(std::vector<uint32_t>& words, const Card& card) {
  const size_t pattern = words.size();
  words.push_back(0);
  uint32_t bytes = 0;
  for (uint32_t channel = 0; channel < channels; ++channel) {
    const int32_t coarse = min((card[channel] + 4) / 7, 255);
    if (coarse <= 0) continue;
    if (bytes % 4 == 0) words.push_back(0);
    words[pattern] |= 1U << channel;
    words.back() |= static_cast<uint32_t>(coarse) << 8 * (bytes++ % 4);
  }
  return 4 + bytes;
}

void append_packed_card(std::vector<uint32_t>& words, uint32_t code, const Card& card) {
  const size_t header = words.size();
  words.push_back(code << 14);
  const uint32_t trigger_bytes = append_trigger_data(words, card);
  const size_t start = words.size();
  words.push_back(0);
  uint32_t pattern = 0, filled = 0;
  uint64_t bits = 0;
  for (uint32_t channel = 0; channel < channels; ++channel) {
    const uint32_t is_long = card[channel] < -8 || card[channel] > 7 ? 1 : 0;
    pattern |= is_long << channel;
    bits |= uint64_t{card[channel] + 8 + 248 * is_long} << filled;
    filled += 4 + 8 * is_long;
    if (filled < 32) continue;
    words.push_back(static_cast<uint32_t>(bits));
    bits >>= 32;
    filled -= 32;
  }
  if (filled > 0) words.push_back(static_cast<uint32_t>(bits));
  words[header] |= 4 * (words.size() - start) << 7 | trigger_bytes;
  words[start] = pattern;
}

/// A bank holds the cards of eight codes.
void add_packed_banks(EventBuilder& event, const EcalGeometry& geometry, const std::vector<Card>& cards,
                      uint8_t version) {
  constexpr uint32_t codes_per_bank = 8;
  std::vector<uint32_t> words;
  uint16_t source = 0;
  for (uint32_t code = 0; code < geometry.address_count; ++code) {
    const uint32_t card = geometry.card_at_address[code];
    if (card != EcalGeometry::none) append_packed_card(words, code, cards[card]);
    if ((code + 1) % codes_per_bank != 0 || words.empty()) continue;
    event.add(BankType::ecal_packed, version, source++, words);
    words.clear();
  }
}

void append_run_3_card(std::vector<uint32_t>& words, const Card& card) {
  uint32_t filled = 0;
  uint64_t bits = 0;
  for (const int16_t count : card) {
    bits = bits << 12 | static_cast<uint32_t>(count + 256);
    filled += 12;
    if (filled < 32) continue;
    filled -= 32;
    words.push_back(static_cast<uint32_t>(bits >> filled));
  }
}

void add_run_3_banks(EventBuilder& event, const EcalGeometry& geometry, const std::vector<Card>& cards,
                     uint8_t version) {
  constexpr uint32_t slots = EcalGeometry::slots_per_bank;
  for (uint32_t bank = 0; bank * slots < geometry.address_count; ++bank) {
    std::vector<uint32_t> words(version < 6 ? slots : 0);  // The trigger's words.
    bool has_card = false;
    for (uint32_t slot = 0; slot < slots; ++slot) {
      const uint32_t card = geometry.card_at_address[bank * slots + slot];
      has_card |= card != EcalGeometry::none;
      append_run_3_card(words, card == EcalGeometry::none ? Card{} : cards[card]);
    }
    if (version == 4) {
      for (uint32_t& word : words) word = __builtin_bswap32(word);
    }
    if (has_card) event.add(BankType::calorimeter, version, source_id(System::ecal, bank), words);
  }
}

}  // namespace

void add_ecal_banks(EventBuilder& event, const EcalGeometry& geometry, std::span<const int32_t> counts,
                    uint8_t version) {
  std::vector<Card> cards(EcalGeometry::max_cards);
  for (uint32_t cell = 0; cell < EcalGeometry::cell_count; ++cell) {
    const uint32_t input = geometry.channel_of_cell[cell];
    if (input == EcalGeometry::none) continue;
    cards[input / channels][input % channels] =
        static_cast<int16_t>(clamp(counts[cell], EcalGeometry::lowest_count, EcalGeometry::highest_count));
  }
  (version < 4 ? add_packed_banks : add_run_3_banks)(event, geometry, cards, version);
}

}  // namespace blau::simulated
