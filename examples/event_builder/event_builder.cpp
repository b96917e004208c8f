// Usage: event_builder PACKETS.mep KEPT.mdf [GEOMETRY]
// An event builder in miniature. Packets arrive in the slots of one buffer, as if a network card had put them there.

#include <blau/online.hpp>
#include <cstring>
#include <fstream>
#include <iostream>

namespace {

using namespace std::chrono_literals;

constexpr size_t slots = 4, slot_bytes = 128 << 20;

/// Empty at the end of the file. A packet's second word is its size in words.
std::span<const std::byte> receive(std::istream& network, std::span<std::byte> slot) {
  constexpr size_t header_bytes = 8;
  auto* bytes = reinterpret_cast<char*>(slot.data());
  if (!network.read(bytes, header_bytes)) return {};
  uint32_t words = 0;
  std::memcpy(&words, bytes + 4, sizeof words);
  const size_t size = 4 * size_t{words};
  if (size < header_bytes || size > slot.size()) throw std::runtime_error("a packet does not fit its slot");
  network.read(bytes + header_bytes, static_cast<std::streamsize>(size - header_bytes));
  return slot.first(header_bytes + network.gcount());
}

void build_events(std::istream& network, std::ostream& storage, const std::string& geometry) {
  std::vector<std::byte> buffer(slots * slot_bytes);
  blau::online::Trigger trigger({.sequence = "hlt1_pp_default", .geometry = geometry});
  trigger.register_buffer(buffer);

  size_t submitted = 0, collected = 0, events = 0, kept = 0;
  // Outcomes come in order, so each frees the oldest slot.
  const auto collect = [&] {
    const std::optional<blau::online::Outcome> outcome = trigger.collect(100ms);
    if (!outcome) return;
    for (const blau::online::KeptEvent& event : outcome->kept) {
      storage.write(reinterpret_cast<const char*>(event.record.data()), std::ssize(event.record));
    }
    events += outcome->events;
    kept += outcome->kept.size();
    ++collected;
  };
  for (;; ++submitted) {
    while (submitted - collected == slots) collect();
    const auto packet = receive(network, std::span(buffer).subspan(submitted % slots * slot_bytes, slot_bytes));
    if (packet.empty()) break;
    while (!trigger.submit(packet)) collect();
  }
  while (collected < submitted) collect();
  if (!storage.flush()) throw std::runtime_error("the kept events could not be written");
  std::cout << "Kept " << kept << " of " << events << " events\n";
}

}  // namespace

int main(int count, char** arguments) try {
  if (count < 3) throw std::runtime_error("give PACKETS.mep KEPT.mdf [GEOMETRY]");
  std::ifstream network(arguments[1], std::ios::binary);
  if (!network) throw std::runtime_error("the packets cannot be read");
  std::ofstream storage(arguments[2], std::ios::binary);
  build_events(network, storage, count > 3 ? arguments[3] : "");
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
