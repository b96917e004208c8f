#include "host/alignment/event_terms.hpp"

#include "device/fit/impact_parameter.hpp"

namespace blau {
namespace {

using Row = TrackEquations::Row;
using Fit = TrackEquations::Fit;
constexpr size_t residual = TrackEquations::residual, first_measurement = TrackEquations::first_measurement;

/// Soft tracks say little, but few others reach the SciFi's outer modules.
constexpr float min_p = 3 * GeV, min_pt = 600 * MeV, outer_x = 1200 * mm;
constexpr float stiff_p = 20 * GeV;
constexpr uint32_t min_velo_hits = 6, min_vertex_tracks = 10;
/// So wide that they remove only what is not a track, or not from that vertex, even before the alignment.
constexpr double max_chi2_per_dof = 200, max_vertex_chi2 = 100;
/// Collisions of the two beams lie within this distance in z, and scatter about so much around the beam line.
constexpr double luminous_reach = 250 * mm, luminous_width = 35 * um;

template <size_t size>
void add_multiple(std::array<double, size>& sum, double factor, std::array<double, size> term) {
  for (size_t k = 0; k < size; ++k) sum[k] += factor * term[k];
}

/// Residuals are taken to follow Student's distribution, not Gauss's. That needs no tight cut on the chi2 to tame
/// ghosts, hard scatters and unknown momenta, so the same fit works while the detector is still far off.
struct RobustWeight {
  double of_gradient = 0, of_curvature = 0;

  static RobustWeight of(double chi2, size_t degrees_of_freedom) {
    constexpr double tails = 5;
    const double all = tails + static_cast<double>(degrees_of_freedom), weight = all / (tails + chi2);
    return {weight, weight * all / (all + 2)};
  }
};

/// Two independent measurements of how far a track passes from its vertex.
struct Pointing {
  std::array<Row, 2> rows{};
  RobustWeight weight;
};

/// The equations of a vertex's x, y and z. Its tracks are fitted in the VELO alone, which keeps them short.
class VertexEquations {
public:
  VertexEquations(const Vector3& position, const BeamLine& beam) {
    if (abs(position.z) > luminous_reach) return;
    const std::array<double, 2> misses{beam.x - position.x, beam.y - position.y};
    for (size_t axis = 0; axis < misses.size(); ++axis) {
      equations_[axis].by_vertex[axis] = 1 / square(luminous_width);
      equations_[axis].miss = misses[axis] / square(luminous_width);
    }
  }

  void add(const TrackPath& path, const Pointing& pointing, double tx, double ty) {
    ++tracks_;
    for (const Row& row : pointing.rows) {
      const double per_x = row[TrackEquations::x], per_y = row[TrackEquations::y];
      const Triple by_vertex{per_x, per_y, -tx * per_x - ty * per_y};
      for (size_t axis = 0; axis < equations_.size(); ++axis) {
        Equation& equation = equations_[axis];
        const double factor = pointing.weight.of_curvature * by_vertex[axis];
        equation.miss += pointing.weight.of_gradient * by_vertex[axis] * row[residual];
        add_multiple(equation.by_vertex, factor, by_vertex);
        for (size_t column = first_measurement; column < first_measurement + path.equations().measurements();
             ++column) {
          const auto& [part, derivatives] = path.dependence(column);
          add_multiple(equation.by_part[part], factor * row[column], derivatives);
        }
      }
    }
  }

  /// The tracks were added as if the vertex were fixed. This takes out again what moving it can explain.
  void release(AlignmentSums& sums, Gradient& gradient) {
    if (tracks_ == 0) return;
    ++sums.vertices;
    for (size_t axis = 0; axis < equations_.size(); ++axis) {
      Equation& equation = equations_[axis];
      // One track alone does not fix a vertex that is not on the beam line.
      const double least_weight = 1 / square(100. * mm);
      const double variance = 1 / (equation.by_vertex[axis] + least_weight);
      for (size_t later = axis + 1; later < equations_.size(); ++later) {
        equations_[later].add(-equation.by_vertex[later] * variance, equation);
      }
      for (uint32_t part = velo_modules.first; part < velo_modules.end(); ++part) {
        if (equation.by_part[part] == PerFreedom{}) continue;
        add_multiple(gradient[part], -variance * equation.miss, equation.by_part[part]);
        for (uint32_t other = velo_modules.first; other <= part; ++other) {
          sums.add_product(part, other, other == part ? -variance / 2 : -variance, equation.by_part[part],
                           equation.by_part[other]);
        }
      }
    }
  }

private:
  struct Equation {
    Triple by_vertex{};
    std::array<PerFreedom, velo_modules.end()> by_part{};
    double miss = 0;

