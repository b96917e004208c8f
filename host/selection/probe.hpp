#pragma once

// Works out a menu's probes on the host, with the code that its lines run on the device, and so to the same bits.

#include "device/selection/event_view.hpp"
#include "host/selection/cut_code.hpp"

namespace blau {

class CompiledProbe {
public:
  struct Value {
    std::string name;
    Quantity quantity;
    std::vector<Instruction> code;
  };

  CompiledProbe(const ProbeMeaning& meaning, std::shared_ptr<const std::vector<Network>> networks);

  const std::string& name() const { return name_; }
  const CandidateShape& shape() const { return shape_; }
  bool has_all_variables() const { return has_all_variables_; }
  const std::vector<Value>& values() const { return values_; }

  /// Those that pass its cut. The event is its own only candidate.
  std::vector<Candidate> candidates(const EventView& event) const;
  float evaluate(const std::vector<Instruction>& code, const EventView& event, Candidate candidate) const;

private:
  std::string name_;
  CandidateShape shape_;
  bool has_all_variables_;
  CompiledCut cut_;
  std::vector<Value> values_;
  std::shared_ptr<const std::vector<Network>> networks_;
};

/// Throws an Error for anything wrong in the menu.
std::vector<CompiledProbe> compile_probes(const Menu& menu);

}  // namespace blau
