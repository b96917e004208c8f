#pragma once

// Whether events and a geometry belong together.

#include <functional>

#include "host/conditions/geometry.hpp"
#include "host/event/raw_event.hpp"
#include "stream/sequence.hpp"

namespace blau {

/// In the format that the first events were simulated in, or else in the usual one.
GeometryFiles nominal_geometry_for(const std::vector<std::string>& inputs);

/// For a file that came without -g. Throws Error unless its event was simulated on the nominal geometry.
void check_is_nominal(const RawEvent& event, const Geometry& nominal, const std::string& file);

/// These throw Error if the event was simulated on another geometry, or if a detector that the sequence reads sends
/// a version of bank that is unknown or needs other cabling.
void check_geometry_hash(const RawEvent& event, const Geometry& geometry, const std::string& file);
void check_bank_versions(const RawEvent& event, const Geometry& geometry, const Sequence& sequence,
                         const std::string& file);

/// How the user came to the geometry: by giving no -g, and whether with --any-geometry.
struct GeometryChoice {
  bool is_nominal, accepts_any;
};

using NextEvent = std::function<std::optional<RawEvent>()>;

/// One event may be damaged in any way. So this throws what `check` threw for the first only if it also throws for the
/// next few, or for all that there are.
void check_first_events(const NextEvent& next, const std::function<void(const RawEvent&)>& check);

/// All of those that apply.
void check_event(const RawEvent& event, const Geometry& geometry, GeometryChoice choice, const Sequence& sequence,
                 const std::string& file);

}  // namespace blau
