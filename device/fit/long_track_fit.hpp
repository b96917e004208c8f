#pragma once

// The fit of one long track, from both ends.
//
// One filter starts with the VELO's line and runs to the end of the UT. Another starts behind the SciFi, takes its hits
// and runs back through the magnet. The momentum is the one that joins them best. The first crosses the UT twice, with
// its hits and without, so that they are judged by everything else, and can be left out if they are not the track's.

#include "device/event/momentum.hpp"
#include "device/fit/long_fits.hpp"
#include "device/fit/track_filter.hpp"
#include "device/fit/velo_track_fit.hpp"
#include "device/scifi/scifi_hits.hpp"
#include "device/ut/ut_hits.hpp"

namespace blau {

/// Fills in what the VELO alone says of a track with this q/p.
BLAU_DEVICE LongFit fit_towards_beam(const VeloTrackFit& velo, const VeloBend& bend, float q_over_p,
                                     float kink_variance) {
  LineFilter line = velo.filter(false, kink_variance, [&](float z) { return q_over_p * bend.x_at(z); });
  // The track may have been born anywhere before its first hit, so it goes on straight from there.
  line.state = bend.added_to(line.state, q_over_p);
  // One that flies towards the beam has not come out through the foil.
  const Kink foil = velo.foil_of(line.state, velo.is_backward() ? 0 : velo_foil_share * kink_variance);
  line = velo.to_beam(line, foil);
  return {.state = line.state,
          .covariance = line.covariance,
          .foil = foil,
          .q_over_p = q_over_p,
          .velo_chi2 = line.chi2,
          .velo_degrees_of_freedom = velo.degrees_of_freedom()};
}

/// A track's hits, layer by layer. Indexing them in a loop would move them from the GPU's registers to its memory. Each
/// is read a turn before it is needed, which hides the wait for it.
template <class Hit, size_t layers, bool backwards>
class HitQueue {
public:
  BLAU_DEVICE HitQueue(const Rows<Hit>& hits, const std::array<uint16_t, layers>& rows) : hits_(hits) {
    BLAU_UNROLL
    for (uint32_t place = 0; place < layers; ++place) rows_[place] = rows[backwards ? layers - 1 - place : place];
    read_next();
  }

  /// Calls use(hit) if the next layer has one.
  BLAU_DEVICE void take(auto&& use) {
    if (rows_[0] != no_hit) use(next_);
    BLAU_UNROLL
    for (uint32_t place = 0; place < layers; ++place) rows_[place] = place + 1 < layers ? rows_[place + 1] : no_hit;
    read_next();
  }

private:
  BLAU_DEVICE void read_next() {
    if (rows_[0] != no_hit) next_ = hits_[rows_[0]];
  }

  const Rows<Hit>& hits_;
  std::array<uint16_t, layers> rows_;
  Hit next_{};
};

class LongTrackFitter {
public:
  /// FitLongTracks describes them.
  struct Settings {
    float velo_scattering, scattering, ut_error_scale, scifi_hit_error, max_ut_chi2, energy_loss;
  };

  BLAU_DEVICE LongTrackFitter(const FitModel& model, const Settings& settings, const LongTrack& track)
      : model_(model), settings_(settings), track_(track), trial_(trial_for(track.q_over_p, settings.energy_loss)) {}

  /// What the VELO's hits say: at the beam, and where the track leaves them.
  struct VeloEnds {
    LongFit at_beam;
    LineFilter at_exit;
    uint32_t hit_count;
  };

  BLAU_DEVICE VeloEnds fit_velo(const VeloTrackFit& velo) const {
    const VeloBend& bend = model_.velo_bend;
    const float kink = kink_variance(settings_.velo_scattering, square(track_.q_over_p), velo.slope_squared());
    return {fit_towards_beam(velo, bend, track_.q_over_p, kink),
            velo.filter(true, kink, [&](float z) { return trial_ * bend.x_at(z); }), velo.hit_count()};
  }

  BLAU_DEVICE LongFit fit(const VeloEnds& velo, const Rows<UtHit>& ut_hits, const Rows<SciFiHit>& scifi_hits) const {
    float radiation_lengths = fma(static_cast<float>(velo.hit_count), velo_hit_thickness, foil_and_ut_thickness);
    TrackFilter without_ut = leave_velo(velo.at_exit, radiation_lengths), with_ut = without_ut;
    const uint32_t ut_hit_count = cross_ut(ut_hits, with_ut, without_ut);
    TrackFilter back = behind_scifi();
    const uint32_t scifi_hit_count = cross_scifi(scifi_hits, back);
    radiation_lengths += cross_magnet(back);

    const Chi2Parabola match = back.chi2_of_joining(without_ut), most = back.chi2() + match;
    const Chi2Parabola all = back.chi2() + back.chi2_of_joining(with_ut) + with_ut.chi2();
    const float change_without_ut = most.best_change();
    const float ut_chi2 = max(0.F, all.at(all.best_change()) - most.at(change_without_ut));
    const float match_chi2 = match.at(change_without_ut);
    // A hard scatter before the UT shows in the match too, and then the momentum needs the UT hits most.
    const bool trusts_ut = ut_chi2 <= fma(2, match_chi2, settings_.max_ut_chi2);
    const Chi2Parabola used = trusts_ut ? all : most;

    const float in_magnet = trial_ + used.best_change(), p = momentum_from(in_magnet);
    const float inverse_p_at_origin = 1 / fma(settings_.energy_loss, radiation_lengths, p);
    LongFit fit = velo.at_beam;
    fit.q_over_p = copy_sign(inverse_p_at_origin, in_magnet);
    fit.q_over_p_error = square(p * inverse_p_at_origin) / sqrt(used.weight);
    fit.scifi_chi2 = back.chi2().at(change_without_ut);
    fit.match_chi2 = match_chi2;
    fit.ut_chi2 = ut_chi2;
    fit.scifi_degrees_of_freedom = max(scifi_hit_count, 4U) - 4;
    fit.ut_degrees_of_freedom = ut_hit_count;
    fit.ut_outliers = trusts_ut ? 0 : ut_hit_count;
    return fit;
  }

private:
  /// Radiation lengths, for the loss of energy. The last is all that a typical track crosses before the magnet.
  static constexpr float velo_hit_thickness = 0.0135F, foil_and_ut_thickness = 0.065F, typical_thickness = 0.35F;

