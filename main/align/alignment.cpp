#include "main/align/alignment.hpp"

#include "host/conditions/changed_geometry.hpp"
#include "host/event/odin_bank.hpp"
#include "host/event/whole_file.hpp"
#include "input/input_names.hpp"
#include "main/run/run_input.hpp"

namespace blau {
namespace {

/// An ordinary event has about 40 tracks that count. Constants from fewer would spoil the parts that were right.
constexpr uint64_t tracks_to_judge = 200, tracks_to_align = 10000;
/// The first passes only bring the detector near enough, and take a sample of a large input. One that is smaller than
/// either of these would leave it so far off that all events are needed a third time.
constexpr uint64_t events_in_quick_pass = 5000, sparsest_quick_pass = 8;

/// One event in so many. Its number chooses it, so it makes no difference which file or rank has it.
class SampledEvents : public EventSource {
public:
  SampledEvents(EventSource& source, uint64_t one_in) : source_(source), one_in_(one_in) {}

  std::optional<RawEvent> next() override {
    constexpr uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    std::optional<RawEvent> event = source_.next();
    while (event && (find_odin(*event).value_or(Odin{}).event * golden_ratio >> 32) % one_in_ != 0)
      event = source_.next();
    return event;
  }
  std::optional<double> progress() const override { return source_.progress(); }
  std::vector<std::string> damage() const override { return source_.damage(); }

private:
  EventSource& source_;
  uint64_t one_in_;
};

void refuse_pipes(const RunRequest& request) {
  for (const std::string& name : request.inputs) {
    for (const std::filesystem::path& path : resolve_input(name)) {
      if (!is_stream(path)) continue;
      throw Error("{} can be read only once, and the alignment makes several passes. Save its events to a file.",
                  path.string());
    }
  }
}

class Aligner {
public:
  Aligner(const RunRequest& request, Observer& observer) : request_(request), observer_(observer) {
    RunInput input(request, sequence_, observer);
    uint64_t events = 0;
    while (input.next()) ++events;
    for (const uint64_t share : request.ranks->exchange(events)) result_.events += share;
    input.add_up();
    for (const std::string& warning : input.warnings()) observer.warn(warning);
    result_.damage = input.damage();
    result_.files = input.geometry_files();
    given_ = input.geometry();
    passes_.emplace(request, sequence_, given_, events);
  }

  Alignment complete(uint32_t max_passes) {
    uint64_t one_in = clamp<uint64_t>(result_.events / events_in_quick_pass, 1, sparsest_quick_pass);
    while (result_.passes < max_passes) {
      make_pass(one_in);
      const Solution& solution = result_.solution;
      const bool is_right_as_given = changes_.movements == Movements{} && !solution.is_significant();
      if (!is_right_as_given) changes_.movements = solution.movements();
      if (!is_right_as_given && solution.largest_step > 1) continue;
      if (std::exchange(one_in, 1) > 1) continue;
      if (solution.is_significant()) result_.files = changed_geometry(result_.files, changes_);
      return std::move(result_);
    }
    throw Error(
        "the constants did not settle in {} passes: the last moved {} by {:.1f} errors. Nothing was written. "
        "Allow more with --max-passes, or start from a geometry that is nearer the truth.",
        max_passes, result_.solution.most_moved.name(), result_.solution.largest_step);
  }

private:
  void make_pass(uint64_t one_in) {
    RunInput input(request_, sequence_, observer_);
    SampledEvents events(input, one_in);
    const PassSums sums = passes_->sum(events, parse_geometry(changed_geometry(result_.files, changes_)), observer_);
    ++result_.passes;
    if (request_.ranks->is_first()) solve(sums, one_in);
    result_.solution = request_.ranks->exchange(result_.solution).front();
  }

  void solve(const PassSums& sums, uint64_t one_in) {
    const AlignmentSums& equations = sums.equations;
    const uint64_t tracks = equations.long_tracks + equations.velo_tracks;
    if (one_in == 1) require_tracks(tracks, tracks_to_judge, "to judge a geometry");
    result_.solution = solve_alignment(equations, *given_, changes_.movements);
    if (one_in == 1 && result_.solution.is_significant()) {
      require_tracks(tracks, tracks_to_align, "to mend the geometry, though they show that it is wrong");
    }
    observer_.note(fmt::format("Pass {}: {} events, {} tracks; the largest step is {:.1f} errors, in {}",
                               result_.passes, sums.quality.events(), tracks, result_.solution.largest_step,
                               result_.solution.most_moved.name()));

    result_.after = sums.quality.figures();
    if (changes_.movements == Movements{}) result_.before = result_.after;
    result_.long_tracks = equations.long_tracks;
    result_.velo_tracks = equations.velo_tracks;
    result_.vertices = equations.vertices;
    result_.parts_without_hits.clear();
    for (uint32_t part = velo_modules.first; part < part_count; ++part) {
      if (equations.hits[part] == 0) result_.parts_without_hits.push_back(part);
    }
  }

  void require_tracks(uint64_t tracks, uint64_t needed, std::string_view purpose) const {
    if (tracks >= needed) return;
    throw Error(
        "{} events with {} usable tracks are too few {}. Nothing was written. Give events with {} tracks or more.",
        result_.events, tracks, purpose, needed);
  }

  const RunRequest& request_;
  Observer& observer_;
  Sequence sequence_ = alignment_sequence();
  std::optional<AlignmentPasses> passes_;
  std::shared_ptr<const Geometry> given_;
  GeometryChanges changes_;
  /// Its files are the given ones until the end.
  Alignment result_;
};

}  // namespace

Alignment align(const RunRequest& request, uint32_t max_passes, Observer& observer) {
  refuse_pipes(request);
  request.ranks->require_same(max_passes, "were asked for different work. Give all ranks the same command.");
  return Aligner(request, observer).complete(max_passes);
}

}  // namespace blau
