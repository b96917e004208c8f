#include "main/node/node.hpp"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "configuration/configuration_json.hpp"
#include "main/command/terminal.hpp"
#include "main/run/archive.hpp"

namespace blau {
namespace {

using namespace std::chrono_literals;

/// A producer in another process wakes nobody, so the rings are polled.
constexpr auto polling_period = 200us;
/// Packets that are decided meanwhile share one wait for the disk.
constexpr auto longest_between_commits = 20ms;
constexpr size_t max_packets_in_flight = 1024;
/// Against what keeps the hardware busy. The rest rides out a slow moment of the disk.
constexpr uint64_t depth = 16;

/// It comes before the setup's first packet, so that every event which is acknowledged can be replayed.
void archive_safely(const RunSetup& setup, const std::filesystem::path& output) {
  for (const auto& path : Archive::inside(output).store(setup.trigger, *setup.geometry, setup.files)) {
    DurableFile(path, O_RDONLY).sync();
  }
}

/// A mistyped bit would otherwise send a stream's events, whole, to the last one.
void warn_of_unused_bits(std::span<const OutputStream> streams, const CompiledMenu& menu) {
  const uint32_t used = std::reduce(menu.routing_masks.begin(), menu.routing_masks.end(), 0U, std::bit_or());
  for (const OutputStream& stream : streams) {
    if ((stream.routing_bits & ~used) == 0) continue;
    print_warning(fmt::format("the stream {} names routing bit {}, which no line sets. Check --stream and the menu.",
                              stream.name, std::countr_zero(stream.routing_bits & ~used)));
  }
}

}  // namespace

Node::Node(NodeSettings settings, std::vector<std::unique_ptr<Inlet>> inlets)
    : settings_(std::move(settings)),
      inlets_(std::move(inlets)),
      folder_(settings_.output, settings_.trigger.outputs, settings_.rotation),
      first_setup_(settings_.setups.first()),
      trigger_(first_setup_, settings_.trigger),
      taken_(folder_.producers()) {
  for (const std::string& name : folder_.recovered()) {
    print_note(fmt::format("Finished {}, which an earlier node had left open.", name));
  }
  for (const auto& inlet : inlets_) {
    trigger_.register_buffer(inlet->ring().memory());
    status_.buffer_bytes += inlet->ring().memory().size();
  }
  warn_of_unused_bits(settings_.trigger.outputs, first_setup_->trigger.menu);
  archive_safely(*trigger_.setup(), settings_.output);
  status_.state = NodeState::ready;
  status_.device = trigger_.engine().device_name();
  status_.written = folder_.written();
  note_setup();
}

Node::~Node() {
  fail(std::make_exception_ptr(Error("the node was ended")));
  join();
}

void Node::start() {
  const std::lock_guard lock(mutex_);
  limits_.assign(inlets_.size(), UINT64_MAX);
  is_stopping_ = false;
  is_taking_ = true;
  last_arrival_ = Clock::now();
  busy_until_.reset();
  status_.state = NodeState::running;
  taker_ = std::jthread([this] { guard(&Node::take_packets); });
  writer_ = std::jthread([this] { guard(&Node::write_packets); });
}

Seconds Node::quiet_time() const {
  const std::lock_guard lock(mutex_);
  return events_in_flight_ > 0 || !tickets_.empty() ? Seconds(0) : Clock::now() - last_arrival_;
}

void Node::stop(bool drains) {
  std::unique_lock lock(mutex_);
  for (size_t index = 0; index < limits_.size(); ++index)
    limits_[index] = drains ? inlets_[index]->ring().written() : 0;
  is_stopping_ = true;
  lock.unlock();
  join();
  check();
  if (trigger_.shadow() != nullptr) trigger_.shadow()->wait_until_idle();
  health_.look(trigger_.shadow());
  lock.lock();
  status_.state = NodeState::ready;
}

void Node::check() {
  if (const std::lock_guard lock(mutex_); !failure_) return;
  join();
  try {
    folder_.recover();
  } catch (const std::exception& error) {
    print_warning(fmt::format("the next node will finish the open files, since this one cannot: {}", error.what()));
  }
  std::rethrow_exception(failure_);
}

void Node::guard(void (Node::*work)()) {
  try {
    (this->*work)();
  } catch (...) {
    fail(std::current_exception());
  }
}

/// Both threads then leave.
void Node::fail(std::exception_ptr cause) {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = std::move(cause);
  status_.state = NodeState::error;
  has_changed_.notify_all();
}

void Node::join() {
  taker_ = {};
  writer_ = {};
}

void Node::count_refused_message() {
  const std::lock_guard lock(mutex_);
  ++status_.refused_messages;
}

NodeStatus Node::status() const {
  const std::lock_guard lock(mutex_);
  NodeStatus status = status_;
  for (const auto& inlet : inlets_) {
    const uint64_t released = inlet->ring().released();
    status.used_buffer_bytes += inlet->ring().written() - released;
  }
  if (trigger_.shadow() != nullptr) status.shadow = trigger_.shadow()->counts();
  return status;
}

Seconds Node::busy_time() const {
  const std::lock_guard lock(mutex_);
  return busy_time_;
}

void Node::take_packets() {
  while (wait_for_room()) {
    std::unique_lock lock(mutex_);
    const std::vector<uint64_t> limits = limits_;
    const bool is_stopping = is_stopping_;
    lock.unlock();
    bool has_taken = false;
    for (size_t index = 0; index < inlets_.size(); ++index) {
      std::optional<Delivery> delivery = inlets_[index]->ring().take(limits[index]);
      if (delivery) take({inlets_[index].get(), std::move(*delivery)});
      has_taken |= delivery.has_value();
    }
    if (has_taken) continue;
    if (is_stopping) break;
    std::this_thread::sleep_for(polling_period);
  }
  const std::lock_guard lock(mutex_);
  is_taking_ = false;
  has_changed_.notify_all();
}

bool Node::wait_for_room() {
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [this] {
    const bool has_room =
        events_in_flight_ < depth * trigger_.events_at_once() && status_.packets_in_flight < max_packets_in_flight;
    return failure_ || has_room || status_.packets_in_flight < 2;
  });
  return !failure_;
}

