#include "host/conditions/make_conditions.hpp"

#include "device/downstream/downstream_ghost_network.hpp"
#include "device/ecal/electron_network.hpp"
#include "device/muon/muon_network.hpp"
#include "device/seeding/seed_match.hpp"
#include "device/seeding/seeding_score.hpp"
#include "device/tracking/rate_ghosts.hpp"
#include "host/conditions/downstream_tables.hpp"
#include "host/conditions/fit_planes.hpp"
#include "host/conditions/forward_tables.hpp"
#include "host/conditions/muon_lookup.hpp"
#include "host/conditions/scifi_bins.hpp"
#include "host/conditions/seeding_tables.hpp"
#include "host/conditions/ut_tracking_tables.hpp"
#include "stream/plugin.hpp"

namespace blau {

Conditions make_conditions(const std::shared_ptr<const Geometry>& geometry, const Sequence& sequence,
                           Conditions conditions, const KernelNetworks& networks) {
  const auto share = [&]<class Part>(const Part& part) {
    conditions.add(std::shared_ptr<const Part>(geometry, &part));
  };
  share(geometry->velo);
  share(geometry->ut);
  share(geometry->scifi);
  share(geometry->ecal);
  share(geometry->muon);
  share(geometry->beam_line);

  const auto derive = [&]<class Tables>(std::shared_ptr<Tables> (*make)(const Geometry&)) {
    if (sequence.uses(Tables::name)) conditions.add(make(*geometry));
  };
  derive(make_scifi_bins);
  derive(make_ut_tracking_tables);
  derive(make_forward_model);
  derive(make_seeding_model);
  derive(make_fit_model);
  derive(make_downstream_model);
  derive(make_fringe_field);
  derive(make_muon_cells);
  derive(make_muon_search);
  add_network<DownstreamGhostNetwork>(conditions, sequence, networks);
  add_network<ForwardScore>(conditions, sequence, networks);
  add_network<SeedScore>(conditions, sequence, networks);
  add_network<MatchScore>(conditions, sequence, networks);
  add_network<GhostNetwork>(conditions, sequence, networks);
  add_network<MuonNetwork>(conditions, sequence, networks);
  add_network<ElectronNetwork>(conditions, sequence, networks);
  for (const Plugin* plugin : plugins()) plugin->add_conditions(conditions, sequence);
  return conditions;
}

}  // namespace blau
