#include <deque>
#include <random>

#include "host/transport/latencies.hpp"
#include "input/packet_replay.hpp"
#include "main/command/mpi_job.hpp"

namespace blau {
namespace {

using Value = const std::string&;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct FeedOptions {
  ReplaySettings replay;
  std::vector<std::unique_ptr<Outlet>> outlets;
  bool uses_mpi = false;
  double events_per_second = 0;
  std::optional<Seconds> duration;
  Seconds timeout{60};
};

CommandLine describe_options(FeedOptions& feed) {
  return {
      "Usage: blau feed FILE... (--ring PATH | --connect [HOST:]PORT | --mpi) [OPTIONS]\n\n"
      "Replays events into a node, as packets of Run 3, and waits until it has acknowledged them all.",
      "  blau feed events.mdf --ring /dev/shm/blau\n"
      "  blau feed events.mdf --connect 7000 --rate 50000 --seconds 60",
      {{"ring", "", "PATH", "The node's ring in shared memory",
        [&](Value path) { feed.outlets.push_back(make_ring_outlet(path)); }},
       {"connect", "", "[HOST:]PORT", "Where the node listens",
        [&](Value text) { feed.outlets.push_back(make_tcp_outlet(Address::parse(text))); }},
       {"mpi", "", "", "Share the packets among the other ranks, which are nodes",
        [&](Value) { feed.uses_mpi = true; }},
       {"rate", "", "HZ", "Events a second (as many as the node takes)",
        [&](Value text) { feed.events_per_second = parse_positive(text); }},
       {"packing-factor", "", "N", fmt::format("Events in each packet ({})", feed.replay.packing_factor),
        [&](Value text) { feed.replay.packing_factor = parse_count(text, 1, max_packing_factor); }},
       {"repetitions", "r", "N", "Send the events so many times, under new numbers; they are held in memory",
        [&](Value text) { feed.replay.rounds = parse_count(text, 1); }},
       {"seconds", "", "S", "Repeat them for so long",
        [&](Value text) { feed.duration = Seconds(parse_positive(text)); }},
       {"timeout", "", "S", "Give up when the node has acknowledged nothing for so long (60)",
        [&](Value text) { feed.timeout = Seconds(parse_positive(text)); }}},
      [&](Value name) { feed.replay.inputs.push_back(name); }};
}

class Feed {
public:
  explicit Feed(const FeedOptions& options) : options_(options), replay_(options.replay), next_(replay_.next()) {}

  ExitStatus complete(Outlet& outlet) {
    catch_interruptions();
    start_ = last_progress_ = Clock::now();
    while (has_work() && !is_closed_ && has_patience()) {
      if (is_interrupted() || (options_.duration && !sent_none() && elapsed() >= *options_.duration)) next_.reset();
      if (next_ && is_due() && offer(outlet)) continue;
      hear(outlet.advance());
    }
    return report();
  }

  bool has_given_up() const { return has_work() && !is_closed_; }

private:
  struct InFlight {
    uint64_t number;
    uint32_t events;
    Clock::time_point sent = Clock::now();
  };

  bool has_work() const { return next_ || !in_flight_.empty(); }
  bool sent_none() const { return events_sent_ == 0; }
  Seconds elapsed() const { return Clock::now() - start_; }

  bool is_due() const {
    return options_.events_per_second == 0 ||
           elapsed().count() * options_.events_per_second >= static_cast<double>(events_sent_);
  }

  bool has_patience() {
    if (in_flight_.empty() && !is_due()) last_progress_ = Clock::now();
    return Clock::now() - last_progress_ < options_.timeout;
  }

  bool offer(Outlet& outlet) {
    next_->outgoing.frame.producer = producer_;
    if (!outlet.offer(next_->outgoing)) return false;
    if (sent_none()) start_ = Clock::now();
    events_sent_ += next_->events;
    in_flight_.push_back({next_->outgoing.frame.number, next_->events});
    next_ = replay_.next();
    return true;
  }

  void hear(Outlet::Progress progress) {
    refused_ = progress.refused;
    is_closed_ = progress.is_closed;
    for (; !in_flight_.empty() && in_flight_.front().number <= progress.acknowledged; in_flight_.pop_front()) {
      last_progress_ = Clock::now();
      latencies_.add(Seconds(last_progress_ - in_flight_.front().sent).count());
      events_acknowledged_ += in_flight_.front().events;
    }
  }

  ExitStatus report() const {
    const double seconds = Seconds(last_progress_ - start_).count();
    fmt::print("Sent {} events. The node acknowledged {} in {} packets, and refused {} of those packets.\n",
               events_sent_, events_acknowledged_, latencies_.count, refused_);
    if (latencies_.count > 0) {
      fmt::print("{:.0f} events/s. From sending to acknowledgement: median {:.1f} ms, 99th percentile {:.1f} ms.\n",
                 static_cast<double>(events_acknowledged_) / seconds, 1000 * latencies_.quantile(0.5),
                 1000 * latencies_.quantile(0.99));
    }
    std::vector<std::string> problems = replay_.damage();
    if (refused_ > 0) problems.emplace_back("the node refused packets. Its own messages say why.");
    if (has_work() && is_closed_) problems.emplace_back("a node ended before all the events had been acknowledged.");
    if (has_given_up()) {
      problems.push_back(
          fmt::format("the node has acknowledged nothing for {:g} s. Start it there, or give a longer --timeout.",
                      options_.timeout.count()));
    }
    if (!in_flight_.empty()) {
      problems.push_back(fmt::format(
          "the last {} events that were sent may be decided all the same: a ring keeps them for the next node. "
          "To feed them again would then write them twice.",
          events_sent_ - events_acknowledged_));
    }
    for (const std::string& problem : problems) print_error(problem);
    return problems.empty() ? ExitStatus::done : ExitStatus::incomplete;
  }

  const FeedOptions& options_;
  PacketReplay replay_;
  std::optional<ReplayedPacket> next_;
  uint64_t producer_ = [] {
    std::random_device entropy;
    return std::uniform_int_distribution<uint64_t>(1)(entropy);
  }();

  std::deque<InFlight> in_flight_;
  Clock::time_point start_, last_progress_;
  uint64_t events_sent_ = 0, events_acknowledged_ = 0, refused_ = 0;
  bool is_closed_ = false;
  Latencies latencies_;
};

ExitStatus feed_ranks(const FeedOptions& options, Ranks& ranks) {
  HardwareRequest no_gpu{BackendChoice::cpu};
  find_feeder(take_place(ranks, "feed", no_gpu));
  Feed feed(options);
  ranks.start();
  const std::unique_ptr<Outlet> outlet = make_rank_outlet(ranks.messenger());
  const ExitStatus status = feed.complete(*outlet);
  // A node that does not answer would hold up any tidier end.
  if (feed.has_given_up()) ranks.messenger().abort(static_cast<int>(status));
  return status;
}

}  // namespace

ExitStatus feed_command(const Arguments& arguments) {
  FeedOptions options;
  if (!describe_options(options).parse(arguments)) return ExitStatus::done;
  if (options.replay.inputs.empty()) throw Error("there are no events to feed. Name a file.");
  if (options.outlets.size() != (options.uses_mpi ? 0 : 1)) {
    throw Error("say where the node is, with one --ring, one --connect or --mpi.");
  }
  if (options.duration && options.replay.rounds == 1) options.replay.rounds = UINT64_MAX;
  if (!options.uses_mpi) return Feed(options).complete(*options.outlets.front());
  Ranks ranks(start_mpi());
  return complete_together(ranks, [&] { return feed_ranks(options, ranks); });
}

}  // namespace blau
