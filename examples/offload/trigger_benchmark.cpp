#include "trigger_benchmark.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "measure_clients.hpp"
#include "stream/error.hpp"
#include "trigger_messages.hpp"
#include "trigger_service.hpp"

namespace blau::offload {
namespace {

Message read_file(const std::string& path) {
  std::error_code failure;
  const size_t size = std::filesystem::file_size(path, failure);
  Message bytes(failure ? 0 : size);
  if (bytes.empty() || !std::ifstream(path).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
    throw Error("{} is empty, or cannot be read. Give a file from 'blau simulate'.", path);
  }
  return bytes;
}

/// Makes the packets that a trigger runs directly, in memory that it can fetch them from.
class DirectRun {
public:
  DirectRun(const online::Setup& setup, const online::Hardware& hardware, size_t bytes)
      : memory_(bytes), trigger_(setup, hardware) {
    trigger_.register_buffer(memory_.bytes());
  }

  /// Alone, and as it is, if it is a packet.
  online::Outcome decide(Bytes request, const Part& part) {
    const Part* const parts[] = {&part};
    std::copy(request.begin(), request.end(), memory_.bytes().data());
    const Bytes packet =
        is_packet(request) ? memory_.bytes().first(request.size()) : merge_parts(parts, memory_.bytes());
    while (!trigger_.submit(packet, no_limit)) continue;
    return trigger_.collect(no_limit).value();
  }

  double events_per_second(std::span<const Part> parts, size_t packet_events, double seconds) {
    const std::vector<Bytes> packets = fill_packets(parts, packet_events);
    uint64_t submitted = 0, events = 0;
    const auto advance = [&] {
      while (trigger_.submit(packets[submitted % packets.size()])) ++submitted;
      return events += trigger_.collect(no_limit).value().events;
    };
    // All that the trigger takes at first is the warm-up, in which each stream loads its kernels.
    const uint64_t first_packet_events = advance();
    return steady_events_per_second(advance, submitted * first_packet_events, seconds);
  }

private:
  std::vector<Bytes> fill_packets(std::span<const Part> parts, size_t packet_events) {
    std::vector<Bytes> packets;
    std::span<std::byte> room = memory_.bytes();
    for (auto next = parts.begin(); next != parts.end();) {
      std::vector<const Part*> group{&*next};
      size_t events = next->events;
      for (++next; next != parts.end() && next->can_join(*group.front()); ++next) {
        if (events += next->events; events > packet_events) break;
        group.push_back(&*next);
      }
      packets.push_back(merge_parts(group, room));
      room = room.subspan(packets.back().size());
    }
    return packets;
  }

  Mapping memory_;
  online::Trigger trigger_;
};

bool is_same_event(const KeptEvent& served, const online::KeptEvent& direct) {
  return served.index == direct.index && served.routing_bits == direct.routing_bits && served.lines == direct.lines &&
         are_equal(served.record, direct.record);
}

}  // namespace

void benchmark_trigger(const online::Setup& setup, const online::Hardware& hardware, const ServerCommand& command) {
  if (command.operands.size() != 1) throw Error("the benchmark needs one file of packets or records. See --help.");
  const Message file = read_file(command.operands.front());
  Workload workload;
  std::vector<Part> parts;
  std::vector<online::Outcome> direct;
  try {
    size_t most_bytes = file.size();
    for (Bytes rest = file; !rest.empty(); rest = rest.subspan(workload.items.back().request.size())) {
      const Bytes request = Reader(rest).take(stated_bytes(rest));
      workload.items.push_back({request, parts.emplace_back(read_part(request)).events});
      most_bytes += packet_overhead_bytes(parts.back().fragments.size());
    }
    DirectRun run(setup, hardware, most_bytes);
    for (size_t item = 0; item < parts.size(); ++item) {
      direct.push_back(run.decide(workload.items[item].request, parts[item]));
    }
    workload.direct_events_per_second = run.events_per_second(parts, packet_events_for(hardware), command.seconds);
  } catch (const std::exception& cause) {
    throw Error("{} could not be run: {}", command.operands.front(), cause.what());
  }
  workload.is_right = [&](const Client& /*client*/, size_t item, Bytes reply) {
    return std::ranges::equal(decode_kept_events(reply), direct[item].kept, is_same_event);
  };
  const auto make_service = [&] { return std::make_unique<TriggerService>(setup, hardware, command.longest_wait); };
  measure_clients(workload, make_service, command.seconds);
}

}  // namespace blau::offload
