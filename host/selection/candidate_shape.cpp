#include "host/selection/candidate_shape.hpp"

#include <algorithm>

namespace blau {
namespace {

constexpr std::array<std::string_view, candidate_types> type_names{
    "event",     "velo_track",  "track", "downstream_track", "photon",     "jet", "photon_pair", "hadron_pair",
    "muon_pair", "lepton_pair", "v0",    "downstream_v0",    "combination"};

CandidateShape shape_of(CandidateType type) {
  using enum CandidateType;
  if (type == event || type == velo_track || type == jet) return {{type}};
  if (type == track || type == downstream_track || type == photon) return {{type}, 1};
  const CandidateType daughter = type == photon_pair ? photon : (type == downstream_v0 ? downstream_track : track);
  return {{type}, 2, {shape_of(daughter), shape_of(daughter)}};
}

}  // namespace

std::string_view CandidateShape::owner() const {
  if (source.type == CandidateType::downstream_track) return "track";
  return has_vertex(source.type) ? "pair" : name_of(source.type);
}

std::string_view name_of(CandidateType type) { return type_names.at(static_cast<size_t>(type)); }

std::vector<std::string> candidate_type_names() { return {type_names.begin(), type_names.end() - 1}; }

std::optional<CandidateShape> shape_of_type(std::string_view name) {
  const auto* found = std::find(type_names.begin(), type_names.end() - 1, name);
  if (found == type_names.end() - 1) return std::nullopt;
  return shape_of(static_cast<CandidateType>(found - type_names.begin()));
}

}  // namespace blau
