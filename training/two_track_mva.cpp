// The table of two_track_mva. The cut machine works out its inputs, as it does when a line calls the network.

#include "device/selection/cut_machine.hpp"
#include "host/selection/compiled_menu.hpp"
#include "training/training_table.hpp"

namespace blau {
namespace {

const std::vector<std::string> inputs{
    "log(1 + flight_chi2)", "log(sum(pt) / GeV)", "log(1 + vertex_chi2)", "log(min(ip_chi2))", "log(min(pt) / GeV)",
    // How badly the momentum points along the line of flight. The small constants keep logarithms finite.
    "log(0.001 + (corrected_mass(pi, pi) - mass(pi, pi)) / pt)", "log(0.001 + flight_radius / mm)"};

/// The cuts that Hlt1TwoTrackMVA has besides the network.
constexpr const char* preselection =
    "pt > 1*GeV and doca < 0.2*mm and vertex_chi2 < 20 and 2 < eta < 5 and all(pt > 200*MeV and ip_chi2 > 4) and "
    "corrected_mass(pi, pi) > 1*GeV and z >= -341*mm and pv_z >= -341*mm";

/// A cut on hadron pairs, as a menu of its own.
class PairCut {
public:
  explicit PairCut(const std::string& cut) : program_(compile_menu({.lines = {{"Cut", "hadron_pair", cut}}}).program) {
    for (const LineBlock& block : std::span(program_->blocks).first(program_->block_count)) {
      if (block.source.type == CandidateType::hadron_pair) block_ = block;
    }
  }

  bool holds(const EventView& view, uint32_t pair) const {
    return view.is_from(block_.source, pair) &&
           !lines_passed_by(*program_, block_, block_.lines, view, pair).is_empty();
  }

  /// What its first term compares with a constant.
  float value(const EventView& view, uint32_t pair) const {
    return value_of(*program_, program_->observables[block_.candidate_observables],
                    [&](const Instruction& instruction) {
                      return candidate_variable(view, instruction, {CandidateType::hadron_pair, pair});
                    });
  }

private:
  std::shared_ptr<const MenuProgram> program_;
  LineBlock block_{};
};

std::vector<PairCut> compile_inputs() {
  std::vector<PairCut> compiled;
  for (const std::string& input : inputs) compiled.emplace_back(input + " > 0");
  return compiled;
}

void fill(const TrainingEvent& event, TrainingRows& rows) {
  static const PairCut selected(preselection);
  static const std::vector<PairCut> expressions = compile_inputs();
  const EventView view{.primary_vertices = event.rows<PrimaryVertices>(),
                       .particles = event.rows<Particles>(),
                       .pairs = event.rows<TrackPairs>()};
  for (uint32_t row = 0; row < view.pairs.size(); ++row) {
    if (!selected.holds(view, row)) continue;
    std::vector<float> values;
    for (const PairCut& expression : expressions) values.push_back(expression.value(view, row));
    const TrackPair pair = view.pairs[row];
    const TrueParticle *first = event.long_track_particles[pair.first],
                       *second = event.long_track_particles[pair.second];
    const bool is_true =
        first != nullptr && second != nullptr && first != second && first->ancestor_key == second->ancestor_key;
    rows.add(values, is_true && first->from_beauty, is_true && first->from_charm,
             is_true && first->from_signal && second->from_signal,
             max(view.particles[pair.first].ghost_probability, view.particles[pair.second].ghost_probability));
  }
}

const bool is_added = add_table({.name = "two_track_mva",
                                 .inputs = inputs,
                                 .labels = {"is_from_beauty", "is_from_charm", "is_from_signal", "ghost_probability"},
                                 .fill = fill,
                                 .activation = Activation::sort_pairs});

}  // namespace
}  // namespace blau
