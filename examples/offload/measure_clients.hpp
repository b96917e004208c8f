#pragma once

// The benchmark: client processes against a server in this one.

#include <functional>

#include "client.hpp"
#include "server.hpp"

namespace blau::offload {

struct Workload {
  struct Item {
    Bytes request;
    size_t events;
  };

  /// Each client goes round them, from its own place.
  std::vector<Item> items;
  /// Whether a reply holds what a direct run gave for that item. Every reply is checked.
  std::function<bool(const Client& client, size_t item, Bytes reply)> is_right;
  double direct_events_per_second = 0;
};

/// Calls `advance`, which gives the events that are done so far. The clock starts once they are `warm_events`.
double steady_events_per_second(const std::function<uint64_t()>& advance, uint64_t warm_events, double seconds);

/// Prints both rates and their ratio. It forks the clients before it makes the service, so no other may be running.
void measure_clients(const Workload& workload, const std::function<std::unique_ptr<Service>()>& make_service,
                     double seconds);

}  // namespace blau::offload
