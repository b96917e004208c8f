// Decodes a file with the trigger's own decoders, and writes its hits, true particles and banks as tables of floats,
// for scripts/compare-simulation. That script names the columns.
//
//     hit_tables GEOMETRY FILE OUTPUT_FOLDER

#include <fstream>
#include <unordered_map>

#include "device/ecal/decode_ecal.hpp"
#include "device/muon/decode_muon.hpp"
#include "device/scifi/decode_scifi.hpp"
#include "device/ut/decode_ut.hpp"
#include "device/velo/decode_velo_clusters.hpp"
#include "device/velo/sort_velo_clusters.hpp"
#include "host/event/truth_banks.hpp"
#include "stream/error.hpp"
#include "stream/static_sequence.hpp"
#include "support/pipeline.hpp"

namespace blau {
namespace {

constexpr auto decoding = steps(step<DecodeVeloClusters>(), step<ClusterVeloPixels>(), step<SortVeloClusters>(),
                                step<DecodeUt>(), step<DecodeSciFi>(), step<DecodeEcal>(), step<DecodeMuon>());

enum Detector : uint8_t { velo, ut, scifi, ecal, muon };
enum Maker : uint8_t { no_particle, other_particle, reconstructible_particle };

class FloatTable {
public:
  explicit FloatTable(const std::filesystem::path& path) : file_(path, std::ios::binary) {
    file_.exceptions(std::ios::failbit | std::ios::badbit);
  }

  void add(auto... values) {
    const std::array row{static_cast<float>(values)...};
    file_.write(reinterpret_cast<const char*>(row.data()), sizeof row);
  }

private:
  std::ofstream file_;
};

std::unordered_map<uint32_t, Maker> makers_of_hits(const Truth& truth) {
  std::unordered_map<uint32_t, Maker> makers;
  for (const TrueParticle& particle : truth.particles) {
    const Maker maker = particle.in_velo || particle.is_downstream ? reconstructible_particle : other_particle;
    for (const auto* ids : {&particle.velo_ids, &particle.ut_ids, &particle.scifi_ids}) {
      for (const uint32_t id : *ids) makers[id] = max(makers[id], maker);
    }
  }
  return makers;
}

template <class TableType>
void for_each_row(const Results& results, uint32_t event, auto&& visit) {
  const auto rows = results.rows<TableType>(event);
  for (uint32_t row = 0; row < rows.size(); ++row) visit(rows[row]);
}

void write_tables(const std::shared_ptr<const Geometry>& geometry, const std::vector<RawEvent>& events,
                  const std::filesystem::path& folder) {
  FloatTable hits(folder / "hits"), particles(folder / "particles"), banks(folder / "banks");
  const auto write_event = [&](const Results& results, uint32_t event, size_t number) {
    for (const RawBank& bank : events[number].banks) banks.add(number, bank.type, bank.payload.size());
    const Truth truth = decode_truth(events[number]).value_or(Truth{});
    for (const TrueParticle& particle : truth.particles) {
      particles.add(number, particle.pdg_code, particle.p, particle.pt, particle.eta, particle.z, particle.in_velo,
                    particle.in_ut, particle.is_long, particle.is_downstream, particle.from_strange);
    }

    auto makers = makers_of_hits(truth);
    for_each_row<VeloHits>(results, event, [&](const VeloHit& hit) {
      const uint32_t layer = VeloGeometry::sensor_of(hit.id) / (2 * VeloGeometry::sensors_per_module);
      hits.add(number, velo, layer, hit.x, hit.y, makers[hit.id], 0);
    });
    for_each_row<UtHits>(results, event, [&](const UtHit& hit) {
      hits.add(number, ut, hit.layer, hit.x0, hit.y_middle, makers[hit.id], 0);
    });
    for_each_row<SciFiHits>(results, event, [&](const SciFiHit& hit) {
      hits.add(number, scifi, hit.zone() / 2, hit.x0, 0, makers[hit.id], 0);
    });
    for_each_row<MuonHits>(results, event, [&](const MuonHit& hit) {
      hits.add(number, muon, hit.tile.station(), hit.x, hit.y, no_particle, 0);
    });
    const auto counts = results.rows<EcalCounts>(event);
    for (uint32_t cell = 0; cell < counts.size(); ++cell) {
      constexpr int threshold = 10;
      if (counts[cell] <= threshold) continue;
      const int area = cell < EcalGeometry::area(1).first_cell ? 0 : cell < EcalGeometry::area(2).first_cell ? 1 : 2;
      const EcalCentre centre = geometry->ecal.centres[cell];
      hits.add(number, ecal, area, centre.x, centre.y, no_particle, geometry->ecal.energy(cell, counts[cell]));
    }
  };
  test::run_sequence(checked_sequence<decoding>("decoding"), geometry, events, write_event);
}

}  // namespace
}  // namespace blau

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw blau::Error("Usage: hit_tables GEOMETRY FILE OUTPUT_FOLDER");
    blau::write_tables(blau::load_geometry(argv[1]), blau::test::read_events(argv[2]), argv[3]);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
