#pragma once

// A long-lived trigger. One thread takes packets from the inlets and submits them. Another collects them in that order,
// writes their kept events, makes those safe, and only then acknowledges them.

#include "host/transport/inlet.hpp"
#include "main/node/health_watch.hpp"
#include "main/node/output_folder.hpp"
#include "main/node/run_setups.hpp"

namespace blau {

struct NodeSettings {
  RunSetups setups;
  PacketSettings trigger;
  std::filesystem::path output;
  Rotation rotation;
};

/// One thread steers it, and any may ask for its status.
class Node {
public:
  /// Leaves it ready. Throws Error if it cannot run.
  Node(NodeSettings settings, std::vector<std::unique_ptr<Inlet>> inlets);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  void start();
  /// For how long no packet has come or been waiting.
  Seconds quiet_time() const;
  /// Finishes the packets in flight, and its files. If it drains, it first takes those that have already arrived.
  void stop(bool drains);

  /// Throws what has gone wrong on its threads. It is then in the error state, and has finished what files it could.
  void check();

  void count_refused_message();
  NodeStatus status() const;
  /// The time from its first packet to its last, without the pauses between a stop and the next packet.
  Seconds busy_time() const;
  /// While it is not running.
  const PacketTrigger& trigger() const { return trigger_; }

private:
  using Clock = std::chrono::steady_clock;

  enum class Fate : uint8_t { decided, refused, repeated };

  struct Ticket {
    Inlet* inlet;
    Delivery delivery;
    Clock::time_point taken = Clock::now();
    Fate fate = Fate::decided;
    uint32_t events = 0, run = 0;
    BeamLine beam_line{};
    Absences absences;
  };

  void guard(void (Node::*work)());
  void fail(std::exception_ptr cause);
  void join();

  // The first thread.
  void take_packets();
  bool wait_for_room();
  void take(Ticket ticket);
  std::optional<Packet> admit(Ticket& ticket);
  bool suits_a_waiting_packet(Ring& ring) const;
  void pass_over(Ticket& ticket);
  void count_mixed_packet();
  void enter_run(uint32_t run, const Packet& first_packet);
  void note_setup();

  // The second.
  void write_packets();
  bool write_oldest(std::vector<Ticket>& written, RunCounts& counts);
  void acknowledge(const std::vector<Ticket>& written, const RunCounts& counts);

  NodeSettings settings_;
  std::vector<std::unique_ptr<Inlet>> inlets_;
  OutputFolder folder_;
  std::shared_ptr<const RunSetup> first_setup_;
  PacketTrigger trigger_;
  std::vector<Detector> detectors_ = detectors_read_by(trigger_.engine().sequence());

  // The first thread's own.
  ProducerMarks taken_;
  std::optional<uint32_t> run_;
  uint64_t refusals_ = 0, repeats_ = 0;
  bool has_seen_suitable_packet_ = false;

  // The second's own.
  BeamMeter beam_meter_;
  HealthWatch health_;

  /// Guards all below.
  mutable std::mutex mutex_;
  std::condition_variable has_changed_;
  /// For each inlet, the position up to which packets are taken.
  std::vector<uint64_t> limits_;
  bool is_stopping_ = false, is_taking_ = false;
  std::deque<Ticket> tickets_;
  uint64_t events_in_flight_ = 0;
  Clock::time_point last_arrival_;
  std::optional<Clock::time_point> busy_until_;
  Seconds busy_time_{0};
  NodeStatus status_;
  std::exception_ptr failure_;

  std::jthread taker_, writer_;
};

}  // namespace blau
