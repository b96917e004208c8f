#pragma once

// Blau inside another program. It never exits, prints or handles a signal, and any number of triggers may live side by
// side. Every failure is a std::exception whose text gives the cause and the remedy.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#define BLAU_PUBLIC __attribute__((visibility("default")))

namespace blau::online {

/// What decides the events of a run.
struct Setup {
  /// A shipped sequence, or the path of a JSON file.
  std::string sequence = "hlt1_pp_default";
  /// The folder of geometry and conditions. Events that Blau simulated on its nominal geometry need none.
  std::string geometry;
};

enum class Backend : std::uint8_t { automatic, cuda, cpu };

/// As the command's options of these names. A zero leaves the choice to Blau.
struct Hardware {
  Backend backend = Backend::automatic;
  std::vector<int> devices{0};
  /// Streams on each GPU, or threads on the CPU.
  std::uint32_t threads = 0;
  std::uint32_t events_per_slice = 0;
};

struct KeptEvent {
  /// Its place in the packet, from 0.
  std::uint32_t index = 0;
  std::uint32_t routing_bits = 0;
  /// Those that fired, as places in Trigger::line_names.
  std::vector<std::uint32_t> lines;
  /// Its MDF record, with all its banks and the reports.
  std::span<const std::byte> record;
};

/// What became of a packet.
struct Outcome {
  /// As it was submitted. Its memory is the caller's again.
  std::span<const std::byte> packet;
  std::uint32_t events = 0;
  /// In order. The other events fired no line.
  std::vector<KeptEvent> kept;
  /// How often each kind of damage was found in its events.
  std::map<std::string, std::uint64_t> errors;
  /// Holds the records.
  std::shared_ptr<const void> storage;
};

/// A packet that is malformed, lies in no registered buffer, or is not for the geometry. The trigger goes on without
/// it.
class BLAU_PUBLIC RefusedPacket : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// One thread may collect while another makes the other calls.
class BLAU_PUBLIC Trigger {
public:
  /// Reserves the device's memory, and starts the threads.
  explicit Trigger(const Setup& setup, const Hardware& hardware = {});
  Trigger(Trigger&& other) noexcept;
  Trigger& operator=(Trigger&& other) noexcept;
  /// Drops the packets that are not yet collected. It no longer touches any buffer once it has returned.
  ~Trigger();

  /// Lets the GPU fetch packets from there. The memory must be writable, outlive the trigger, and share no page with
  /// other memory that is registered with CUDA.
  void register_buffer(std::span<std::byte> buffer);

  /// Takes a MEP of Run 3, which must stay as it is until its outcome is collected. False if the trigger holds all the
  /// packets that it can use, and none is collected in that time. Throws RefusedPacket.
  [[nodiscard]] bool submit(std::span<const std::byte> packet, std::chrono::milliseconds patience = {});

  /// That of the oldest packet, or nothing if there is none in that time. If it throws, the device has failed.
  std::optional<Outcome> collect(std::chrono::milliseconds patience = {});

  /// Other conditions, cuts or scales, for the packets from now on. The steps and the names of the lines must be the
  /// same. A setup that is refused changes nothing.
  void change(const Setup& setup);

  std::vector<std::string> line_names() const;

private:
  class __attribute__((visibility("hidden"))) Inside;
  std::unique_ptr<Inside> inside_;
};

}  // namespace blau::online
