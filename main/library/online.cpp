#include "blau/online.hpp"

#include "host/output/kept_record.hpp"
#include "main/online/packet_trigger.hpp"

namespace blau::online {
namespace {

std::shared_ptr<const RunSetup> prepare(const Setup& setup) {
  return std::make_shared<RunSetup>(load_configuration(setup.sequence), setup.geometry, false);
}

HardwareRequest request_for(const Hardware& hardware) {
  if (hardware.devices.empty()) throw Error("the list of devices is empty. Name at least one.");
  const BackendChoice backend = hardware.backend == Backend::cpu    ? BackendChoice::cpu
                                : hardware.backend == Backend::cuda ? BackendChoice::cuda
                                                                    : BackendChoice::automatic;
  return {backend, hardware.devices, hardware.threads, hardware.events_per_slice};
}

Outcome outcome_of(Bytes packet, DecidedPacket decided, const CompiledMenu& menu) {
  const auto storage = std::make_shared<const DecidedPacket>(std::move(decided));
  Outcome outcome{.packet = packet, .events = storage->events, .storage = storage};
  for (const DecidedSlice& slice : storage->slices) {
    for (const auto& [name, count] : slice.counts.errors) outcome.errors[name] += count;
    Bytes records = slice.outputs.front().bytes;
    for (const auto& [index, report] : slice.kept) {
      KeptEvent kept{index, routing_bits_of(menu, report), {}, records.first(load<uint32_t>(records, 0))};
      for (const ReportedLine& line : report.lines) kept.lines.push_back(line.line);
      std::ranges::sort(kept.lines);
      records = records.subspan(kept.record.size());
      outcome.kept.push_back(std::move(kept));
    }
  }
  return outcome;
}

}  // namespace

class Trigger::Inside {
public:
  Inside(const Setup& setup, const Hardware& hardware) : trigger(prepare(setup), {request_for(hardware)}) {}

  bool submit(Bytes bytes, std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    if (!has_room_.wait_for(lock, bounded(patience), [this] { return load_ < 2 * trigger.events_at_once(); }))
      return false;
    lock.unlock();
    Packet packet = read(bytes);
    // A small packet takes up a whole batch.
    const uint64_t load = std::max<uint64_t>(packet.events(), trigger.engine().plan().max_events);
    lock.lock();
    in_flight_.push_back({bytes, load, trigger.setup()});
    load_ += load;
    lock.unlock();
    trigger.submit(std::move(packet));
    return true;
  }

  std::optional<Outcome> collect(std::chrono::milliseconds patience) {
    std::optional<DecidedPacket> decided = trigger.collect(bounded(patience));
    if (!decided) return std::nullopt;
    std::unique_lock lock(mutex_);
    const InFlight oldest = std::move(in_flight_.front());
    in_flight_.pop_front();
    load_ -= oldest.load;
    has_room_.notify_all();
    lock.unlock();
    return outcome_of(oldest.bytes, std::move(*decided), oldest.setup->trigger.menu);
  }

  PacketTrigger trigger;

private:
  struct InFlight {
    Bytes bytes;
    uint64_t load;
    std::shared_ptr<const RunSetup> setup;
  };

  /// The clock's arithmetic overflows on the longest duration, which callers use for "no limit".
  static Seconds bounded(Seconds patience) { return std::min<Seconds>(patience, std::chrono::years(100)); }

  Packet read(Bytes bytes) const {
    try {
      if (!trigger.is_registered(bytes)) throw Error("it lies in no buffer that was given to register_buffer");
      Packet packet = Packet::from_run3(bytes);
      if (const auto misfit = trigger.misfit(packet, *trigger.setup())) throw Error("{}", *misfit);
      return packet;
    } catch (const Error& cause) {
      throw RefusedPacket(fmt::format("a packet was refused: {}", cause.what()));
    }
  }

  std::mutex mutex_;
  std::condition_variable has_room_;
  std::deque<InFlight> in_flight_;
  uint64_t load_ = 0;
};

Trigger::Trigger(const Setup& setup, const Hardware& hardware) : inside_(std::make_unique<Inside>(setup, hardware)) {}
Trigger::Trigger(Trigger&& other) noexcept = default;
Trigger& Trigger::operator=(Trigger&& other) noexcept = default;
Trigger::~Trigger() = default;

void Trigger::register_buffer(std::span<std::byte> buffer) { inside_->trigger.register_buffer(buffer); }

bool Trigger::submit(std::span<const std::byte> packet, std::chrono::milliseconds patience) {
  return inside_->submit(packet, patience);
}

std::optional<Outcome> Trigger::collect(std::chrono::milliseconds patience) { return inside_->collect(patience); }

void Trigger::change(const Setup& setup) { inside_->trigger.change(prepare(setup)); }

std::vector<std::string> Trigger::line_names() const { return inside_->trigger.setup()->trigger.menu.line_names; }

}  // namespace blau::online
