#include "main/node/control.hpp"

#include <zmq_addon.hpp>

#include "stream/error.hpp"

namespace blau {
namespace {

Order order_of(const zmq::multipart_t& frames) {
  const std::string_view word = frames.at(0).to_string_view();
  if (frames.size() == 1 && word == "START") return {Order::Kind::start};
  if (frames.size() == 1 && word == "RESET") return {Order::Kind::reset};
  if (frames.size() == 1 && word == "STOP") return {Order::Kind::stop};
  if (frames.size() != 2 || word != "STOP" || frames.at(1).size() != sizeof(float)) return {};
  float seconds = 0;
  std::memcpy(&seconds, frames.at(1).data(), sizeof seconds);
  return seconds >= 0 ? Order{Order::Kind::stop, std::chrono::duration<double>(seconds)} : Order{};
}

}  // namespace

struct Control::Socket {
  zmq::context_t context;
  zmq::socket_t pair{context, zmq::socket_type::pair};
};

Control::Control(const std::string& address) : socket_(std::make_unique<Socket>()) {
  constexpr int64_t max_message_bytes = 1 << 24;
  constexpr int linger_milliseconds = 1000;
  try {
    socket_->pair.set(zmq::sockopt::linger, linger_milliseconds);
    socket_->pair.set(zmq::sockopt::maxmsgsize, max_message_bytes);
    socket_->pair.connect(address);
  } catch (const zmq::error_t& error) {
    throw Error("--control: cannot connect to '{}': {}. Give an address such as tcp://127.0.0.1:5555 or ipc://PATH.",
                address, error.what());
  }
}

Control::~Control() = default;

std::optional<Order> Control::receive(std::chrono::milliseconds patience) {
  zmq_pollitem_t wanted{socket_->pair.handle(), 0, ZMQ_POLLIN, 0};
  zmq::multipart_t frames;
  // The C function, since a signal that cuts the wait short is no error.
  if (zmq_poll(&wanted, 1, patience.count()) <= 0 || !frames.recv(socket_->pair, ZMQ_DONTWAIT)) return std::nullopt;
  return order_of(frames);
}

void Control::report(NodeState state) {
  const std::string_view name = name_of(state);
  zmq_send(socket_->pair.handle(), name.data(), name.size(), ZMQ_DONTWAIT);
}

}  // namespace blau
