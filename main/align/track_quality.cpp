#include "main/align/track_quality.hpp"

#include "device/fit/impact_parameter.hpp"

namespace blau {
namespace {

constexpr size_t bins = 4000;
constexpr double widths_in_window = 5;

/// Nothing if it lies beyond the bins, or they are empty.
std::optional<double> quantile(const Distribution& values, double share) {
  double left = share * static_cast<double>(values.entries());
  for (size_t bin = 0; bin < bins && left > 0; ++bin) {
    const auto count = static_cast<double>(values.counts()[bin]);
    if (count >= left) return std::lerp(values.edge(bin), values.edge(bin + 1), left / count);
    left -= count;
  }
  return std::nullopt;
}

}  // namespace

TrackQuality::TrackQuality()
    : chi2_per_dof_(0, 100, bins), impact_(0, 2 * mm / um, bins), residuals_(3, {0, 4 * mm / um, bins}) {
  for (const KnownDecay& decay : known_decays) {
    peaks_.emplace_back(decay.mass - widths_in_window * decay.width, decay.mass + widths_in_window * decay.width);
  }
}

void TrackQuality::add(const Results& results, uint32_t event, const EventFindings& findings) {
  ++events_;
  if (results.status(event).stop != Stop::none) return;
  for (const auto& [part, residual] : findings.residuals) {
    residuals_[velo_modules.contains(part) ? 0 : ut_layers.contains(part) ? 1 : 2].add(abs(residual) / um);
  }
  for (const DecayCandidate& candidate : findings.decays) peaks_[candidate.decay].add(candidate.mass);
  const auto particles = results.rows<Particles>(event);
  const auto vertices = results.rows<PrimaryVertices>(event);
  for (uint32_t index = 0; index < particles.size(); ++index) {
    const Particle track = particles[index];
    chi2_per_dof_.add(track.full_chi2_per_dof);
    if (track.pt < 1 * GeV || track.primary_vertex == no_vertex) continue;
    const Vector3 offset = offset_from(track.state, vertices[track.primary_vertex].position);
    impact_.add(abs(offset.x) / um);
    impact_.add(abs(offset.y) / um);
  }
}

std::vector<TrackQuality::Figure> TrackQuality::figures() const {
  constexpr double one_sigma = 0.6827;
  const auto events = static_cast<double>(events_);
  std::vector<Figure> list{
      {"long_tracks", "Long tracks in an event", static_cast<double>(chi2_per_dof_.entries()) / events},
      {"chi2_per_dof", "Their median chi2 per degree of freedom", quantile(chi2_per_dof_, 0.5)},
      {"velo_residual_um", "Residuals over 20 GeV, VELO (um)", quantile(residuals_[0], one_sigma)},
      {"ut_residual_um", "  UT (um)", quantile(residuals_[1], one_sigma)},
      {"scifi_residual_um", "  SciFi (um)", quantile(residuals_[2], one_sigma)},
      {"impact_parameter_um", "Impact parameter in x or y, pT over 1 GeV (um)", quantile(impact_, one_sigma)}};
  for (size_t index = 0; index < known_decays.size(); ++index) {
    const KnownDecay& decay = known_decays[index];
    const std::optional<MassPeak::Fit> fit = peaks_[index].fit();
    const auto add = [&](const std::string& key, const std::string& label, double MassPeak::Fit::* member,
                         double scale) {
      list.push_back({decay.key + key, label, fit ? std::optional(scale * (*fit).*member) : std::nullopt});
    };
    add("_mass_mev", std::string(decay.label) + ", peak (MeV)", &MassPeak::Fit::mass, 1);
    add("_width_mev", "  width (MeV)", &MassPeak::Fit::width, 1);
    add("_in_1000_events", "  decays in 1000 events", &MassPeak::Fit::signal, 1000 / events);
  }
  return list;
}

}  // namespace blau
