#include "faults/damage.hpp"

#include "host/event/bank_tables.hpp"
#include "host/event/mdf_record.hpp"

namespace blau::test {
namespace {

using simulated::Random;

/// A bank that is about to be replaced.
struct Victim {
  RawBank bank;
  Buffer payload;
  /// The most bytes that it may grow to.
  size_t room;
  const RawEvent& event;
  Random& random;

  std::byte any_byte() const { return static_cast<std::byte>(random.below(256)); }
  /// Each power of two is as likely as the next.
  size_t up_to(size_t most) const { return 1 + random.below(std::min<size_t>(most, size_t{2} << random.below(16))); }
};

void flip_bits(Victim& victim) {
  for (uint32_t flips = 1 + victim.random.below(8); flips > 0 && !victim.payload.empty(); --flips) {
    victim.payload[victim.random.below(victim.payload.size())] ^= std::byte{1} << victim.random.below(8);
  }
}

void overwrite_stretch(Victim& victim) {
  const std::span rest = std::span(victim.payload).subspan(victim.random.below(victim.payload.size()));
  if (rest.empty()) return;
  for (std::byte& byte : rest.first(victim.up_to(rest.size()))) byte = victim.any_byte();
}

/// Most banks start with counts or lengths.
void overwrite_start(Victim& victim) {
  if (victim.payload.empty()) return;
  victim.payload[victim.random.below(std::min<size_t>(8, victim.payload.size()))] = victim.any_byte();
}

void stick_bits(Victim& victim) {
  const std::byte level = victim.random.chance(0.5) ? std::byte{0xFF} : std::byte{0};
  std::fill(victim.payload.begin() + victim.random.below(victim.payload.size()), victim.payload.end(), level);
}

void swap_half_words(Victim& victim) {
  const size_t count = victim.payload.size() / 2;
  for (size_t swaps = count / 4; swaps > 0; --swaps) {
    const size_t first = 2 * victim.random.below(count), second = 2 * victim.random.below(count);
    for (const size_t byte : {0, 1}) std::swap(victim.payload[first + byte], victim.payload[second + byte]);
  }
}

void take_other_payload(Victim& victim) {
  const Bytes other = victim.event.banks[victim.random.below(victim.event.banks.size())].payload;
  victim.payload.assign(other.begin(), other.begin() + std::min(other.size(), victim.room));
}

void cut_short(Victim& victim) { victim.payload.resize(victim.random.below(victim.payload.size())); }

void append_noise(Victim& victim) {
  for (size_t size = victim.up_to(victim.room); victim.payload.size() < size;) {
    victim.payload.push_back(victim.any_byte());
  }
}

/// As a stuck link sends it, with a count that the VELO's or the UT's decoder will believe.
void repeat_last_word(Victim& victim) {
  Buffer& payload = victim.payload;
  if (payload.size() < 8) return;
  for (size_t size = victim.up_to(victim.room); payload.size() < size;) payload.push_back(payload[payload.size() - 4]);
  const auto count = static_cast<uint16_t>(payload.size() / 4 - 1);
  if (victim.random.chance(0.5)) std::memcpy(payload.data(), &count, sizeof count);
}

void change_version(Victim& victim) { victim.bank.version = victim.random.below(victim.random.chance(0.8) ? 10 : 256); }

void change_source(Victim& victim) { victim.bank.source ^= 1U << victim.random.below(16); }

/// To that of another bank, or to any of LHCb's, of which many are errors.
void change_type(Victim& victim) {
  const BankType other = victim.event.banks[victim.random.below(victim.event.banks.size())].type;
  const bool takes_other = is_from_detector(other) && victim.random.chance(0.5);
  victim.bank.type = takes_other ? other : static_cast<BankType>(victim.random.below(102));
}

constexpr std::array mishaps{flip_bits,        overwrite_stretch,  overwrite_start, stick_bits,
                             swap_half_words,  take_other_payload, cut_short,       append_noise,
                             repeat_last_word, change_version,     change_source,   change_type};

/// The places of the banks of one of the event's detectors.
std::vector<size_t> choose_detector(const RawEvent& event, Random& random) {
  std::vector<size_t> places;
  while (places.empty()) {
    const size_t table = random.below(bank_tables);
    for (size_t place = 0; place < event.banks.size(); ++place) {
      if (table_of(event.banks[place].type) == table) places.push_back(place);
    }
  }
  return places;
}

void add_mishap(RawEvent& event, Random& random) {
  std::vector<size_t> places = choose_detector(event, random);
  if (random.chance(0.85)) places = {places[random.below(places.size())]};
  const auto mishap = mishaps[random.below(mishaps.size())];
  // The damaged bank may also come beside the good one.
  const bool is_extra = random.chance(0.1);
  // Together the banks may just pass their table's limit.
  const size_t room = std::min(max_bank_payload, (size_t{1} << 20) / places.size());
  for (const size_t place : places) {
    const RawBank bank = event.banks[place];
    Victim victim{bank, {bank.payload.begin(), bank.payload.end()}, room, event, random};
    mishap(victim);
    RawBank& replaced = is_extra ? event.banks.emplace_back() : event.banks[place];
    replaced = victim.bank;
    set_payload(event, replaced, std::move(victim.payload));
  }
}

}  // namespace

void set_payload(RawEvent& event, RawBank& bank, Buffer payload) {
  const auto owner =
      std::make_shared<std::pair<std::shared_ptr<const void>, Buffer>>(event.storage, std::move(payload));
  bank.payload = owner->second;
  event.storage = owner;
}

void shuffle_banks(RawEvent& event, Random& random) {
  for (size_t size = event.banks.size(); size > 1; --size) {
    std::swap(event.banks[size - 1], event.banks[random.below(size)]);
  }
}

RawEvent damaged(RawEvent event, Random& random) {
  for (uint32_t count = 1 + random.below(3); count > 0; --count) add_mishap(event, random);
  return event;
}

std::optional<RawEvent> DamagedEvents::next() {
  if (given_ == events_) return std::nullopt;
  const uint64_t position = given_++;
  const RawEvent& original = originals_[position % originals_.size()];
  Random random(1, position);
  return is_intact(position) ? original : damaged(original, random);
}

}  // namespace blau::test