void Node::take(Ticket ticket) {
  if (std::optional<Packet> packet = admit(ticket)) {
    ticket.events = packet->events();
    ticket.run = run_.value_or(0);
    ticket.beam_line = trigger_.setup()->geometry->beam_line;
    ticket.absences = absences_in(*packet, detectors_);
    trigger_.submit(std::move(*packet));
  }
  const std::lock_guard lock(mutex_);
  last_arrival_ = Clock::now();
  if (!busy_until_) busy_until_ = last_arrival_;
  events_in_flight_ += ticket.events;
  ++status_.packets_in_flight;
  tickets_.push_back(std::move(ticket));
  has_changed_.notify_all();
}

/// Nothing, with the ticket's fate set, if there is nothing to decide.
std::optional<Packet> Node::admit(Ticket& ticket) {
  const Delivery& delivery = ticket.delivery;
  const auto refuse = [&](std::string_view cause) {
    ticket.fate = Fate::refused;
    // A producer that sends only rubbish must not fill the log.
    ++refusals_;
    if (refusals_ > 8 && !std::has_single_bit(refusals_)) return std::nullopt;
    print_warning(
        fmt::format("refused packet {} of its producer ({} so far): {}", delivery.frame.number, refusals_, cause));
    return std::nullopt;
  };
  if (!delivery.refusal.empty()) return refuse(delivery.refusal);
  Packet packet;
  std::map<uint32_t, uint32_t> runs;
  try {
    packet = Packet::from_run3(delivery.packet);
    runs = packet.events_by_run();
  } catch (const Error& cause) {
    return refuse(cause.what());
  }
  const std::optional<uint32_t> run =
      runs.empty() ? run_ : std::ranges::max_element(runs, {}, [](auto entry) { return entry.second; })->first;
  const bool is_repeated = taken_.covers(delivery.frame.producer, delivery.frame.number);
  if (!is_repeated && run != run_) enter_run(run.value_or(0), packet);
  if (const auto misfit = run == run_ ? trigger_.misfit(packet, *trigger_.setup()) : std::nullopt) {
    has_seen_suitable_packet_ = has_seen_suitable_packet_ || suits_a_waiting_packet(ticket.inlet->ring());
    if (has_seen_suitable_packet_) return refuse(*misfit);
    // So early it is the node that is wrong, and it would throw away all that comes.
    throw Error("the first packet does not suit this node, and is left unacknowledged: {}", *misfit);
  }
  if (is_repeated) {
    pass_over(ticket);
    return std::nullopt;
  }
  if (runs.size() > 1) count_mixed_packet();
  has_seen_suitable_packet_ |= packet.events() > 0;
  taken_.advance(delivery.frame.producer, delivery.frame.number);
  return packet;
}

