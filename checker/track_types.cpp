#include "checker/track_types.hpp"

#include "device/event/units.hpp"
#include "stream/math.hpp"

namespace blau {
namespace {

using enum Category::Needs;

// The names and their order are Allen's, so that reports can be laid side by side.

constexpr Category velo_categories[] = {
    {"01_velo", velo},
    {"02_long", is_long},
    {"03_long_P>5GeV", is_long, 5 * GeV},
    {"04_long_strange", is_long | strange},
    {"05_long_strange_P>5GeV", is_long | strange, 5 * GeV},
    {"06_long_fromB", is_long | beauty},
    {"07_long_fromB_P>5GeV", is_long | beauty, 5 * GeV},
    {"08_long_electrons", is_long | electron},
    {"09_long_fromB_electrons", is_long | beauty | electron},
    {"10_long_fromB_electrons_P>5GeV", is_long | beauty | electron, 5 * GeV},
    {"11_long_fromSignal", is_long | signal},
};

constexpr Category velo_ut_categories[] = {
    {"01_velo", velo},
    {"02_velo+UT", velo | ut},
    {"03_velo+UT_P>5GeV", velo | ut, 5 * GeV},
    {"04_velo+notLong", velo | not_long},
    {"05_velo+UT+notLong", velo | ut | not_long},
    {"06_velo+UT+notLong_P>5GeV", velo | ut | not_long, 5 * GeV},
    {"07_long", is_long},
    {"08_long_P>5GeV", is_long, 5 * GeV},
    {"09_long_fromB", is_long | beauty},
    {"10_long_fromB_P>5GeV", is_long | beauty, 5 * GeV},
    {"11_long_electrons", is_long | electron},
    {"12_long_fromB_electrons", is_long | beauty | electron},
    {"13_long_fromB_electrons_P>5GeV", is_long | beauty | electron, 5 * GeV},
    // Blau's own. A long particle need not cross the UT, so the first of these cannot reach 100%.
    {"long_P>3GeV_AND_Pt>0.3GeV", is_long, 3 * GeV, 0.3F * GeV},
    {"long+UT_P>3GeV_AND_Pt>0.3GeV", is_long | ut, 3 * GeV, 0.3F * GeV},
};

constexpr Category long_categories[] = {
    {"01_long", is_long},
    {"02_long_P>5GeV", is_long, 5 * GeV},
    {"03_long_strange", is_long | strange},
    {"04_long_strange_P>5GeV", is_long | strange, 5 * GeV},
    {"05_long_fromB", is_long | beauty},
    {"06_long_fromB_P>5GeV", is_long | beauty, 5 * GeV},
    {"07_long_electrons", is_long | electron},
    {"08_long_electrons_P>5GeV", is_long | electron, 5 * GeV},
    {"09_long_fromB_electrons", is_long | beauty | electron},
    {"10_long_fromB_electrons_P>5GeV", is_long | beauty | electron, 5 * GeV},
    {"long_P>5GeV_AND_Pt>1GeV", is_long, 5 * GeV, 1 * GeV},
    {"long_fromB_P>5GeV_AND_Pt>1GeV", is_long | beauty, 5 * GeV, 1 * GeV},
    // Allen takes only electrons in these two, despite their names.
    {"11_noVelo_UT", no_velo | ut | scifi | electron},
    {"12_noVelo_UT_P>5GeV", no_velo | ut | scifi | electron, 5 * GeV},
    {"13_long_PT>2GeV", is_long, 0, 2 * GeV},
    {"14_long_from_B_PT>2GeV", is_long | beauty, 0, 2 * GeV},
    {"15_long_strange_P>5GeV", is_long | strange, 5 * GeV},
    {"16_long_strange_P>5GeV_PT>500MeV", is_long | strange, 5 * GeV, 500 * MeV},
    {"17_long_fromSignal", is_long | signal},
    // Blau's own.
    {"long_positive", is_long | positive},
    {"long_negative", is_long | negative},
    {"long_positive_P>5GeV", is_long | positive, 5 * GeV},
    {"long_negative_P>5GeV", is_long | negative, 5 * GeV},
};

constexpr Category downstream_categories[] = {
    {"01_UT+T", is_downstream},
    {"02_UT+T_P>5GeV", is_downstream, 5 * GeV},
    {"03_UT+T_strange", is_downstream | strange},
    {"05_noVelo+UT+T_strange", no_velo | is_downstream | strange},
    {"06_noVelo+UT+T_strange_P>5GeV", no_velo | is_downstream | strange, 5 * GeV},
    {"16_noVelo+UT+T_fromKs0", no_velo | is_downstream | from_ks},
    {"17_noVelo+UT+T_fromLambda", no_velo | is_downstream | from_lambda},
    // Blau's own.
    {"noVelo+UT+T_strange_positive", no_velo | is_downstream | strange | positive},
    {"noVelo+UT+T_strange_negative", no_velo | is_downstream | strange | negative},
};

}  // namespace

const TrackType velo_track_type{"velo", velo_categories, &HitCounts::velo, &TrueParticle::velo_ids};
const TrackType velo_ut_track_type{"veloUT", velo_ut_categories, &HitCounts::ut, &TrueParticle::ut_ids};
const TrackType long_track_type{"long", long_categories, &HitCounts::scifi, &TrueParticle::scifi_ids, true};
const TrackType downstream_track_type{
    "downstream", downstream_categories, &HitCounts::scifi, &TrueParticle::scifi_ids, true, false};

bool Category::holds(const TrueParticle& particle) const {
  const auto meets = [this](Needs need, bool has) { return (needs & need) == 0 || has; };
  const bool is_electron = particle.pdg_code == 11 || particle.pdg_code == -11;
  const int32_t mother = abs(particle.mother_pdg_code);
  return particle.eta > 2 && particle.eta < 5 && particle.p > min_p && particle.pt > min_pt &&
         (!is_electron || (needs & (electron | signal)) != 0) && meets(electron, is_electron) &&
         meets(velo, particle.in_velo) && meets(no_velo, !particle.in_velo) && meets(ut, particle.in_ut) &&
         meets(scifi, particle.in_scifi) && meets(is_long, particle.is_long) && meets(not_long, !particle.is_long) &&
         meets(strange, particle.from_strange) && meets(beauty, particle.from_beauty) &&
         meets(signal, particle.from_signal) && meets(positive, particle.charge > 0) &&
         meets(negative, particle.charge < 0) && meets(is_downstream, particle.is_downstream) &&
         meets(from_ks, mother == 310) && meets(from_lambda, mother == 3122);
}

}  // namespace blau
