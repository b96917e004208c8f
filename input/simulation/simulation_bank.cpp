#include "input/simulation/simulation_bank.hpp"

#include <cmath>
#include <utility>

#include "host/event/bytes.hpp"

namespace blau {
namespace {

/// Version 1 is the geometry's hash, as a u64. Version 2 goes on with the CollisionIds, each a u64.
constexpr uint8_t bank_version = 2;
constexpr size_t word = sizeof(uint64_t);

const RawBank* find_bank(const RawEvent& event) {
  // It is the last, or nearly.
  for (auto bank = event.banks.rbegin(); bank != event.banks.rend(); ++bank) {
    if (bank->type == BankType::simulation) return &*bank;
  }
  return nullptr;
}

bool names_collisions(const RawBank& bank) {
  return bank.version == bank_version && bank.payload.size() >= 2 * word && bank.payload.size() % word == 0;
}

}  // namespace

void add_simulation_bank(EventBuilder& event, uint16_t source, uint64_t geometry_hash, const CollisionIds& ids) {
  std::vector<uint64_t> words{geometry_hash, ids.own};
  words.insert(words.end(), ids.pileup.begin(), ids.pileup.end());
  event.add(BankType::simulation, bank_version, source, std::as_bytes(std::span(words)));
}

std::optional<uint64_t> simulated_geometry_hash(const RawEvent& event) {
  const RawBank* bank = find_bank(event);
  if (bank == nullptr) return std::nullopt;
  if (!names_collisions(*bank) && !(bank->version == 1 && bank->payload.size() == word)) {
    throw Error(
        "The bank that names an event's geometry has version {} and {} bytes, which this Blau cannot read. Simulate "
        "the events again with this version of Blau.",
        bank->version, bank->payload.size());
  }
  return load<uint64_t>(bank->payload, 0);
}

void CollisionReuse::add(const RawEvent& event) {
  const RawBank* bank = find_bank(event);
  if (bank == nullptr || !names_collisions(*bank)) return;
  if (const auto own = load<uint64_t>(bank->payload, word); own != 0) own_.add(own);
  for (size_t offset = 2 * word; offset < bank->payload.size(); offset += word) {
    pileup_.add(load<uint64_t>(bank->payload, offset));
  }
}

std::optional<std::string> CollisionReuse::note() const {
  if (factor() < 1.21) return std::nullopt;
  const Tally& worst = own_.factor() > pileup_.factor() ? own_ : pileup_;
  return fmt::format(
      "These events use each of {} collisions {:.1f} times, which widens the errors of their rates by {:.1f}. "
      "'blau generate' makes fresh ones.",
      worst.distinct, factor(), std::sqrt(factor()));
}

CollisionReuse::Tally::Slot& CollisionReuse::Tally::slot_of(uint64_t id) {
  constexpr uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  for (size_t place = id * golden_ratio >> 32;; ++place) {
    Slot& slot = slots[place & (slots.size() - 1)];
    if (slot.uses == 0 || slot.id == id) return slot;
  }
}

void CollisionReuse::Tally::merge(const Tally& other) {
  for (const Slot& slot : other.slots) {
    if (slot.uses > 0) add(slot.id, slot.uses);
  }
}

void CollisionReuse::Tally::add(uint64_t id, uint64_t uses) {
  Slot& slot = slot_of(id);
  slot.id = id;
  sum += uses;
  sum_of_squares += uses * (2 * slot.uses + uses);
  slot.uses += uses;
  if (slot.uses > uses || ++distinct <= slots.size() / 2) return;
  for (const Slot& old : std::exchange(slots, std::vector<Slot>(2 * slots.size()))) {
    if (old.uses > 0) slot_of(old.id) = old;
  }
}

}  // namespace blau
