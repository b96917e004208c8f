#include "input/packet_builder.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "host/event/bank_index.hpp"
#include "host/event/odin_bank.hpp"
#include "host/event/packet.hpp"
#include "host/event/sources.hpp"

namespace blau {
namespace {

constexpr uint8_t alignment_bits = 2;
constexpr size_t word_bytes = 1 << alignment_bits;

/// What all the fragments of a source share, in the order that sorts the sources.
struct Source {
  bool follows_odin;
  uint16_t id;
  /// Tells the detector where the ID does not. Otherwise it is 0, so that an error takes the place of the data.
  BankType type;
  uint8_t version;
  /// Counts the banks of one event that have all the above alike.
  uint32_t repeat = 0;

  auto operator<=>(const Source&) const = default;
};

/// A source's bank in each event, or null.
using Fragments = std::vector<const RawBank*>;

const RawBank* any_odin_bank(std::span<const RawEvent> events) {
  for (const RawEvent& event : events) {
    const auto bank = std::ranges::find(event.banks, BankType::odin, &RawBank::type);
    if (bank != event.banks.end()) return &*bank;
  }
  return nullptr;
}

Source source_of(const RawBank& bank, const RawBank* odin) {
  const bool is_like_odin = odin != nullptr && bank.source == odin->source && bank.version == odin->version;
  const bool is_odin = bank.type == BankType::odin || (is_like_odin && is_readout_error(bank.type));
  const bool id_names_detector = is_odin || system_of(bank.source) != System::odin;
  return {!is_odin, bank.source, id_names_detector ? BankType{0} : bank.type, bank.version};
}

std::map<Source, Fragments> sort_by_source(std::span<const RawEvent> events) {
  const RawBank* odin = any_odin_bank(events);
  std::map<Source, Fragments> sources;
  for (size_t event = 0; event < events.size(); ++event) {
    for (const RawBank& bank : events[event].banks) {
      for (Source source = source_of(bank, odin);; ++source.repeat) {
        const RawBank*& place = sources.try_emplace(source, events.size()).first->second[event];
        if (place != nullptr) continue;
        place = &bank;
        break;
      }
    }
  }
  return sources;
}

template <class Count>
Count count_of(size_t count, std::string_view what) {
  constexpr size_t most = std::numeric_limits<Count>::max();
  if (count > most) throw Error("A packet can hold {} {}, and these events need {}. Write MDF.", most, what, count);
  return static_cast<Count>(count);
}

void pad(std::vector<std::byte>& packet) { packet.resize(round_up(packet.size(), word_bytes)); }

void overwrite(std::vector<std::byte>& packet, size_t offset, uint32_t value) {
  std::memcpy(&packet[offset], &value, sizeof value);
}

void append_source(std::vector<std::byte>& packet, const Source& source, const Fragments& fragments,
                   uint64_t first_event) {
  const size_t start = packet.size();
  append_values(packet, source_magic, static_cast<uint16_t>(fragments.size()), uint32_t{0}, first_event, source.id,
                alignment_bits, source.version);
  for (const RawBank* bank : fragments) append_values(packet, bank != nullptr ? bank->type : BankType{0});
  pad(packet);
  for (const RawBank* bank : fragments) {
    append_values(packet, count_of<uint16_t>(bank != nullptr ? bank->payload.size() : 0, "bytes in a bank"));
  }
  pad(packet);
  for (const RawBank* bank : fragments) {
    if (bank != nullptr) packet.insert(packet.end(), bank->payload.begin(), bank->payload.end());
    pad(packet);
  }
  overwrite(packet, start + 4, count_of<uint32_t>(packet.size() - start, "bytes from one source"));
}

}  // namespace

std::vector<std::byte> build_packet(std::span<const RawEvent> events) {
  count_of<uint16_t>(events.size(), "events");
  std::vector<RawEvent> whole(events.size());
  std::ranges::transform(events, whole.begin(), unabridged);
  const std::map<Source, Fragments> sources = sort_by_source(whole);
  if (sources.empty()) throw Error("A packet needs at least one event with a bank.");

  std::vector<std::byte> packet;
  append_values(packet, packet_magic, count_of<uint16_t>(sources.size(), "sources"), uint32_t{0});
  for (const auto& [source, fragments] : sources) append_values(packet, source.id);
  pad(packet);
  size_t next_offset = packet.size();
  packet.resize(packet.size() + sources.size() * sizeof(uint32_t));

  // An ID of all ones would mark the end of a run.
  const uint64_t first_event = std::min(find_odin(whole.front()).value_or(Odin{}).event, ~uint64_t{1});
  for (const auto& [source, fragments] : sources) {
    overwrite(packet, next_offset, static_cast<uint32_t>(packet.size() / word_bytes));
    next_offset += sizeof(uint32_t);
    append_source(packet, source, fragments, first_event);
  }
  overwrite(packet, 4, count_of<uint32_t>(packet.size() / word_bytes, "words"));
  return packet;
}

}  // namespace blau
