#pragma once

// The whole default trigger in the pipeline of a real run, with its reports and histograms, and without prescales.

#include <iosfwd>
#include <set>

#include "configuration/configuration.hpp"
#include "host/run/pipeline.hpp"
#include "host/selection/compiled_menu.hpp"
#include "support/pipeline.hpp"

namespace blau::test {

using Names = std::set<std::string>;

/// What the trigger made of an event. One that was not reconstructed has no rows.
struct Decided {
  Names errors, lines;
  /// By the table's name.
  std::map<std::string_view, uint32_t> rows;
  /// Hashes of the bits of its tracks, vertices, photons and pairs, and of its selection reports.
  size_t reconstruction = 0, reports = 0;

  bool operator==(const Decided&) const = default;
};

std::ostream& operator<<(std::ostream& stream, const Decided& event);

/// All that no result may depend on.
struct Shape {
  uint32_t events_per_batch = 4, streams = 1;
  size_t pool_bytes = 0;
  bool is_on_gpu = is_testing_gpu();
};

struct DecidedRun {
  std::vector<Decided> events;
  RunOutcome outcome;
};

/// Event for event, and in every counter and histogram.
void expect_same(const DecidedRun& found, const DecidedRun& expected);

/// A cut that passes if the value is NaN or infinite.
std::string not_finite(const std::string& value);

class Bench {
public:
  explicit Bench(const std::shared_ptr<const Geometry>& geometry, const std::vector<Line>& more_lines = {});

  /// Visits the events in order. The test fails if any variable of the cut language is not finite for any candidate.
  RunOutcome run(EventSource& source, const Shape& shape, const std::function<void(Decided)>& visit) const;
  DecidedRun decide(EventSource& source, const Shape& shape = {}) const;
  DecidedRun decide(const std::vector<RawEvent>& events, const Shape& shape = {}) const;

  Configuration configuration;
  CompiledMenu menu;
  Conditions conditions;
};

}  // namespace blau::test
