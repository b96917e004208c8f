#include "host/selection/probe.hpp"

#include <algorithm>

#include "device/selection/cut_machine.hpp"
#include "host/network/network_file.hpp"

namespace blau {

CompiledProbe::CompiledProbe(const ProbeMeaning& meaning, std::shared_ptr<const std::vector<Network>> networks)
    : name_(meaning.selection.name),
      shape_(meaning.selection.shape),
      has_all_variables_(meaning.has_all_variables),
      cut_(compile_cut(meaning.selection)),
      networks_(std::move(networks)) {
  cut_.needs_reconstruction |= has_all_variables_;
  for (const auto& [name, value] : meaning.values) {
    values_.push_back({name, value.quantity, compile_value(name_, value)});
    cut_.needs_reconstruction |= needs_reconstruction(value);
  }
}

std::vector<Candidate> CompiledProbe::candidates(const EventView& event) const {
  std::vector<Candidate> passed;
  if (cut_.needs_reconstruction && event.status.stop != Stop::none) return passed;
  const CandidateType type = cut_.source.type;
  const uint32_t rows = type == CandidateType::event ? 1 : event.rows_of(type);
  for (uint32_t row = 0; row < rows; ++row) {
    const auto holds = [&](const Term& term) {
      return operate(term.comparison, evaluate(term.code, event, {type, row}), term.constant) != 0;
    };
    if (event.is_from(cut_.source, row) && std::ranges::all_of(cut_.terms, holds)) passed.emplace_back(type, row);
  }
  return passed;
}

float CompiledProbe::evaluate(const std::vector<Instruction>& code, const EventView& event, Candidate candidate) const {
  const struct {
    const Instruction* instructions;
    const Network* networks;
  } program{code.data(), networks_->data()};
  return value_of(program, {.end_instruction = static_cast<uint32_t>(code.size())},
                  [&](const Instruction& instruction) { return candidate_variable(event, instruction, candidate); });
}

std::vector<CompiledProbe> compile_probes(const Menu& menu) {
  const auto networks = std::make_shared<std::vector<Network>>();
  for (const MenuNetwork& network : menu.networks) networks->push_back(network.file->network);
  std::vector<CompiledProbe> probes;
  for (const ProbeMeaning& meaning : understand(menu).probes) probes.emplace_back(meaning, networks);
  return probes;
}

}  // namespace blau