bool Node::suits_a_waiting_packet(Ring& ring) const {
  return std::ranges::any_of(ring.waiting(), [this](const Delivery& delivery) {
    try {
      const Packet packet = Packet::from_run3(delivery.packet);
      return packet.events() > 0 && !trigger_.misfit(packet, *trigger_.setup());
    } catch (const Error&) {
      return false;
    }
  });
}

void Node::pass_over(Ticket& ticket) {
  ticket.fate = Fate::repeated;
  if (!std::has_single_bit(++repeats_)) return;
  print_note(fmt::format(
      "Passed over packet {} of its producer, which came before ({} so far). A producer that numbers its packets "
      "anew must take a new random number.",
      ticket.delivery.frame.number, repeats_));
}

void Node::count_mixed_packet() {
  const std::lock_guard lock(mutex_);
  if (!std::has_single_bit(++status_.mixed_packets)) return;
  print_warning(fmt::format("a packet of run {} has events of another ({} so far), which are taken as its own.",
                            run_.value_or(0), status_.mixed_packets));
}

void Node::enter_run(uint32_t run, const Packet& first_packet) {
  run_ = run;
  const auto [setup, refusals] = settings_.setups.of(run, first_packet, *first_setup_, trigger_);
  for (const std::string& cause : refusals) {
    print_warning(fmt::format("run {} goes on with an earlier menu or geometry: {}", run, cause));
  }
  if (const std::lock_guard lock(mutex_); !refusals.empty()) ++status_.refused_changes;
  archive_safely(*setup, settings_.output);
  if (setup != trigger_.setup()) trigger_.change(setup);
  note_setup();
  print_note(fmt::format("Run {} has the configuration {} and the geometry {}.", run, hash_text(setup->trigger.hash),
                         hash_text(setup->geometry->hash)));
}

void Node::note_setup() {
  const RunSetup& setup = *trigger_.setup();
  const std::lock_guard lock(mutex_);
  status_.run = run_.value_or(0);
  status_.sequence = setup.given.sequence.name;
  status_.hash = hash_text(setup.trigger.hash);
  status_.beam_line = setup.geometry->beam_line;
  status_.line_names = setup.trigger.menu.line_names;
}

void Node::write_packets() {
  while (true) {
    std::vector<Ticket> written;
    RunCounts counts;
    const Clock::time_point deadline = Clock::now() + longest_between_commits;
    while (write_oldest(written, counts) && Clock::now() < deadline) continue;
    folder_.commit();
    acknowledge(written, counts);
    health_.add(counts, trigger_.shadow());

    const std::lock_guard lock(mutex_);
    if (failure_) return;
    if (!is_taking_ && tickets_.empty()) break;
  }
  folder_.finish_all();
  acknowledge({}, {});
}

/// False if it is not ready. It waits a moment unless others are waiting to be acknowledged.
bool Node::write_oldest(std::vector<Ticket>& written, RunCounts& counts) {
  const Seconds patience = written.empty() ? longest_between_commits : 0ms;
  std::unique_lock lock(mutex_);
  if (!has_changed_.wait_for(lock, patience, [this] { return !tickets_.empty(); })) return false;
  const Ticket ticket = tickets_.front();
  lock.unlock();
  if (ticket.fate == Fate::decided) {
    const std::optional<DecidedPacket> decided = trigger_.collect(patience);
    if (!decided) return false;
    folder_.append(ticket.run, *decided);
    health_.note(ticket.absences);
    folder_.producers().advance(ticket.delivery.frame.producer, ticket.delivery.frame.number);
    for (const DecidedSlice& slice : decided->slices) {
      counts.add(slice.counts);
      beam_meter_.add(ticket.run, ticket.beam_line, slice.counts, ticket.taken);
    }
  }
  written.push_back(ticket);
  lock.lock();
  tickets_.pop_front();
  return !folder_.is_due();
}

void Node::acknowledge(const std::vector<Ticket>& written, const RunCounts& counts) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  status_.counts.add(counts);
  status_.measured_beam = beam_meter_.measurement();
  status_.written = folder_.written();
  for (const Ticket& ticket : written) {
    ticket.inlet->acknowledge(ticket.delivery, ticket.fate == Fate::refused);
    events_in_flight_ -= ticket.events;
    --status_.packets_in_flight;
    if (ticket.fate == Fate::refused) ++status_.refused_packets;
    if (ticket.fate == Fate::repeated) ++status_.repeated_packets;
    if (ticket.fate != Fate::decided) continue;
    ++status_.packets;
    status_.latencies.add(Seconds(now - ticket.taken).count());
    busy_time_ += now - std::exchange(busy_until_, now).value_or(now);
  }
  has_changed_.notify_all();
}

}  // namespace blau
