#include "host/selection/variable_list.hpp"

#include "device/selection/cut_variables.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

struct Signature {
  Quantity quantity;
  VariableArguments arguments = VariableArguments::none;
};

constexpr Signature condition{{.is_condition = true}};
constexpr Signature number{};
constexpr Signature length{{.length = 1}};
constexpr Signature energy{{.energy = 1}};
constexpr Signature energy_from_masses{energy.quantity, VariableArguments::masses};
constexpr Signature number_from_divisor{number.quantity, VariableArguments::divisor};
constexpr Signature number_from_list{number.quantity, VariableArguments::list};

constexpr CutVariable declare(std::string_view owner, std::string_view name, const Signature& signature,
                              std::string_view meaning, Variable variable, bool needs_reconstruction = true) {
  constexpr std::string_view shown[] = {"", "(K, pi)", "(n)", "(list)"};
  return {owner,
          name,
          shown[static_cast<size_t>(signature.arguments)],
          signature.quantity,
          meaning,
          variable,
          signature.arguments,
          needs_reconstruction};
}

// clang-format off
constexpr CutVariable variables[] = {
#define X(name, quantity, meaning, value) declare("event", #name, quantity, meaning, Variable::event_##name, false),
    BLAU_EVENT_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) declare("event", #name, quantity, meaning, Variable::event_##name),
    BLAU_RECONSTRUCTION_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) declare("velo_track", #name, quantity, meaning, Variable::velo_track_##name),
    BLAU_VELO_TRACK_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) declare("track", #name, quantity, meaning, Variable::track_##name),
    BLAU_TRACK_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) declare("pair", #name, quantity, meaning, Variable::pair_##name),
    BLAU_PAIR_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) declare("photon", #name, quantity, meaning, Variable::photon_##name),
    BLAU_PHOTON_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) declare("photon_pair", #name, quantity, meaning, Variable::photon_pair_##name),
    BLAU_PHOTON_PAIR_VARIABLES(X)
#undef X
#define X(name, quantity, meaning, value) declare("jet", #name, quantity, meaning, Variable::jet_##name),
    BLAU_JET_VARIABLES(X)
#undef X
};
// clang-format on

std::string power_of(std::string_view unit, int power) {
  if (power == 0) return "";
  return power == 1 ? std::string(unit) : fmt::format("{}**{}", unit, power);
}

}  // namespace

std::string Quantity::unit() const {
  if (is_condition) return "true or false";
  return power_of("mm", length) + (length != 0 && energy != 0 ? "*" : "") + power_of("MeV", energy);
}

std::span<const CutVariable> cut_variables() { return variables; }

}  // namespace blau
