#include "measure_clients.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <filesystem>

#include "stream/error.hpp"

namespace blau::offload {
namespace {

constexpr size_t clients = 16;
/// The work that the clients together keep in flight, if their slots hold that much.
constexpr double backlog_seconds = 0.1;
constexpr std::chrono::milliseconds tick(1);

/// It lies in memory that all the processes share.
struct Tally {
  std::atomic<bool> has_started;
  std::atomic<uint64_t> events;
};

[[noreturn]] void run_client(const std::string& path, const Workload& workload, size_t first, size_t depth,
                             Tally& tally) try {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  while (!tally.has_started) std::this_thread::sleep_for(tick);
  Client client(path);
  for (size_t next = first;; ++next) {
    while (client.in_flight() < depth) {
      client.submit(workload.items[(next + client.in_flight()) % workload.items.size()].request);
    }
    const size_t item = next % workload.items.size();
    if (!workload.is_right(client, item, client.collect())) throw Error("reply {} differs from a direct run.", item);
    tally.events += workload.items[item].events;
  }
} catch (const std::exception& failure) {
  fmt::print(stderr, "error: {}\n", failure.what());
  std::_Exit(1);
}

/// They run until they are stopped.
class ClientProcesses {
public:
  ClientProcesses() = default;
  ClientProcesses(const ClientProcesses&) = delete;
  ~ClientProcesses() { stop(); }

  /// True in the new process.
  bool fork_one() {
    processes_.push_back(checked(fork(), "a client could not be started"));
    return processes_.back() == 0;
  }

  bool has_one_ended() {
    return std::erase_if(processes_, [](pid_t process) { return waitpid(process, nullptr, WNOHANG) != 0; }) > 0;
  }

  void stop() {
    for (const pid_t process : processes_) kill(process, SIGKILL);
    for (const pid_t process : std::exchange(processes_, {})) waitpid(process, nullptr, 0);
  }

private:
  std::vector<pid_t> processes_;
};

}  // namespace

double steady_events_per_second(const std::function<uint64_t()>& advance, uint64_t warm_events, double seconds) {
  using Clock = std::chrono::steady_clock;
  uint64_t before = 0;
  while (before < warm_events) before = advance();
  for (const Clock::time_point start = Clock::now();;) {
    const uint64_t events = advance() - before;
    const double elapsed = std::chrono::duration<double>(Clock::now() - start).count();
    if (events > 0 && elapsed >= seconds) return static_cast<double>(events) / elapsed;
  }
}

void measure_clients(const Workload& workload, const std::function<std::unique_ptr<Service>()>& make_service,
                     double seconds) {
  const size_t request_events = workload.items.front().events;
  const double wanted = workload.direct_events_per_second * backlog_seconds / (clients * request_events);
  const size_t depth = std::min<double>(std::ceil(wanted), client_slots.count);
  const std::string path = std::filesystem::temp_directory_path() / fmt::format("blau-offload-{}", getpid());
  const Mapping shared(sizeof(Tally), make_sealed_memory(sizeof(Tally)));
  Tally& tally = *new (shared.bytes().data()) Tally();

  ClientProcesses processes;
  for (size_t client = 0; client < clients; ++client) {
    if (processes.fork_one()) run_client(path, workload, client * workload.items.size() / clients, depth, tally);
  }
  const std::unique_ptr<Service> service = make_service();
  const Server server(*service, path);
  tally.has_started = true;
  const auto advance = [&] {
    std::this_thread::sleep_for(tick);
    if (processes.has_one_ended()) throw Error("a client has failed. See its message above.");
    return tally.events.load();
  };
  // The first use of each slot is slow, since its pages are made then.
  const uint64_t warm_events = 2 * clients * depth * request_events;
  const double rate = steady_events_per_second(advance, warm_events, seconds);
  processes.stop();

  fmt::print("Direct: {:.0f} events a second\n", workload.direct_events_per_second);
  fmt::print("{} clients: {:.0f} events a second, {:.1f}% of direct\n", clients, rate,
             100 * rate / workload.direct_events_per_second);
  fmt::print("Requests have {} events and {} bytes, with {} in flight for each client. Batches have {} events.\n",
             request_events, workload.items.front().request.size(), depth, tally.events / service->batches());
}

}  // namespace blau::offload