    void add(double factor, const Equation& other) {
      add_multiple(by_vertex, factor, other.by_vertex);
      for (size_t part = 0; part < by_part.size(); ++part) add_multiple(by_part[part], factor, other.by_part[part]);
      miss += factor * other.miss;
    }
  };

  std::array<Equation, 3> equations_;
  uint32_t tracks_ = 0;
};

bool is_track(const Fit& fit) { return fit.chi2 < max_chi2_per_dof * static_cast<double>(fit.degrees_of_freedom); }

/// A candidate's pull fades with its distance from the peak, so an even background adds noise and nothing else.
void add_mass(MassSums& peak, const DecayCandidate& candidate) {
  constexpr double farthest = 5;
  const KnownDecay& decay = known_decays[candidate.decay];
  const double distance = (candidate.mass - decay.mass) / decay.width;
  if (!(abs(distance) < farthest)) return;
  ++peak.candidates;
  const double fading = exp(static_cast<float>(-square(distance) / 2));
  const double pull = distance * fading, slope = (1 - square(distance)) * fading;
  const Triple derivatives{candidate.per_curvature[0] / decay.width, candidate.per_curvature[1] / decay.width, 1};
  for (size_t row = 0; row < derivatives.size(); ++row) {
    peak.gradient[row] += AlignmentSums::rounded(pull * derivatives[row]);
    for (size_t column = 0; column < derivatives.size(); ++column) {
      const double both = derivatives[row] * derivatives[column];
      peak.slope[row * derivatives.size() + column] += AlignmentSums::rounded(slope * both);
      peak.variance[row * derivatives.size() + column] += AlignmentSums::rounded(square(pull) * both);
    }
  }
}

class EventTerms {
public:
  EventTerms(AlignmentSums& sums, const AlignedDetector& detector, const Results& results, uint32_t event)
      : sums_(sums),
        detector_(detector),
        hits_{results.rows<VeloHits>(event), results.rows<VeloTrackHits>(event), results.rows<UtHits>(event),
              results.rows<SciFiHits>(event)},
        vertices_(results.rows<PrimaryVertices>(event)) {
    for (uint32_t index = 0; index < vertices_.size(); ++index) {
      vertex_equations_.emplace_back(vertices_[index].position, detector.geometry->beam_line);
    }
  }

  void add_velo_track(const VeloTrack& track, const BeamState& beam) {
    TrackPath path(detector_, beam.state, 0, start_of(beam.state));
    path.cross_velo(hits_, track, beam.is_backward != 0);
    const Fit fit = path.equations().fit(false);
    if (!is_track(fit)) return;
    add_terms(path, fit, tie_to_vertex(path, fit, beam.state));
    ++sums_.velo_tracks;
  }

  void add_long_track(const LongTrack& track, const VeloTrack& in_velo, const Particle& particle) {
    TrackPath path(detector_, particle.state, particle.q_over_p, start_of(particle.state));
    path.cross_velo(hits_, in_velo, false);
    const Fit velo_fit = path.equations().fit(false);
    if (!is_track(velo_fit)) return;
    const Pointing pointing = tie_to_vertex(path, velo_fit, particle.state);
    path.cross_spectrometer(hits_, track);
    const Fit fit = path.equations().fit(true);
    if (!is_track(fit)) {
      add_terms(path, std::nullopt, pointing);
      return;
    }
    add_terms(path, fit, pointing);
    path.add_near_hits(sums_.near_tracks, hits_, fit);
    if (particle.p > stiff_p) note_residuals(path, fit);
    ++sums_.long_tracks;
  }

  std::vector<HitResidual> finish() {
    for (VertexEquations& vertex : vertex_equations_) vertex.release(sums_, gradient_);
    // The count of hits is as good as a random number, and is the same in every pass.
    if (gradient_ != Gradient{}) sums_.add_gradient(hits_.velo.size() + hits_.scifi.size(), gradient_);
    return std::move(residuals_);
  }

private:
  float start_of(const TrackState& line) const {
    const uint32_t index = closest_vertex(line, vertices_).index;
    return index == no_vertex ? line.z : vertices_[index].position.z;
  }

