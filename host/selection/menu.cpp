#include "host/selection/menu.hpp"

#include <algorithm>

#include "stream/error.hpp"

namespace blau {
namespace {

constexpr std::array<std::string_view, candidate_types> type_names{
    "event", "velo_track", "track", "photon", "photon_pair", "hadron_pair", "muon_pair", "lepton_pair", "v0"};

}  // namespace

std::string_view name_of(CandidateType type) { return type_names.at(static_cast<size_t>(type)); }

CandidateType candidate_type_named(std::string_view name) {
  const auto* found = std::find(type_names.begin(), type_names.end(), name);
  if (found == type_names.end()) {
    throw Error("there is no candidate type '{}'. {}", name, suggest(name, {type_names.begin(), type_names.end()}));
  }
  return static_cast<CandidateType>(found - type_names.begin());
}

}  // namespace blau
