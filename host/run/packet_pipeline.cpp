#include "host/run/packet_pipeline.hpp"

#include <algorithm>

#include "host/run/cores.hpp"

namespace blau {
namespace {

/// While these describe a slice or make its records, the others keep all of a device's streams busy.
constexpr uint32_t spare_workers = 4;

bool is_ready(const std::future<DecidedSlice>& slice) {
  return slice.wait_for(Seconds(0)) == std::future_status::ready;
}

}  // namespace

PacketPipeline::PacketPipeline(std::span<const std::unique_ptr<Engine>> engines, uint32_t streams_per_engine,
                               Seconds longest_batch)
    : events_per_batch_(engines.front()->plan().max_events),
      longest_batch_(longest_batch),
      turns_(std::max(core_count(), 2U) - 1, [] { return Turn{}; }) {
  for (const auto& engine : engines) {
    const NearDevice near(engine->device_folder());
    Pool<Stream>& streams = streams_.emplace_back(streams_per_engine, [&] { return engine->make_stream(); });
    for (uint32_t worker = 0; worker < streams_per_engine + spare_workers; ++worker) {
      tools_.push_back({streams, turns_, engine->make_batch(), FragmentPacker(engine->plan().raw_tables)});
      threads_.emplace_back([this, &tools = tools_.back()](const std::stop_token& stop) { work(stop, tools); });
    }
  }
}

void PacketPipeline::submit(Packet packet, const SliceWork& work) {
  Submitted submitted{static_cast<uint32_t>(packet.events())};
  std::vector<Job> jobs;
  // Even slices, since a small last one would use the device badly.
  for (size_t left = (packet.events() + events_per_batch_ - 1) / events_per_batch_; left > 0; --left) {
    const size_t events = packet.events() / left;
    const uint32_t first = submitted.events - packet.events();
    jobs.emplace_back([slice = packet.first(events), first, work](SliceTools& tools) {
      return decide_slice(slice, first, work, tools);
    });
    submitted.slices.push_back(jobs.back().get_future());
    if (left > 1) packet.skip(events);
  }

  const std::lock_guard lock(mutex_);
  for (Job& job : jobs) {
    jobs_.push_back(std::move(job));
    has_jobs_.notify_one();
  }
  submitted_.push_back(std::move(submitted));
  has_progressed_.notify_all();
}

std::optional<DecidedPacket> PacketPipeline::collect(Seconds patience) {
  std::unique_lock lock(mutex_);
  const auto is_decided = [this] {
    return !submitted_.empty() && std::ranges::all_of(submitted_.front().slices, is_ready);
  };
  if (failure_) std::rethrow_exception(failure_);
  if (!wait(lock, patience, is_decided)) return std::nullopt;
  Submitted oldest = std::move(submitted_.front());
  submitted_.pop_front();

  DecidedPacket decided{oldest.events};
  try {
    for (std::future<DecidedSlice>& slice : oldest.slices) decided.slices.push_back(slice.get());
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
  return decided;
}

void PacketPipeline::wait_until_idle() {
  std::unique_lock lock(mutex_);
  wait(lock, Seconds::max(), [this] { return jobs_.empty() && running_jobs_ == 0; });
}

bool PacketPipeline::wait(std::unique_lock<std::mutex>& lock, Seconds patience, const std::function<bool()>& is_over) {
  constexpr Seconds tick{0.1};
  while (!has_progressed_.wait_for(lock, std::min(tick, patience), is_over)) {
    // A longer gap may be a process that was suspended, for which the device is not to blame.
    const Clock::time_point now = Clock::now();
    const Seconds gap = std::min<Seconds>(now - std::exchange(last_look_, now), longest_batch_ / 10);
    if (running_jobs_ > 0) waited_in_vain_ += gap;
    if (waited_in_vain_ > longest_batch_) {
      throw Error("the device has finished no batch in {} s. Check it, and start again.", longest_batch_.count());
    }
    patience -= tick;
    if (patience <= Seconds(0)) return false;
  }
  return true;
}

void PacketPipeline::work(const std::stop_token& stop, SliceTools& tools) {
  std::unique_lock lock(mutex_);
  while (has_jobs_.wait(lock, stop, [this] { return !jobs_.empty(); }) && !stop.stop_requested()) {
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    ++running_jobs_;
    lock.unlock();
    job(tools);
    lock.lock();
    --running_jobs_;
    waited_in_vain_ = {};
    has_progressed_.notify_all();
  }
}

}  // namespace blau
