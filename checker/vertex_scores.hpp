#pragma once

#include <array>
#include <span>

#include "checker/physics_report.hpp"
#include "checker/reconstruction.hpp"
#include "host/event/truth.hpp"

namespace blau {

/// Primary vertices. Each is paired with the true vertex nearest in z, and matches it within 5 times its own z error.
class VertexScores {
public:
  void add(std::span<const Reconstruction::Vertex> vertices, std::span<const TrueVertex> truth);
  static auto sums(auto& self) {
    return std::tie(self.events_, self.isolated_, self.close_, self.reconstructible_, self.false_, self.clones_,
                    self.residuals_, self.pulls_, self.by_tracks_, self.histograms_);
  }
  void write(PhysicsReport& report) const;

private:
  void add_residuals(const Reconstruction::Vertex& vertex, const TrueVertex& truth);

  uint64_t events_ = 0;
  /// As in Allen, these two count a matched vertex above the line even if it has too few tracks to count below it.
  Ratio isolated_, close_;
  Ratio reconstructible_, false_, clones_;
  /// In x, y and z.
  std::array<Residuals, 3> residuals_, pulls_;
  std::vector<BinnedResiduals> by_tracks_{3, BinnedResiduals(vertex_tracks_axis)};
  /// In mm.
  std::array<Distribution, 3> histograms_{{{-0.1, 0.1}, {-0.1, 0.1}, {-0.5, 0.5}}};
};

}  // namespace blau
