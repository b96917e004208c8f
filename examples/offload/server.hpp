#pragma once

// Carries requests from the clients to a service, and its replies back. It knows nothing of what they hold.

#include <sys/types.h>

#include <list>
#include <thread>

#include "protocol.hpp"
#include "system.hpp"

namespace blau::offload {

inline constexpr size_t max_clients = 64;
inline constexpr Slots client_slots{.count = 16, .bytes = 16 << 20};
inline constexpr size_t max_request_events = 65535;

class Connection;

/// It keeps its client's memory alive, even if the client dies. Any thread may answer it, once. That never waits.
class Request {
public:
  Request(std::shared_ptr<Connection> connection, RequestNotice notice)
      : connection_(std::move(connection)), notice_(notice) {}

  /// The client can change these at any moment, so check only what you have copied.
  Bytes bytes() const;
  void reply(Bytes reply) const;
  void refuse(const std::string& cause) const;

private:
  std::shared_ptr<Connection> connection_;
  RequestNotice notice_;
};

class Service {
public:
  virtual ~Service() = default;

  /// Lines of text for the clients, each a key, a space and a value.
  virtual std::string description() const = 0;
  /// Called on each client's own thread. To throw is to refuse the request.
  virtual void submit(const Request& request) = 0;
  /// How many it has run.
  virtual uint64_t batches() const = 0;
};

/// It serves, on threads of its own, for as long as it lives.
class Server {
public:
  /// The process's own user may always connect.
  Server(Service& service, std::string socket_path, std::vector<uid_t> other_users = {});
  ~Server();

private:
  struct Session {
    /// It expires when the client has gone and its last request is answered.
    std::weak_ptr<Connection> connection;
    std::jthread thread;
  };

  void accept_clients(const std::stop_token& stop);
  void check_admission(const Descriptor& socket);
  void admit(Descriptor& socket);

  Service& service_;
  std::string path_;
  std::vector<uid_t> other_users_;
  Descriptor listener_;
  std::list<Session> sessions_;
  std::jthread acceptor_;
};

}  // namespace blau::offload
