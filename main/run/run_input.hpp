#pragma once

#include <deque>

#include "host/conditions/geometry.hpp"
#include "input/open_events.hpp"
#include "input/simulation/simulation_bank.hpp"
#include "main/run/observer.hpp"
#include "main/run/run_request.hpp"

namespace blau {

/// The events that the request asks for, from files or else from the simulation, and their geometry.
class RunInput : public EventSource {
public:
  /// Throws Error if an input cannot be opened, or does not go with the geometry.
  RunInput(const RunRequest& request, const Sequence& sequence, Observer& observer);

  std::optional<RawEvent> next() override;
  std::optional<double> progress() const override;
  std::vector<std::string> damage() const override;

  const std::shared_ptr<const Geometry>& geometry() const { return geometry_; }
  const GeometryFiles& geometry_files() const { return geometry_files_; }
  Workload workload() const { return workload_; }
  /// Of the events so far.
  const CollisionReuse& reuse() const { return reuse_; }

  /// Gives the same events again. They must be simulated ones.
  void rewind();

  /// What damage() tells of, counted by kind.
  std::map<std::string, uint64_t> losses() const;

  /// About empty files, absent detectors, and chosen events that were not found.
  std::vector<std::string> warnings() const;

private:
  struct Detector {
    std::string_view name;
    std::vector<BankType> bank_types;
    uint64_t absences = 0;
  };

  void open_files(const Sequence& sequence);
  void simulate(Observer& observer);
  void look_ahead();
  std::optional<RawEvent> read();
  bool is_chosen(const RawEvent& event);
  bool suits_geometry(const RawEvent& event);

  const RunRequest& request_;
  GeometryFiles geometry_files_;
  std::shared_ptr<const Geometry> geometry_;
  std::vector<RawEvent> simulated_;
  std::unique_ptr<EventSource> source_;
  /// The same source, unless the events are simulated.
  const FileEvents* files_ = nullptr;
  std::vector<std::string> empty_files_;
  std::deque<RawEvent> ahead_;
  Workload workload_;
  CollisionReuse reuse_;
  /// Those that the sequence reads.
  std::vector<Detector> detectors_;
  /// With whether each was found.
  std::map<EventNumber, bool> chosen_;
  uint64_t events_read_ = 0, events_chosen_ = 0, unsuited_events_ = 0;
  std::string first_unsuited_;
};

}  // namespace blau
