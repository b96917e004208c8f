#pragma once

// Long work on a thread of its own. Python only polls it, so the interpreter stays free, and sees Ctrl-C at once.

#include <condition_variable>
#include <map>
#include <thread>

#include "main/arrays/columns.hpp"
#include "main/run/observer.hpp"

namespace blau {

class Job final : private Observer {
public:
  using Deliver = std::function<void(Columns)>;
  using Texts = std::map<std::string, std::string>;
  /// It may deliver events as it goes, and returns whatever else it has to say.
  using Work = std::function<Texts(Observer&, const Deliver&)>;

  /// What has happened since the last look.
  struct News {
    std::vector<std::string> notes, warnings;
    RunProgress progress;
    std::optional<Columns> events;
    /// Once the work has ended, and all its events have been given out.
    std::optional<Texts> texts;
  };

  /// Events are given out in chunks of at least that many, and the work waits for each to be taken. With 0 they all
  /// come at the end.
  Job(Work work, uint64_t chunk_events);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() override { stop(); }

  /// Returns after that time at the latest. It throws what the work did, once the messages have been given out.
  News wait(double seconds);

  /// Ends the work early, and waits for it.
  void stop();

private:
  void note(std::string_view text) override;
  void warn(std::string_view text) override;
  bool carry_on(const RunProgress& progress) override;
  void end_progress() override {}

  void do_work(const Work& work);
  void deliver(const Columns& events);

  uint64_t chunk_events_;
  /// The work's alone.
  Columns filling_;

  std::mutex mutex_;
  std::condition_variable changed_;
  News news_;
  std::exception_ptr failure_;
  bool is_stopping_ = false;

  std::once_flag joined_;
  std::thread thread_;
};

}  // namespace blau
