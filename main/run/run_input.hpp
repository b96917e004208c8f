#pragma once

#include <deque>

#include "host/conditions/geometry.hpp"
#include "input/open_events.hpp"
#include "input/simulation/simulation_bank.hpp"
#include "main/run/detectors.hpp"
#include "main/run/observer.hpp"
#include "main/run/run_request.hpp"

namespace blau {

/// The events that the request asks for, from files or else from the simulation, and their geometry. Each rank has a
/// stretch of them, in the order of the ranks.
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

  /// Gives the same events again. They must be simulated ones.
  void rewind();

  /// Ends the reading. What follows, and damage(), are known only then, and on the first rank they cover all ranks.
  void add_up();

  const CollisionReuse& reuse() const { return tally_.reuse; }

  /// What damage() tells of, counted by kind.
  std::map<std::string, uint64_t> losses() const;

  /// About empty files, absent detectors, and chosen events that were not found.
  std::vector<std::string> warnings() const;

private:
  struct Tally {
    uint64_t events_chosen = 0, unsuited_events = 0, unreadable_parts = 0;
    /// For each detector.
    std::vector<uint64_t> absences;
    /// With whether each was found.
    std::map<EventNumber, bool> chosen;
    CollisionReuse reuse;
    std::vector<std::string> damage;
    std::string first_unsuited;

    static auto sums(auto& self) {
      return std::tie(self.events_chosen, self.unsuited_events, self.unreadable_parts, self.absences, self.chosen,
                      self.reuse, self.damage, self.first_unsuited);
    }
    void merge(const Tally& other);
  };

  void open_files(const Sequence& sequence);
  void share_files(const std::vector<std::filesystem::path>& paths);
  void simulate(Observer& observer);
  void look_ahead();
  std::optional<RawEvent> read();
  bool is_chosen(const RawEvent& event);
  bool suits_geometry(const RawEvent& event);

  const RunRequest& request_;
  Ranks& ranks_;
  GeometryFiles geometry_files_;
  std::shared_ptr<const Geometry> geometry_;
  std::vector<RawEvent> simulated_;
  std::unique_ptr<EventSource> source_;
  /// The same source, unless the events are simulated.
  const FileEvents* files_ = nullptr;
  std::vector<std::string> empty_files_;
  std::deque<RawEvent> ahead_;
  Workload workload_;
  std::vector<Detector> detectors_;
  /// This rank's, if the request limits them.
  std::optional<uint64_t> events_to_read_;
  uint64_t events_read_ = 0;
  Tally tally_;
};

}  // namespace blau
