#include "checker/vertex_scores.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/event/units.hpp"
#include "stream/math.hpp"

namespace blau {
namespace {

constexpr int32_t min_true_tracks = 4;
constexpr double max_z_errors = 5;
constexpr double isolation = 10 * mm;

bool is_isolated(const TrueVertex& vertex, std::span<const TrueVertex> all) {
  return std::all_of(all.begin(), all.end(), [&](const TrueVertex& other) {
    return &other == &vertex ||
           square(other.x - vertex.x) + square(other.y - vertex.y) + square(other.z - vertex.z) > square(isolation);
  });
}

}  // namespace

void VertexScores::add(std::span<const Reconstruction::Vertex> vertices, std::span<const TrueVertex> truth) {
  ++events_;
  std::vector<const Reconstruction::Vertex*> last_match(truth.size());
  for (const Reconstruction::Vertex& vertex : vertices) {
    const auto nearest = std::min_element(truth.begin(), truth.end(), [&](const TrueVertex& a, const TrueVertex& b) {
      return abs(a.z - vertex.z) < abs(b.z - vertex.z);
    });
    if (nearest == truth.end() || !(abs(nearest->z - vertex.z) < max_z_errors * sqrt(vertex.z_variance))) {
      false_.count(true);
      continue;
    }
    const Reconstruction::Vertex*& match = last_match[nearest - truth.begin()];
    if (match != nullptr) ++clones_.numerator;
    match = &vertex;
  }

  for (size_t index = 0; index < truth.size(); ++index) {
    const bool is_found = last_match[index] != nullptr, is_reconstructible = truth[index].tracks >= min_true_tracks;
    add_to(is_isolated(truth[index], truth) ? isolated_ : close_, {is_found ? 1U : 0U, is_reconstructible ? 1U : 0U});
    if (is_reconstructible) reconstructible_.count(is_found);
    if (!is_found) continue;
    false_.count(false);
    clones_.count(false);
    add_residuals(*last_match[index], truth[index]);
  }
}

void VertexScores::add_residuals(const Reconstruction::Vertex& vertex, const TrueVertex& truth) {
  const std::array residuals = {vertex.x - truth.x, vertex.y - truth.y, vertex.z - truth.z};
  const std::array variances = {vertex.x_variance, vertex.y_variance, vertex.z_variance};
  for (size_t axis = 0; axis < residuals.size(); ++axis) {
    const auto residual = static_cast<float>(residuals[axis]);
    residuals_[axis].add(residual);
    by_tracks_[axis].add(static_cast<float>(truth.tracks), residual);
    histograms_[axis].add(residual);
    pulls_[axis].add(residual / sqrt(variances[axis]));
  }
}

void VertexScores::write(PhysicsReport& report) const {
  if (events_ == 0) return;
  report.text += fmt::format("\npv_validator validation: {} events\n", events_);
  const auto write_row = [&](const std::string& name, const std::string& label, Better better, const Ratio& ratio) {
    if (ratio.denominator == 0) return;
    report.add_figure("pv/" + name, better, ratio);
    report.text += fmt::format("{}  {:.3f} ({:6}/{:6}) +/- {:.3f}\n", row_label(label), ratio.value(), ratio.numerator,
                               ratio.denominator, ratio.uncertainty());
  };
  Ratio all = isolated_;
  add_to(all, close_);
  write_row("all/efficiency", "All", Better::higher, all);
  write_row("isolated/efficiency", "Isolated", Better::higher, isolated_);
  write_row("close/efficiency", "Close", Better::higher, close_);
  write_row("reconstructible/efficiency", "Reconstructible only", Better::higher, reconstructible_);
  write_row("false_rate", "False rate", Better::lower, false_);
  write_row("clone_rate", "Clones", Better::lower, clones_);
  for (size_t axis = 0; axis < residuals_.size(); ++axis) {
    const char letter = "xyz"[axis];
    report.add_resolution(fmt::format("pv/{}_resolution", letter), fmt::format("Resolution in {}", letter),
                          residuals_[axis], 1e3, "um");
    report.add_pull(fmt::format("pv/{}_pull", letter), "  pull", pulls_[axis]);
    report.add_binned(fmt::format("pv/{}_resolution", letter), "mm", by_tracks_[axis]);
    report.add_histogram(
        {fmt::format("pv/{}_residual", letter), fmt::format("{0} - true {0}", letter), "mm", histograms_[axis]});
  }
}

}  // namespace blau
