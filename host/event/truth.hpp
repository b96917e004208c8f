#pragma once

#include <vector>

#include "stream/portable.hpp"

namespace blau {

/// A simulated particle that left at least one hit in a tracker. Blau's simulation also lists the signal's photons and
/// charged daughters that left none. Only the checker and the simulation may use truth.
struct TrueParticle {
  /// Unique in the event, and not an index.
  uint32_t key = 0;
  int32_t pdg_code = 0;
  float charge = 0;
  /// At production, in MeV and mm.
  float p = 0, pt = 0, eta = 0, phi = 0;
  float x = 0, y = 0, z = 0;

  bool is_long = false, is_downstream = false;
  /// Reconstructible in that detector.
  bool in_velo = false, in_ut = false, in_scifi = false;
  bool from_beauty = false, from_charm = false, from_strange = false, from_signal = false;

  /// The particle's own if it has no mother.
  uint32_t mother_key = 0;
  int32_t mother_pdg_code = 0;
  /// The earliest beauty or charm hadron or heavy boson in the chain, with its pT in MeV and its lifetime in ps.
  uint32_t ancestor_key = 0;
  int32_t ancestor_pdg_code = -999999;
  float ancestor_pt = -1, ancestor_lifetime = -1;

  /// LHCb IDs, with the present detector codes.
  std::vector<uint32_t> velo_ids, ut_ids, scifi_ids;
};

struct TrueVertex {
  /// Charged particles from the vertex itself that the VELO can reconstruct.
  int32_t tracks = 0;
  double x = 0, y = 0, z = 0;
};

struct Truth {
  std::vector<TrueParticle> particles;
  std::vector<TrueVertex> vertices;
};

}  // namespace blau
