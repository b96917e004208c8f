#include "main/run/ranks.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

namespace blau {
namespace {

struct Failure {
  uint32_t rank = 0;
  std::string machine, cause;

  static auto sums(auto& self) { return std::tie(self.rank, self.machine, self.cause); }
};

/// Each cause once, with where it arose unless that is everywhere.
std::vector<std::string> describe(const std::vector<Failure>& failures, size_t ranks) {
  std::vector<std::string> messages;
  for (const Failure& failure : failures) {
    if (&*std::ranges::find(failures, failure.cause, &Failure::cause) != &failure) continue;
    const size_t alike = std::ranges::count(failures, failure.cause, &Failure::cause);
    const std::string others = alike > 1 ? fmt::format(", and {} more", alike - 1) : "";
    const std::string place = fmt::format("rank {} on {}{}: ", failure.rank, failure.machine, others);
    messages.push_back((alike < ranks ? place : "") + failure.cause);
  }
  return messages;
}

}  // namespace

std::string machine_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Ranks::Ranks(std::unique_ptr<Messenger> messenger) : messenger_(std::move(messenger)) {
  if (messenger_) share_ = {messenger_->own_rank(), messenger_->rank_count()};
  received_.resize(count());
}

bool Ranks::any(bool holds) { return std::ranges::max(exchange<int>(holds ? 1 : 0)) == 1; }

void Ranks::start() {
  meet();
  has_started_ = true;
}

void Ranks::halt() {
  if (!std::exchange(is_halted_, true)) tell(Kind::halt);
}

bool Ranks::is_halted() {
  listen();
  return is_halted_;
}

std::vector<std::string> Ranks::fail(const std::string& cause) {
  if (!has_failed_) {
    halt();
    step(packed(Failure{own(), machine_name(), cause}), Answer::none, Kind::failure);
  }
  return failures_;
}

void Ranks::fail_all(const std::string& cause) {
  fail(cause);
  failures_ = {cause};
  throw Error("{}", cause);
}

std::vector<Ranks::Message> Ranks::step(Message part, Answer answer, Kind kind) {
  std::vector<Message> parts;
  if (is_first()) {
    parts = lead_step({kind, std::move(part)}, answer);
  } else {
    tell(kind, std::move(part));
    const Received received = wait_for(0);
    has_failed_ = received.kind == Kind::failure;
    if (Bytes bytes = received.body; !bytes.empty()) unpack(bytes, parts);
  }
  if (has_failed_ && kind != Kind::failure) throw Error("another rank has failed");
  return parts;
}

std::vector<Ranks::Message> Ranks::lead_step(Received own, Answer answer) {
  received_[0] = std::move(own);
  std::vector<Message> parts;
  std::vector<Failure> failures;
  for (uint32_t rank = 0; rank < count(); ++rank) {
    Received received = wait_for(rank);
    if (Bytes bytes = received.body; received.kind == Kind::failure) unpack(bytes, failures.emplace_back());
    parts.push_back(std::move(received.body));
  }
  failures_ = describe(failures, count());
  has_failed_ = !failures.empty();
  tell(has_failed_ ? Kind::failure : Kind::part,
       answer == Answer::all_parts && !has_failed_ ? packed(parts) : Message());
  return parts;
}

void Ranks::tell(Kind kind, Message body) {
  if (count() == 1) return;
  append_values(body, kind);
  const auto message = std::make_shared<const Message>(std::move(body));
  for (uint32_t rank = 0; rank < count(); ++rank) {
    if (is_first() != (rank == 0)) messenger_->send(rank, Channel::ranks, *message, message);
  }
  // A long answer leaves only while this rank is in MPI, and the others are waiting for it.
  while (is_first() && kind == Kind::part && messenger_->is_sending()) messenger_->pause();
}

void Ranks::listen() {
  if (count() == 1) return;
  while (const std::optional<Messenger::Arrival> arrival = messenger_->peek(Channel::ranks)) {
    Message message(arrival->bytes);
    messenger_->receive(*arrival, message.data());
    const auto kind = static_cast<Kind>(message.back());
    message.pop_back();
    if (kind != Kind::halt) {
      received_[arrival->sender] = Received{kind, std::move(message)};
    } else if (is_first()) {
      halt();
    } else {
      is_halted_ = true;
    }
  }
}

Ranks::Received Ranks::wait_for(uint32_t rank) {
  for (listen(); !received_[rank]; listen()) messenger_->pause();
  return *std::exchange(received_[rank], std::nullopt);
}

}  // namespace blau
