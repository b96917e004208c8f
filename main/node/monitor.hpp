#pragma once

#include "main/node/node.hpp"
#include "main/node/web_server.hpp"

namespace blau {

/// Serves a node's metrics, and the page that shows them. The node must outlive it.
class Monitor {
public:
  Monitor(const Address& address, const Node& node);

  const Address& address() const { return server_.address(); }

private:
  std::string metrics();

  const Node& node_;
  const Plan& plan_;
  /// However many ask, they take one core at most from the trigger.
  std::mutex one_at_a_time_;
  WebServer server_;
};

}  // namespace blau