  /// The filters' q/p is that in the magnet. Elsewhere the field is too weak for a few MeV to matter.
  BLAU_DEVICE static float trial_for(float q_over_p, float energy_loss) {
    constexpr float lowest_momentum = 500 * MeV;
    return copy_sign(1 / max(lowest_momentum, fma(-energy_loss, typical_thickness, momentum_from(q_over_p))), q_over_p);
  }

  /// Returns the radiation lengths.
  BLAU_DEVICE float scatter(const FitPlane& plane, TrackFilter& filter) const {
    const float thickness = plane.material.at(filter.line().x, filter.line().y);
    filter.scatter(square(settings_.scattering * trial_) * thickness);
    return thickness;
  }

  BLAU_DEVICE static LocalKick kick_of(const FitPlane& plane, const TrackFilter& filter) {
    return plane.kick_at(filter.line().x, filter.line().y);
  }

  /// Goes through the planes before the UT, and adds up their material.
  BLAU_DEVICE TrackFilter leave_velo(LineFilter line, float& radiation_lengths) const {
    // The first plane may lie before the last hit. Its material is then further from the beam than the track.
    line.move_to(model_.planes[0].z);
    TrackFilter filter(model_.velo_bend.added_to(line.state, trial_), line.covariance, line.covariance, trial_);
    BLAU_UNROLL_ON_CPU
    for (uint32_t place = 0; place < FitModel::first_ut; ++place) {
      const FitPlane& plane = model_.planes[place];
      filter.move_to(plane.z);
      filter.turn_slightly(kick_of(plane, filter).value, 1);
      radiation_lengths += scatter(plane, filter);
    }
    return filter;
  }

  /// Returns the number of hits.
  BLAU_DEVICE uint32_t cross_ut(const Rows<UtHit>& hits, TrackFilter& with_hits, TrackFilter& without_hits) const {
    uint32_t count = 0;
    HitQueue<UtHit, 4, false> queue(hits, track_.ut_hits);
    BLAU_UNROLL_ON_CPU
    for (uint32_t place = FitModel::first_ut; place < FitModel::first_magnet; ++place) {
      const FitPlane& plane = model_.planes[place];
      with_hits.move_to(plane.z);
      without_hits.move_to(plane.z);
      const Vector3 kick = kick_of(plane, without_hits).value;
      queue.take([&](const UtHit& hit) {
        with_hits.add({hit.x0, plane.dxdy, hit.z, square(settings_.ut_error_scale) * hit.variance});
        ++count;
      });
      with_hits.turn_slightly(kick, 1);
      without_hits.turn_slightly(kick, 1);
      scatter(plane, with_hits);
      scatter(plane, without_hits);
    }
    return count;
  }

  /// The pattern recognition's line, with errors so wide that its hits are not counted twice.
  BLAU_DEVICE TrackFilter behind_scifi() const {
    constexpr ProjectionCovariance in_x{4 * mm * mm, 0, 1e-4F}, in_y{400 * mm * mm, 0, 4e-4F};
    return {track_.end_state, in_x, in_y, trial_};
  }

  /// Returns the number of hits.
  BLAU_DEVICE uint32_t cross_scifi(const Rows<SciFiHit>& hits, TrackFilter& filter) const {
    uint32_t count = 0;
    HitQueue<SciFiHit, 12, true> queue(hits, track_.scifi_hits);
    BLAU_UNROLL_ON_CPU
    for (uint32_t place = FitModel::plane_count - 1; place >= FitModel::first_scifi; --place) {
      const FitPlane& plane = model_.planes[place];
      filter.move_to(plane.z);
      const Vector3 kick = kick_of(plane, filter).value;
      queue.take([&](const SciFiHit& hit) {
        filter.add({hit.x0, plane.dxdy, fma(plane.dzdy, filter.line().y, hit.z0), square(settings_.scifi_hit_error)});
        ++count;
      });
      filter.turn_slightly(kick, -1);
      scatter(plane, filter);
    }
    return count;
  }

  /// Ends just behind the UT's last layer. Returns the radiation lengths before the middle of the magnet.
  BLAU_DEVICE float cross_magnet(TrackFilter& filter) const {
    constexpr uint32_t middle = (FitModel::first_magnet + FitModel::first_scifi) / 2;
    float radiation_lengths = 0;
    BLAU_UNROLL_ON_CPU
    for (uint32_t place = FitModel::first_scifi - 1; place >= FitModel::first_magnet; --place) {
      const FitPlane& plane = model_.planes[place];
      filter.move_to(plane.z);
      filter.turn(kick_of(plane, filter), -1);
      const float thickness = scatter(plane, filter);
      radiation_lengths += place < middle ? thickness : 0;
    }
    filter.move_to(model_.planes[FitModel::first_magnet - 1].z);
    return radiation_lengths;
  }

  const FitModel& model_;
  Settings settings_;
  const LongTrack& track_;
  float trial_;
};

}  // namespace blau
