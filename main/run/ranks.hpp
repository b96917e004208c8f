#pragma once

// The processes of a job under MPI, or one process by itself. They take the same steps in the same order: at each,
// every rank gives the first its part, and waits for the answer. A rank that fails gives its error in place of its next
// part, and that step then throws on all the others, so none is left waiting.

#include "host/run/sums.hpp"
#include "host/transport/messenger.hpp"
#include "input/share.hpp"

namespace blau {

class Ranks {
public:
  /// Without a messenger this process is the only one.
  explicit Ranks(std::unique_ptr<Messenger> messenger = nullptr);

  uint32_t own() const { return share_.index; }
  uint32_t count() const { return share_.count; }
  bool is_first() const { return own() == 0; }
  Share share() const { return share_; }
  /// For other channels than the ranks' own.
  Messenger& messenger() { return *messenger_; }

  // The steps.

  /// Every rank's value, by rank.
  template <class Value>
  std::vector<Value> exchange(const Value& own) {
    return unpack_all(step(packed(own), Answer::all_parts), own);
  }

  /// The first rank's value becomes the sum of all, in the order of the ranks.
  template <class Value>
  void add_up(Value& value) {
    if (count() == 1) return;
    const std::vector<Message> parts = step(packed(value), Answer::none);
    Value part = value;
    for (size_t rank = 1; rank < parts.size(); ++rank) {
      Bytes bytes = parts[rank];
      unpack(bytes, part);
      add_to(value, part);
    }
  }

  bool any(bool holds);
  void meet() { step({}, Answer::none); }
  /// The step after which a failure no longer means that nothing ran.
  void start();
  bool has_started() const { return has_started_; }

  /// Throws Error unless the value is the same on all. `complaint` goes on from "ranks 0 and 2".
  template <class Value>
  void require_same(const Value& own, std::string_view complaint) {
    const std::vector<Message> parts = step(packed(own), Answer::none);
    for (size_t rank = 1; rank < parts.size(); ++rank) {
      if (parts[rank] != parts[0]) fail_all(fmt::format("ranks 0 and {} {}", rank, complaint));
    }
    meet();
  }

  // Between the steps.

  /// Asks all ranks to cut their work short.
  void halt();
  /// Whether any has asked so, or failed. Long work must look now and then.
  bool is_halted();

  /// The last step of a rank that has caught an error, be it its own or one that a step threw. On the first rank it
  /// gives what the user should be told.
  std::vector<std::string> fail(const std::string& cause);
  bool has_failed() const { return has_failed_; }

  /// Waits until all ranks are ready to exit. The destructor does too.
  void leave() { messenger_.reset(); }

private:
  using Message = std::vector<std::byte>;

  enum class Kind : uint8_t { part, halt, failure };
  enum class Answer : uint8_t { none, all_parts };

  struct Received {
    Kind kind;
    Message body;
  };

  template <class Value>
  static Message packed(const Value& value) {
    Message message;
    pack(message, value);
    return message;
  }

  template <class Value>
  static std::vector<Value> unpack_all(const std::vector<Message>& parts, const Value& model) {
    std::vector<Value> values(parts.size(), model);
    for (size_t rank = 0; rank < parts.size(); ++rank) {
      Bytes bytes = parts[rank];
      unpack(bytes, values[rank]);
    }
    return values;
  }

  /// The first rank gets all the parts whatever the answer is.
  std::vector<Message> step(Message part, Answer answer, Kind kind = Kind::part);
  std::vector<Message> lead_step(Received own, Answer answer);
  /// For the first rank, about a fault that is no one rank's.
  [[noreturn]] void fail_all(const std::string& cause);

  /// From the first rank to all others, or from another to the first.
  void tell(Kind kind, Message body = {});
  void listen();
  Received wait_for(uint32_t rank);

  std::unique_ptr<Messenger> messenger_;
  Share share_;
  /// What each rank has sent for the next step.
  std::vector<std::optional<Received>> received_;
  bool has_started_ = false, is_halted_ = false, has_failed_ = false;
  std::vector<std::string> failures_;
};

/// The name of this computer.
std::string machine_name();

}  // namespace blau
