#include "client.hpp"

#include <sstream>

#include "stream/past_cache.hpp"

namespace blau::offload {

Client::Client(const std::string& socket_path) : path_(socket_path), socket_(make_socket()) {
  if (!connect_to(socket_, path_)) {
    const std::string cause = std::strerror(errno);
    throw std::runtime_error(path_ + ": " + cause + ". Start a server there, as this user or with --allow-user.");
  }
  Message message(max_greeting_bytes);
  Descriptor file;
  message.resize(receive_message(socket_, message, &file));
  if (message.size() < sizeof(Greeting)) report_loss();
  Reader reader(message);
  const auto greeting = reader.read<Greeting>();
  if (greeting.magic != protocol_magic || greeting.version != protocol_version) {
    throw std::runtime_error(path_ + " does not speak version 1 of the offload protocol. Use the server's own client.");
  }
  description_ = text_of(reader.take(reader.left()));
  slots_ = greeting.slots;
  if (slots_.count == 0) throw std::runtime_error(path_ + ": " + description_);
  memory_ = Mapping(slots_.total_bytes(), file);
  notices_.resize(slots_.count);
}

std::vector<std::string> Client::described(const std::string& key) const {
  std::vector<std::string> values;
  std::istringstream lines(description_);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key + " ")) values.push_back(line.substr(key.size() + 1));
  }
  return values;
}

void Client::submit(Bytes request) {
  if (!has_room()) throw std::logic_error("every slot holds a request. Collect one first.");
  if (request.size() > slots_.bytes) {
    throw std::length_error("a request may have " + std::to_string(slots_.bytes) + " bytes. Send fewer events in it.");
  }
  const RequestNotice notice{static_cast<uint32_t>(submitted_ % slots_.count), static_cast<uint32_t>(request.size())};
  PastCache().copy(request, memory_.bytes().data() + slots_.request_offset(notice.slot));
  if (!send_message(socket_, std::as_bytes(std::span(&notice, 1)))) report_loss();
  ++submitted_;
}

Bytes Client::collect() {
  if (in_flight() == 0) throw std::logic_error("no request waits for a reply. Submit one first.");
  std::optional<ReplyNotice>& oldest = notices_[collected_ % slots_.count];
  while (!oldest) {
    ReplyNotice notice{};
    if (receive_message(socket_, std::as_writable_bytes(std::span(&notice, 1))) != sizeof notice) report_loss();
    notices_.at(notice.slot) = notice;
  }
  const ReplyNotice notice = *std::exchange(oldest, std::nullopt);
  ++collected_;
  const Bytes reply = memory_.bytes().subspan(slots_.reply_offset(notice.slot), notice.bytes);
  if (notice.is_refused != 0) throw Refused(text_of(reply));
  return reply;
}

void Client::report_loss() const {
  throw std::runtime_error("the server at " + path_ + " has closed the connection. See its output, and connect again.");
}

}  // namespace blau::offload
