#pragma once

// What blau-fuzz puts to libFuzzer. docs/reliability.md says what counts as a finding.

#include <filesystem>
#include <functional>

#include "host/event/bytes.hpp"
#include "host/event/raw_event.hpp"

namespace blau::fuzz {

using Buffer = std::vector<std::byte>;
using Seeds = std::vector<Buffer>;
/// Any exception that leaves it is a finding.
using Trial = std::function<void(Bytes input)>;

struct Target {
  std::string name;
  /// For CI: about a second's worth.
  uint32_t quick_runs;
  std::function<Seeds()> make_seeds;
  /// Does all that does not depend on the input.
  std::function<Trial()> prepare;
};

std::vector<Target> file_targets();
std::vector<Target> node_targets();
std::vector<Target> geometry_targets();
std::vector<Target> bank_targets();
std::vector<Target> menu_targets();

/// False if the work ends in an Error, which is a fine outcome.
bool is_accepted(const std::function<void()>& work);

/// A broken promise is a finding.
void require(bool is_kept, const char* promise);

struct SimulatedEvent {
  bool has_run_3_geometry;
  RawEvent event;
};

/// Small events, in several versions of each detector's banks.
const std::vector<SimulatedEvent>& simulated_events();

/// The same events with one short bank of each type, since a short input is mutated to more effect.
std::vector<RawEvent> short_events();

/// Banks as MDF stores them, less the magic number and the padding. Any bytes are a list of banks.
Buffer write_banks(std::span<const RawBank> banks);
RawEvent read_banks(Bytes input);

/// As the body of an MDF record.
Buffer prototype_packet(std::span<const RawEvent> events);

/// In a folder of this process's own, within TMPDIR.
std::filesystem::path scratch_path(const std::string& name);
void write_file(const std::filesystem::path& path, Bytes bytes);

inline void append(Buffer& buffer, Bytes bytes) { buffer.insert(buffer.end(), bytes.begin(), bytes.end()); }
inline void append(Buffer& buffer, std::string_view text) { append(buffer, std::as_bytes(std::span(text))); }
inline std::string_view text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

/// Does nothing if the buffer is too short.
template <class T>
void store(Buffer& buffer, size_t offset, const T& value) {
  if (offset + sizeof value <= buffer.size()) std::memcpy(&buffer[offset], &value, sizeof value);
}

}  // namespace blau::fuzz
