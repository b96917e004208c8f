#include "server.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "stream/error.hpp"

namespace blau::offload {

/// One client. All that the server knows of it lies here, where the client cannot write.
class Connection {
public:
  Connection(Descriptor socket, Mapping memory) : socket_(std::move(socket)), memory_(std::move(memory)) {}

  Bytes request(RequestNotice notice) const {
    return memory_.bytes().subspan(client_slots.request_offset(notice.slot), notice.bytes);
  }

  /// False if the client has gone, or has broken the protocol.
  bool receive(RequestNotice& notice) {
    const size_t bytes = receive_message(socket_, std::as_writable_bytes(std::span(&notice, 1)));
    if (bytes == sizeof notice && notice.slot < client_slots.count && notice.bytes <= client_slots.bytes &&
        !is_busy_[notice.slot].exchange(true)) {
      return true;
    }
    if (bytes != 0) std::fputs("warning: a client broke the protocol, and was disconnected.\n", stderr);
    disconnect();
    return false;
  }

  void answer(uint32_t slot, Bytes reply, bool is_refused) {
    std::copy(reply.begin(), reply.end(), memory_.bytes().data() + client_slots.reply_offset(slot));
    is_busy_[slot] = false;
    const ReplyNotice notice{slot, static_cast<uint32_t>(reply.size()), is_refused ? 1U : 0U};
    // The socket holds a notice for every slot, so a client that is merely slow is not lost here.
    if (!send_message(socket_, std::as_bytes(std::span(&notice, 1)))) disconnect();
  }

  void disconnect() const { shutdown(socket_.number(), SHUT_RDWR); }

private:
  Descriptor socket_;
  Mapping memory_;
  std::array<std::atomic<bool>, client_slots.count> is_busy_{};
};

namespace {

Message greeting_with(Slots slots, const std::string& text) {
  const Greeting greeting{.slots = slots};
  Message message(sizeof greeting + text.size());
  std::memcpy(message.data(), &greeting, sizeof greeting);
  std::memcpy(message.data() + sizeof greeting, text.data(), text.size());
  return message;
}

/// A server that was killed leaves its socket behind.
void remove_if_stale(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return;
  if (!S_ISSOCK(status.st_mode)) throw Error("{} is there already, and is no socket. Give another path.", path);
  const Descriptor probe = make_socket();
  if (connect_to(probe, path) || errno != ECONNREFUSED) {
    throw Error("{} is in use by another server. Stop that, or give another path.", path);
  }
  unlink(path.c_str());
}

Descriptor listen_at(const std::string& path, mode_t mode) {
  const sockaddr_un address = address_of(path);
  remove_if_stale(path);
  Descriptor socket = make_socket();
  if (bind(socket.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      chmod(path.c_str(), mode) != 0 || listen(socket.number(), SOMAXCONN) != 0) {
    throw Error("{} cannot be made: {}. Give a path in a folder that you can write to.", path, std::strerror(errno));
  }
  return socket;
}

void pass_requests(const std::shared_ptr<Connection>& connection, Service& service) {
  for (RequestNotice notice{}; connection->receive(notice);) {
    const Request request(connection, notice);
    try {
      service.submit(request);
    } catch (const std::exception& cause) {
      request.refuse(cause.what());
    }
  }
}

}  // namespace

Bytes Request::bytes() const { return connection_->request(notice_); }

void Request::reply(Bytes reply) const {
  if (reply.size() <= client_slots.bytes) {
    connection_->answer(notice_.slot, reply, false);
  } else {
    refuse(fmt::format("the reply would pass the limit of {} bytes. Send fewer events at once.", client_slots.bytes));
  }
}

void Request::refuse(const std::string& cause) const { connection_->answer(notice_.slot, bytes_of(cause), true); }

Server::Server(Service& service, std::string socket_path, std::vector<uid_t> other_users)
    : service_(service), path_(std::move(socket_path)), other_users_(std::move(other_users)) {
  if (sizeof(Greeting) + service_.description().size() > max_greeting_bytes) {
    throw Error("the names of the lines or tables take over {} bytes. Serve fewer.", max_greeting_bytes);
  }
  listener_ = listen_at(path_, other_users_.empty() ? 0600 : 0666);
  acceptor_ = std::jthread([this](const std::stop_token& stop) { accept_clients(stop); });
}

Server::~Server() {
  unlink(path_.c_str());
  acceptor_.request_stop();
  shutdown(listener_.number(), SHUT_RDWR);
  acceptor_.join();
  for (const Session& session : sessions_) {
    if (const auto connection = session.connection.lock()) connection->disconnect();
  }
}

void Server::accept_clients(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    Descriptor socket(accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC));
    if (socket.number() < 0) {
      // Descriptors or memory may come free.
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      continue;
    }
    try {
      check_admission(socket);
      admit(socket);
    } catch (const std::exception& cause) {
      send_message(socket, greeting_with({}, cause.what()));
    }
  }
}

void Server::check_admission(const Descriptor& socket) {
  ucred peer{};
  socklen_t bytes = sizeof peer;
  checked(getsockopt(socket.number(), SOL_SOCKET, SO_PEERCRED, &peer, &bytes), "the client's user is not known");
  if (peer.uid != geteuid() && std::ranges::count(other_users_, peer.uid) == 0) {
    throw Error("user {0} may not connect. Start the server with --allow-user {0}.", peer.uid);
  }
  sessions_.remove_if([](const Session& session) { return session.connection.expired(); });
  if (sessions_.size() == max_clients) {
    throw Error("the server has {} clients, which is its limit. Connect when one has left.", max_clients);
  }
}

void Server::admit(Descriptor& socket) {
  const Descriptor file = make_sealed_memory(client_slots.total_bytes());
  Mapping memory(client_slots.total_bytes(), file);
  if (!send_message(socket, greeting_with(client_slots, service_.description()), &file)) return;
  auto connection = std::make_shared<Connection>(std::move(socket), std::move(memory));
  // The thread lets go of the connection when it ends, though nothing has joined it yet.
  sessions_.push_back({connection, std::jthread(pass_requests, connection, std::ref(service_))});
}

}  // namespace blau::offload
