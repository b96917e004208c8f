#pragma once

// Gathers requests in groups, and hands each group to a worker when it is full or its deadline comes.
//
// Blau's Batcher does that for single events, but copies each under its lock. Here the events stay in their clients'
// memory until a worker takes them, so all the workers copy at once.

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>

#include "server.hpp"

namespace blau::offload {

using Clock = std::chrono::steady_clock;

struct GroupLimits {
  /// A request that passes either of these is a group by itself.
  size_t events, bytes = SIZE_MAX;
  /// From a group's first request. If every worker is busy then, the group goes on filling until one is free.
  Clock::duration longest_wait;
};

/// A Part is what a service has read of a request. It has `events`, `bytes` and `can_join(another)`.
template <class Part>
class RequestQueue {
public:
  struct Waiting {
    Request request;
    Part part;
  };
  /// Answers each of the requests. If it throws, the device has failed, and the process ends.
  using Serve = std::function<void(size_t worker, std::span<const Waiting> group)>;

  RequestQueue(const GroupLimits& limits, size_t workers, const Serve& serve) : limits_(limits) {
    for (size_t worker = 0; worker < workers; ++worker) {
      workers_.emplace_back([=, this](const std::stop_token& stop) { work(stop, worker, serve); });
    }
  }

  /// It never waits for room, since the clients' slots limit what it holds.
  void add(const Request& request, Part part) {
    const std::lock_guard lock(mutex_);
    Group& group = group_for(part);
    group.events += part.events;
    group.bytes += part.bytes;
    group.members.push_back({request, std::move(part)});
    group.is_full = group.events >= limits_.events;
    if (group.members.size() > 1 && !group.is_full) return;
    ++changes_;
    has_changed_.notify_all();
  }

private:
  struct Group {
    std::vector<Waiting> members;
    size_t events = 0, bytes = 0;
    Clock::time_point deadline;
    bool is_full = false;
  };

  Group& group_for(const Part& part) {
    for (Group& group : groups_) {
      if (group.is_full || !part.can_join(group.members.front().part)) continue;
      if (group.events + part.events <= limits_.events && group.bytes + part.bytes <= limits_.bytes) return group;
      group.is_full = true;
    }
    return groups_.emplace_back(Group{.deadline = Clock::now() + limits_.longest_wait});
  }

  std::optional<Group> take_group(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (has_changed_.wait(lock, stop, [this] { return !groups_.empty(); }) && !stop.stop_requested()) {
      const auto is_due = [now = Clock::now()](const Group& group) { return group.is_full || group.deadline <= now; };
      if (const auto due = std::ranges::find_if(groups_, is_due); due != groups_.end()) {
        Group group = std::move(*due);
        groups_.erase(due);
        return group;
      }
      // A copy, since another worker may take the first group during the wait.
      const Clock::time_point deadline = groups_.front().deadline;
      has_changed_.wait_until(lock, stop, deadline, [this, seen = changes_] { return changes_ != seen; });
    }
    return std::nullopt;
  }

  void work(const std::stop_token& stop, size_t worker, const Serve& serve) try {
    while (const std::optional<Group> group = take_group(stop)) serve(worker, group->members);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "error: %s\n", failure.what());
    // The destructors could wait for a device that hangs.
    std::_Exit(2);
  }

  GroupLimits limits_;
  std::mutex mutex_;
  std::condition_variable_any has_changed_;
  /// The oldest first.
  std::list<Group> groups_;
  /// Counts the groups that were started or filled.
  uint64_t changes_ = 0;
  std::vector<std::jthread> workers_;
};

}  // namespace blau::offload
