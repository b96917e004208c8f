// The program behind 'blau node'. It is apart from the command, which then needs none of its libraries.

#include "host/event/whole_file.hpp"
#include "host/transport/rank_inlet.hpp"
#include "main/command/mpi_job.hpp"
#include "main/command/program.hpp"
#include "main/node/control.hpp"
#include "main/node/monitor.hpp"
#include "main/node/node_options.hpp"
#include "main/node/node_report.hpp"
#include "main/run/output_paths.hpp"

namespace blau {
namespace {

using namespace std::chrono_literals;

constexpr auto tick = 20ms;
/// After a STOP, the input counts as ended once no packet has come for this long.
constexpr Seconds quiet_at_end{0.5};
constexpr uint64_t megabyte = 1'000'000, gpu_buffer_bytes = 4000 * megabyte, cpu_buffer_bytes = 400 * megabyte;

std::vector<std::unique_ptr<Inlet>> open_inlets(NodeOptions& options) {
  std::vector<std::unique_ptr<Inlet>> inlets;
  if (options.listen) {
    inlets.push_back(make_tcp_inlet(*options.listen, options.buffer_bytes));
    print_note(fmt::format("Listening for packets at {}", options.listen->text()));
  }
  if (options.ring.empty()) return inlets;
  inlets.push_back(std::make_unique<Inlet>(Ring::create(options.ring, options.buffer_bytes)));
  if (const uint64_t size = inlets.back()->ring().memory().size(); size / megabyte != options.buffer_bytes / megabyte) {
    print_warning(fmt::format(
        "the ring {} was there already, and keeps its {} MB. To have {}, delete it while it is empty and unused.",
        std::string(options.ring), size / megabyte, options.buffer_bytes / megabyte));
  }
  return inlets;
}

/// Takes a node through its states.
class Steering {
public:
  Steering(NodeOptions options, Ranks& ranks) : options_(std::move(options)), ranks_(ranks) {
    if (options_.uses_mpi) become_rank();
    if (!options_.control.empty()) control_.emplace(options_.control);
  }

  ExitStatus complete() {
    catch_interruptions();
    try {
      check_output_paths({options_.summary}, {options_.setups.sequence, options_.setups.geometry});
      refuse_to_replace_events(options_.summary);
      node_.emplace(options_, make_inlets());
      for (const MenuNetwork& network : node_->trigger().setup()->given.menu.networks) {
        check_output_paths({options_.summary}, {network.path});
      }
      if (options_.monitor) {
        monitor_.emplace(*options_.monitor, *node_);
        print_note(fmt::format("Monitoring at http://{}/", monitor_->address().text()));
      }
    } catch (...) {
      report(NodeState::error);
      throw;
    }
    try {
      return serve();
    } catch (const std::exception& error) {
      if (rank_inlet_ != nullptr) rank_inlet_->close();
      const ExitStatus status = report_failure(ranks_, error);
      report(NodeState::error);
      control_.reset();
      ranks_.leave();
      // A device that hangs would hang the threads that wait for it, and so any tidier end.
      std::_Exit(static_cast<int>(status));
    }
  }

private:
  void become_rank() {
    feeder_ = find_feeder(take_place(ranks_, "node", options_.trigger.hardware));
    options_.output /= fmt::format("rank{}", ranks_.own());
    options_.summary = path_of_rank(options_.summary, ranks_.share());
  }

  std::vector<std::unique_ptr<Inlet>> make_inlets() {
    const HardwareRequest& hardware = options_.trigger.hardware;
    if (options_.buffer_bytes == 0) options_.buffer_bytes = uses_gpu(hardware) ? gpu_buffer_bytes : cpu_buffer_bytes;
    const NearDevice near(first_device_folder(hardware));
    std::vector<std::unique_ptr<Inlet>> inlets = open_inlets(options_);
    if (options_.uses_mpi) {
      auto inlet = std::make_unique<RankInlet>(ranks_.messenger(), feeder_, options_.buffer_bytes);
      rank_inlet_ = inlet.get();
      inlets.push_back(std::move(inlet));
    }
    return inlets;
  }

  /// A rank goes on until the feeder has ended, so that it leaves no packet on its way.
  bool should_end() {
    if (rank_inlet_ == nullptr) return is_interrupted();
    if (is_interrupted()) rank_inlet_->ask_to_end();
    return rank_inlet_->has_ended();
  }

  ExitStatus serve() {
    ranks_.start();
    if (rank_inlet_ != nullptr) rank_inlet_->open();
    report(NodeState::ready);
    if (!control_) obey({Order::Kind::start});
    while (state_ != NodeState::not_ready && !should_end()) {
      node_->check();
      if (!control_) {
        std::this_thread::sleep_for(tick);
      } else if (const std::optional<Order> order = control_->receive(tick)) {
        obey(*order);
      }
    }
    if (state_ == NodeState::running) node_->stop(true);
    fmt::print(place_for_results({options_.summary}), "{}", node_tables(*node_));
    write_whole_file(options_.summary, node_summary(*node_, options_.trigger.hardware));
    report(NodeState::not_ready);
    if (node_->status().shadow.different > 0) return ExitStatus::check_failed;
    return node_->status().refused_packets == 0 ? ExitStatus::done : ExitStatus::incomplete;
  }

  void obey(const Order& order) {
    if (order.kind == Order::Kind::start && state_ == NodeState::ready) {
      node_->start();
      report(NodeState::running);
    } else if (order.kind == Order::Kind::stop && state_ == NodeState::running) {
      node_->stop(wait_for_end_of_input(order.timeout.value_or(Seconds::max())));
      report(NodeState::ready);
    } else if (order.kind == Order::Kind::reset && state_ == NodeState::ready) {
      state_ = NodeState::not_ready;
    } else {
      node_->count_refused_message();
    }
  }

  /// False if the time runs out.
  bool wait_for_end_of_input(Seconds timeout) {
    for (Seconds waited{0}; std::min(waited, node_->quiet_time()) < quiet_at_end && !is_interrupted(); waited += tick) {
      if (waited >= timeout) return false;
      node_->check();
      std::this_thread::sleep_for(tick);
    }
    return true;
  }

  void report(NodeState state) {
    state_ = state;
    print_note(fmt::format("State: {}", name_of(state)));
    if (control_) control_->report(state);
  }

  NodeOptions options_;
  Ranks& ranks_;
  /// These two are for --mpi. The node owns the inlet.
  uint32_t feeder_ = 0;
  RankInlet* rank_inlet_ = nullptr;
  std::optional<Control> control_;
  std::optional<Node> node_;
  std::optional<Monitor> monitor_;
  NodeState state_ = NodeState::not_ready;
};

ExitStatus run_node(const Arguments& arguments) {
  std::optional<NodeOptions> options = parse_node_options(arguments);
  if (!options) return ExitStatus::done;
  Ranks ranks(options->uses_mpi ? start_mpi() : nullptr);
  return complete_together(ranks, [&] { return Steering(std::move(*options), ranks).complete(); });
}

}  // namespace
}  // namespace blau

int main(int count, char** values) { return blau::run_as_program(blau::run_node, {values + 1, values + count}); }
