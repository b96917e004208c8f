#include "fuzz/target.hpp"

#include <unistd.h>

#include <set>

#include "host/event/event_builder.hpp"
#include "host/event/output_file.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/simulation.hpp"

namespace blau::fuzz {
namespace {

struct BankStart {
  uint16_t size;
  BankType type;
  uint8_t version;
  uint16_t source;
};

void simulate(std::vector<SimulatedEvent>& events, bool is_run_3, const std::vector<BankVersions>& all_versions) {
  const auto geometry = nominal_geometry(-1, is_run_3 ? run_3_geometry : GeometryVersions{});
  for (const BankVersions& versions : all_versions) {
    const Simulation simulation(*geometry, {.sample = "bs_jpsiphi", .pileup = 0, .versions = versions});
    events.push_back({is_run_3, simulation.simulate(events.size() + 1)});
  }
}

void append_padded(Buffer& buffer, Bytes bytes) {
  append(buffer, bytes);
  buffer.resize(buffer.size() + round_up(bytes.size(), 4) - bytes.size());
}

}  // namespace

bool is_accepted(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    require(*error.what() != '\0', "an Error has a message");
    return false;
  }
}

void require(bool is_kept, const char* promise) {
  if (is_kept) return;
  fmt::print(stderr, "ERROR: it is not true that {}\n", promise);
  std::abort();
}

const std::vector<SimulatedEvent>& simulated_events() {
  static std::vector<SimulatedEvent> events;
  if (!events.empty()) return events;
  simulate(events, false, {{}, {.odin = 6, .velo_pixels = 3, .velo_clusters = 2, .scifi = 4, .ecal = 1}, {.scifi = 6}});
  simulate(events, true,
           {{.velo_pixels = 4, .velo_clusters = 4, .ut = 4, .scifi = 8, .ecal = 5}, {.ut = 4, .scifi = 7, .ecal = 4}});
  return events;
}

std::vector<RawEvent> short_events() {
  constexpr size_t most_bytes = 42;
  std::vector<RawEvent> events;
  for (const SimulatedEvent& simulated : simulated_events()) {
    EventBuilder event;
    std::set<BankType> types;
    for (const RawBank& bank : simulated.event.banks) {
      if (!types.insert(bank.type).second) continue;
      event.add(bank.type, bank.version, bank.source, bank.payload.first(std::min(most_bytes, bank.payload.size())));
    }
    events.push_back(event.finish());
  }
  return events;
}

Buffer write_banks(std::span<const RawBank> banks) {
  Buffer input;
  for (const RawBank& bank : banks) {
    append_values(input, BankStart{static_cast<uint16_t>(bank.payload.size()), bank.type, bank.version, bank.source});
    append(input, bank.payload);
  }
  return input;
}

RawEvent read_banks(Bytes input) {
  // Each payload gets memory of its own, so that the sanitizer sees a read past its end.
  EventBuilder event;
  while (input.size() >= sizeof(BankStart)) {
    const auto start = load<BankStart>(input, 0);
    const size_t size = std::min<size_t>(start.size, input.size() - sizeof start);
    event.add(start.type, start.version, start.source, input.subspan(sizeof start, size));
    input = input.subspan(sizeof start + size);
  }
  return event.finish();
}

Buffer prototype_packet(std::span<const RawEvent> events) {
  const std::vector<RawBank>& sources = events.front().banks;
  Buffer ids, versions, offsets, blocks;
  for (size_t source = 0; source < sources.size(); ++source) {
    append_values(ids, sources[source].source);
    append_values(versions, uint16_t{sources[source].version});
    append_values(offsets, static_cast<uint32_t>(blocks.size()));
    Buffer types, sizes, fragments;
    for (const RawEvent& event : events) {
      const RawBank& bank = event.banks.at(source);
      append_values(types, bank.type);
      append_values(sizes, static_cast<uint16_t>(bank.payload.size()));
      append(fragments, bank.payload);
    }
    append_values(blocks, uint64_t{1}, static_cast<uint32_t>(events.size()), static_cast<uint32_t>(fragments.size()));
    for (const Buffer* part : {&types, &sizes, &fragments}) append_padded(blocks, *part);
  }
  Buffer packet;
  append_values(packet, static_cast<uint16_t>(sources.size()), static_cast<uint16_t>(events.size()),
                std::array<uint32_t, 3>{});
  for (const Buffer* part : {&ids, &versions, &offsets, &blocks}) append_padded(packet, *part);
  return packet;
}

std::filesystem::path scratch_path(const std::string& name) {
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("blau-fuzz-{}", getpid()) / name;
  std::filesystem::create_directories(path.parent_path());
  return path;
}

void write_file(const std::filesystem::path& path, Bytes bytes) {
  // Emptying a file in place makes some file systems wait for the disk.
  std::filesystem::remove(path);
  OutputFile file(path);
  if (!bytes.empty()) file.write(bytes);
  file.close();
}

}  // namespace blau::fuzz
