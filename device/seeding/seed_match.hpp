#pragma once

// Whether a SciFi seed and a VELO track are the two halves of one track.

#include "device/seeding/scifi_tracks.hpp"
#include "device/tracking/forward_score.hpp"

namespace blau {

/// A free VELO track's straight line.
struct alignas(16) Partner {
  float magnet_x, tx, scifi_y;
  uint16_t velo_track, ut_track;

  BLAU_DEVICE static Partner of(const ForwardModel& model, const TrackState& state, uint16_t velo_track,
                                uint16_t ut_track) {
    return {state.x_at(model.magnet_z), state.tx, state.y_at(model.scifi_z), velo_track, ut_track};
  }
};

/// Where a seed's partners may be. The two halves may be apart, in x in the magnet and in y in the SciFi, by a constant
/// and by a part in proportion to the change of slope.
class MatchWindow {
public:
  BLAU_DEVICE MatchWindow(const ForwardModel& model, const SciFiTrack& seed)
      : magnet_x_(fma(seed.path.tx, model.magnet_z - model.scifi_z, seed.path.x)), tx_(seed.path.tx), y_(seed.path.y) {
    // A hadron that bounces off a nucleus leaves the usual window. Hard seeds are few enough to look further for.
    constexpr float usual_width = 270 * mm, hard_width = 750 * mm, hard_pt = 700 * MeV;
    const float squared_slope =
        square(magnet_x_ * fast_reciprocal(model.magnet_z)) + square(y_ * fast_reciprocal(model.scifi_z));
    width_per_kick_ = squared_slope > square(hard_pt * seed.q_over_p) ? hard_width : usual_width;
  }

  BLAU_DEVICE bool holds(Partner partner) const {
    constexpr float least_width = 15 * mm;
    const float width = fma(abs(tx_ - partner.tx), width_per_kick_, least_width);
    return abs(magnet_x_ - partner.magnet_x) <= width && abs(y_ - partner.scifi_y) <= width;
  }

private:
  float magnet_x_, tx_, y_, width_per_kick_;
};

struct SeedMatch {
  ForwardSearch search;
  Join join;

  /// Far outside the model's range its series mean nothing.
  BLAU_DEVICE bool is_sound() const {
    return abs(join.q_over_p) < 2 / ForwardModel::min_p && is_finite(join.x_chi2 + join.y_chi2);
  }

  BLAU_DEVICE LongTrack long_track(const ForwardModel& model, const Rows<UtTrack>& ut, const SciFiTrack& seed,
                                   float score) const {
    return make_long_track(model, {seed.hits, join.q_over_p, end_state(model, seed.path), score}, search, ut);
  }
};

/// The seed's x fixes the partner's path in the forward tracking's model. Its slopes and y are compared with that.
BLAU_DEVICE SeedMatch match_seed(const ForwardModel& model, const UpstreamTracks& upstream, const SciFiPath& seed,
                                 const Partner& partner, bool with_ut) {
  const TrackState velo = upstream.end_states[partner.velo_track];
  ForwardSearch search{
      .line = with_ut ? line_through_ut(model, velo, upstream.ut[partner.ut_track]) : straight_line(model, velo),
      .velo_track = partner.velo_track,
      .ut_track = with_ut ? partner.ut_track : ForwardSearch::no_ut_track,
      .ut_q_over_p = with_ut ? upstream.ut[partner.ut_track].q_over_p : 0};
  search.bend = model.bend_of(search.line, with_ut);

  const MagnetCrossing& crossing = model.crossings[with_ut ? 1 : 0];
  const float shift = fma(-seed.tx, model.dzdy * seed.y, seed.x) - search.line.x;
  const SciFiPath path = search.path(shift, model.dzdy);
  const float mismatch = seed.tx - path.tx;
  const float q_over_p = search.q_over_p(fma(mismatch, crossing.shift_per_slope, shift));
  // A seed has six stereo hits, and four of them measure its slope.
  const ForwardLayer stereo = model.layers[1];
  const float y_variance = 2 * model.hit.at(q_over_p) * fast_reciprocal(square(stereo.dxdy));
  return {search,
          {q_over_p, square(mismatch) * fast_reciprocal(crossing.tx.at(q_over_p)),
           crossing.y_chi2(seed.y - path.y, seed.ty - path.ty, q_over_p, y_variance / 6,
                           y_variance * fast_reciprocal(4 * square(stereo.dz)))}};
}

struct MatchScore : FixedNetwork<Activation::relu, 15, 12> {
  static constexpr const char* name = "match_score";
  static constexpr std::array input_names{BLAU_JOIN_INPUT_NAMES, "seed_score", "unused_ut_log_odds",
                                          "is_after_forward"};

  /// After the forward tracking, the true matches that are left are those that it found too rough.
  BLAU_DEVICE static Inputs inputs_of(const ForwardModel& model, const UpstreamTracks& upstream, const SeedMatch& match,
                                      const Partner& partner, float seed_score, bool is_after_forward) {
    return join_inputs(model, upstream, match.search, match.join,
                       {seed_score, match.search.has_ut() ? 0 : ut_log_odds_of(partner.ut_track, upstream.ut),
                        is_after_forward ? 1.F : 0.F});
  }
};

}  // namespace blau