  /// It has no weight if the track is from none.
  Pointing tie_to_vertex(TrackPath& path, const Fit& fit, const TrackState& line) {
    const uint32_t index = closest_vertex(line, vertices_).index;
    if (index == no_vertex || vertices_[index].tracks < min_vertex_tracks) return {};
    const Vector3 offset = offset_from(line, vertices_[index].position);
    Pointing pointing{{fit.of_parameters[TrackEquations::x], fit.of_parameters[TrackEquations::y]}};
    double chi2 = 0;
    for (Row& row : pointing.rows) {
      row[residual] -= row[TrackEquations::x] * offset.x + row[TrackEquations::y] * offset.y;
      chi2 += square(row[residual]);
    }
    if (!(chi2 < max_vertex_chi2)) return {};
    pointing.weight = RobustWeight::of(chi2, pointing.rows.size());
    // The line's slopes err together with its distance from the vertex, which would bias z. These do not.
    const TrackEquations::State change = fit.starting_at(offset.x, offset.y);
    path.tilt_in_velo(change);
    vertex_equations_[index].add(path, pointing, line.tx + change.tx, line.ty + change.ty);
    return pointing;
  }

  void add_terms(const TrackPath& path, const std::optional<Fit>& fit, const Pointing& pointing) {
    const RobustWeight weight = fit ? RobustWeight::of(fit->chi2, fit->degrees_of_freedom) : RobustWeight{};
    const auto& [first, second] = pointing.rows;
    for (size_t column = first_measurement; column < first_measurement + path.equations().measurements(); ++column) {
      const Row row = fit ? path.equations().weights(*fit, column) : Row{};
      const auto by_vertex = [&](size_t other) {
        return first[column] * first[other] + second[column] * second[other];
      };
      const auto& [part, derivatives] = path.dependence(column);
      add_multiple(gradient_[part],
                   weight.of_gradient * row[residual] + pointing.weight.of_gradient * by_vertex(residual), derivatives);
      for (size_t other = first_measurement; other <= column; ++other) {
        const double both = weight.of_curvature * row[other] + pointing.weight.of_curvature * by_vertex(other);
        sums_.add_product(part, path.dependence(other).part, other == column ? both / 2 : both, derivatives,
                          path.dependence(other).derivatives);
      }
      // A pixel is two measurements, of which only the first depends on x.
      if (fit && derivatives[along_x] != 0) ++sums_.hits[part];
    }
  }

  void note_residuals(const TrackPath& path, const Fit& fit) {
    for (size_t column = first_measurement; column < first_measurement + path.equations().measurements(); ++column) {
      const auto& [part, derivatives] = path.dependence(column);
      if (derivatives == PerFreedom{}) continue;
      residuals_.push_back({part, static_cast<float>(path.equations().unbiased_residual(fit, column))});
    }
  }

  AlignmentSums& sums_;
  const AlignedDetector& detector_;
  EventHits hits_;
  Rows<PrimaryVertex> vertices_;
  Gradient gradient_{};
  std::vector<VertexEquations> vertex_equations_;
  std::vector<HitResidual> residuals_;
};

}  // namespace

std::vector<std::string> alignment_tables() {
  std::vector<std::string> tables = track_id_tables();
  for (const TableInfo& table :
       {VeloBeamStates::info, LongTracks::info, Particles::info, PrimaryVertices::info, TrackPairs::info}) {
    tables.emplace_back(table.name);
  }
  return tables;
}

EventFindings add_event(AlignmentSums& sums, const AlignedDetector& detector, const Results& results, uint32_t event) {
  if (results.status(event).stop != Stop::none) return {};
  const auto velo_tracks = results.rows<VeloTracks>(event);
  const auto beam_states = results.rows<VeloBeamStates>(event);
  const auto long_tracks = results.rows<LongTracks>(event);
  const auto particles = results.rows<Particles>(event);
  EventTerms terms(sums, detector, results, event);
  std::vector<bool> is_used(velo_tracks.size());
  for (uint32_t index = 0; index < particles.size(); ++index) {
    const LongTrack track = long_tracks[index];
    const Particle particle = particles[index];
    const bool is_telling = particle.p > min_p && (particle.pt > min_pt || abs(track.end_state.x) > outer_x);
    if (!is_telling || is_used[track.velo_track]) continue;
    is_used[track.velo_track] = true;
    terms.add_long_track(track, velo_tracks[track.velo_track], particle);
  }
  for (uint32_t index = 0; index < beam_states.size(); ++index) {
    const VeloTrack track = velo_tracks[index];
    const BeamState beam = beam_states[index];
    // Where there are long tracks, those without a momentum add too little to be worth their time.
    const bool is_needed = beam.is_backward != 0 || particles.size() == 0;
    if (is_needed && track.hit_count >= min_velo_hits) terms.add_velo_track(track, beam);
  }
  EventFindings findings{terms.finish(), decay_candidates(results, event)};
  for (const DecayCandidate& candidate : findings.decays) add_mass(sums.peaks[candidate.decay], candidate);
  return findings;
}

}  // namespace blau
