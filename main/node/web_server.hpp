#pragma once

#include <functional>
#include <map>
#include <memory>

#include "host/transport/socket.hpp"

struct mg_connection;
struct mg_context;

namespace blau {

/// Answers GET for a few paths, on threads of its own. It serves no files.
class WebServer {
public:
  struct Resource {
    std::string type;
    /// Several threads may call it at once.
    std::function<std::string()> content;
  };

  /// Throws Error if it cannot listen.
  WebServer(Address address, std::map<std::string, Resource> resources);
  WebServer(const WebServer&) = delete;
  WebServer& operator=(const WebServer&) = delete;

  /// With the port that the system chose for 0.
  const Address& address() const { return address_; }

private:
  /// Returns the status.
  int answer(mg_connection* connection) const;

  Address address_;
  std::map<std::string, Resource> resources_;
  std::shared_ptr<mg_context> context_;
};

}  // namespace blau
