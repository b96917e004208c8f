#pragma once

#include <memory>

#include "device/selection/menu_program.hpp"
#include "host/output/provenance.hpp"
#include "host/selection/menu.hpp"
#include "stream/results.hpp"

namespace blau {

struct CompiledMenu {
  /// By line number.
  std::vector<std::string> line_names;
  /// By line number: the routing bits that it sets.
  std::vector<uint32_t> routing_masks;
  uint32_t encoding_key = 0;
  uint32_t tck = 0;
  /// For the records of kept events. It is known once the menu has met its geometry.
  std::optional<Provenance> provenance;
  /// The condition that CombineCandidates, SelectEvents and ReportCandidates need.
  std::shared_ptr<const MenuProgram> program;

  /// Routing bit 14 sends an event on to the next trigger stage for physics.
  bool is_physics_line(size_t line) const { return (routing_masks[line] >> 14 & 1) != 0; }
  bool has_physics_lines() const {
    for (size_t line = 0; line < routing_masks.size(); ++line) {
      if (is_physics_line(line)) return true;
    }
    return false;
  }
};

/// The lines keep their order. So that no event is lost unseen, Hlt1PassthroughLargeEvent is added after them if the
/// menu lacks it. Throws an Error for anything wrong in the menu.
CompiledMenu compile_menu(const Menu& menu);

/// Throws what compile_menu would, and is quicker.
void check_menu(const Menu& menu);

/// The numbers of the lines that an event fired, in order. The engine must keep the table Decisions.
std::vector<uint32_t> fired_lines(const Results& results, uint32_t event);

}  // namespace blau
