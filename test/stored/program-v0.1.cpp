// Uses all that blau/online.hpp offered in release 0.1. Never change it: later releases must still build and run it.
// Its arguments are a sequence file, a geometry, and a file of one packet.

#include <blau/online.hpp>
#include <filesystem>
#include <fstream>
#include <iostream>

int main(int /*count*/, char** arguments) {
  namespace online = blau::online;
  using namespace std::chrono_literals;

  std::vector<std::byte> buffer(std::filesystem::file_size(arguments[3]));
  std::ifstream(arguments[3], std::ios::binary).read(reinterpret_cast<char*>(buffer.data()), std::ssize(buffer));

  const online::Setup setup{.sequence = arguments[1], .geometry = arguments[2]};
  [[maybe_unused]] const auto others = {online::Backend::automatic, online::Backend::cuda};
  online::Trigger first(setup, {.backend = online::Backend::cpu, .devices = {0}, .threads = 1, .events_per_slice = 4});
  online::Trigger trigger(std::move(first));
  trigger.register_buffer(buffer);
  trigger.change(setup);

  try {
    if (trigger.submit(std::span(buffer).first(8))) return 1;
  } catch (const online::RefusedPacket&) {
    std::cout << "refused\n";
  }
  if (trigger.collect() || !trigger.submit(buffer, 60s)) return 1;
  const std::optional<online::Outcome> outcome = trigger.collect(60s);
  if (!outcome || outcome->packet.data() != buffer.data() || !outcome->storage) return 1;

  const std::map<std::string, std::uint64_t> errors = outcome->errors;
  const std::vector<std::string> names = trigger.line_names();
  std::cout << outcome->events << " events, " << errors.size() << " errors\n";
  for (const online::KeptEvent& event : outcome->kept) {
    const std::span<const std::byte> record = event.record;
    if (record.empty()) return 1;
    std::cout << event.index << ' ' << event.routing_bits << ' ' << names[event.lines.front()] << '\n';
  }
}
