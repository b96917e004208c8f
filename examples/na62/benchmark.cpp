#include "benchmark.hpp"

#include <fmt/format.h>

#include <future>
#include <numeric>

#include "udp_link.hpp"

namespace blau {
namespace {

using Seconds = std::chrono::duration<double>;

struct LoopbackRun {
  uint64_t sent;
  TriggerCounts counts;
};

LoopbackRun run_over_loopback(const Engine& engine, uint32_t streams, TriggerTimes times,
                              std::span<const std::vector<uint32_t>> fragments, double events_per_second,
                              double seconds) {
  UdpLink detector("0"), link("0");
  detector.aim_at(link.address());
  link.aim_at(detector.address());
  RingTrigger trigger(engine, streams, times, link);
  std::atomic<bool> stops = false;
  std::future<TriggerCounts> counts = std::async(std::launch::async, [&] { return trigger.run(stops); });
  const uint64_t sent = send_fragments(fragments, detector, events_per_second, seconds);
  // For the packets that are still in the socket.
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  stops = true;
  return {sent, counts.get()};
}

/// Of all that were sent, so that those which the socket dropped count against it.
double percent_in_time(const LoopbackRun& run, TriggerTimes times) {
  const std::vector<uint64_t>& latencies = run.counts.latencies;
  const auto end = latencies.begin() + std::min<int64_t>(std::ssize(latencies), times.deadline.count());
  return 100 * static_cast<double>(std::reduce(latencies.begin(), end)) / static_cast<double>(run.sent);
}

}  // namespace

std::vector<std::vector<uint32_t>> Beam::fragments(const RichTubes& tubes) const {
  // At 10 MHz, in ticks of 25 ns.
  constexpr uint32_t clocks_apart = 4;
  RichSimulation simulation(tubes, seed);
  std::vector<std::vector<uint32_t>> all;
  for (uint32_t event = 0; event < events; ++event)
    all.push_back(encode_fragment(simulation.next(rings), clocks_apart * event));
  return all;
}

uint64_t send_fragments(std::span<const std::vector<uint32_t>> fragments, Link& link, double events_per_second,
                        double seconds) {
  std::vector<std::vector<uint32_t>> packets;
  while (!fragments.empty()) packets.push_back(encode_packet(fragments));
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [start] { return Seconds(std::chrono::steady_clock::now() - start).count(); };
  uint64_t sent = 0;
  for (size_t index = 0; index < packets.size() || elapsed() < seconds; ++index) {
    // A sleep would be far longer than the time between two packets.
    while (events_per_second > 0 && elapsed() * events_per_second < static_cast<double>(sent))
      std::this_thread::yield();
    std::vector<uint32_t>& packet = packets[index % packets.size()];
    renumber_packet(packet, sent);
    link.send(std::as_bytes(std::span(packet)));
    sent += events_in(packet);
  }
  return sent;
}

void print_benchmark(const RingSettings& settings, const Beam& beam, TriggerTimes times, double events_per_second,
                     double seconds) {
  const std::vector<std::vector<uint32_t>> fragments = beam.fragments(*settings.tubes);
  std::vector<EventWords> events;
  for (const std::vector<uint32_t>& fragment : fragments) events.push_back({fragment});
  const HardwareChoice& hardware = settings.hardware;
  std::vector<uint32_t> sizes =
      hardware.uses_gpu() ? std::vector{64U, 256U, 1024U, 4096U, 16384U} : std::vector{16U, 64U, 256U};
  if (hardware.events_per_batch != 0) sizes = {hardware.events_per_batch};

  fmt::print(
      "events_per_batch,memory_mhz,loopback_mhz,percent_in_time,median_us,percentile_99_us,percentile_99_9_us\n");
  for (const uint32_t size : sizes) {
    const std::unique_ptr<Engine> engine = make_ring_engine(settings, RichInput::fragments, size);
    const double from_memory = measure_events_per_second(*engine, events, hardware.stream_count(), seconds);
    const LoopbackRun run =
        run_over_loopback(*engine, hardware.stream_count(), times, fragments, events_per_second, seconds);
    const auto latency = [&](double share) {
      const std::optional<size_t> microseconds = run.counts.latency_quantile(share);
      return microseconds ? std::to_string(*microseconds) : "";
    };
    fmt::print("{},{:.3f},{:.3f},{:.3f},{},{},{}\n", size, from_memory / 1e6,
               static_cast<double>(run.sent) / seconds / 1e6, percent_in_time(run, times), latency(0.5), latency(0.99),
               latency(0.999));
    std::fflush(stdout);
  }
}

}  // namespace blau
