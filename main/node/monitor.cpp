#include "main/node/monitor.hpp"

#include "host/json/embedded_file.hpp"
#include "main/node/metrics.hpp"

namespace blau {

/// There is one: main/node/monitor.html.
std::vector<EmbeddedFile> node_pages();

Monitor::Monitor(const Address& address, const Node& node)
    : node_(node),
      plan_(node.trigger().engine().plan()),
      server_(address, {{"/", {"text/html; charset=utf-8", [] { return std::string(node_pages().front().text); }}},
                        {"/metrics", {"text/plain; version=0.0.4; charset=utf-8", [this] { return metrics(); }}}}) {}

std::string Monitor::metrics() {
  const std::lock_guard lock(one_at_a_time_);
  return metrics_text(node_.status(), plan_);
}

}  // namespace blau
