// The banks of each detector, through its decoder alone, and those of truth and of the trigger's reports.

#include "configuration/configuration.hpp"
#include "fuzz/detectors.hpp"
#include "host/conditions/make_conditions.hpp"
#include "host/event/bank_packer.hpp"
#include "host/event/mdf_record.hpp"
#include "host/event/truth_banks.hpp"
#include "host/output/kept_record.hpp"
#include "host/output/report_decoder.hpp"
#include "input/simulation/simulation_bank.hpp"
#include "stream/engine.hpp"

namespace blau::fuzz {
namespace {

class Decoder {
public:
  Decoder(const Sequence& sequence, const std::shared_ptr<const Geometry>& geometry)
      : engine_(make_cpu_backend(), sequence, make_conditions(geometry, sequence), {}) {}

  void decode(const RawEvent& event) {
    batch_.clear();
    packer_.add(event, batch_);
    stream_.process(batch_, [](const Results& results) { results.errors(0); });
  }

private:
  Engine engine_;
  Stream stream_ = engine_.make_stream();
  Batch batch_ = engine_.make_batch();
  BankPacker packer_{batch_.inputs()};
};

/// The first byte of an input is odd for the geometry of Run 3, and banks follow.
Seeds decoder_seeds(BankTable table) {
  Seeds seeds;
  for (const SimulatedEvent& simulated : simulated_events()) {
    std::vector<RawBank> banks = simulated.event.banks;
    std::erase_if(banks, [&](const RawBank& bank) { return table_of(bank.type) != table; });
    std::ranges::stable_sort(banks, std::greater{}, [](const RawBank& bank) { return bank.payload.size(); });
    for (const size_t fullest : {1, 4}) {
      Buffer& seed = seeds.emplace_back(1, static_cast<std::byte>(simulated.has_run_3_geometry));
      append(seed, write_banks(std::span(banks).first(std::min(fullest, banks.size()))));
    }
  }
  return seeds;
}

Trial prepare_decoder(const Detector& detector, const std::vector<std::string>& algorithms) {
  Sequence sequence{"decoding"};
  for (const std::string& name : algorithms) sequence.steps.push_back({&compiled_algorithm(name), name});
  std::vector<std::shared_ptr<Decoder>> decoders;
  for (const GeometryVersions& versions : {GeometryVersions{}, run_3_geometry}) {
    const auto geometry = std::make_shared<Geometry>();
    detector.parse(detector.nominal_files(versions), *geometry);
    decoders.push_back(std::make_shared<Decoder>(sequence, geometry));
  }
  // No event may stop the trigger, so here even an Error is a finding.
  return [decoders](Bytes input) {
    if (!input.empty()) decoders[load<uint8_t>(input, 0) % 2]->decode(read_banks(input.subspan(1)));
  };
}

Target decoder_target(const std::string& name, BankTable table, const Detector& detector,
                      const std::vector<std::string>& algorithms) {
  return {name, 1000, [=] { return decoder_seeds(table); }, [=] { return prepare_decoder(detector, algorithms); }};
}

Truth short_truth() {
  Truth truth = decode_truth(simulated_events().front().event).value();
  std::erase_if(truth.particles, [](const TrueParticle& particle) { return !particle.is_long; });
  truth.particles.resize(2);
  return truth;
}

Seeds truth_seeds() {
  EventBuilder event;
  add_truth_banks(event, short_truth());
  add_simulation_bank(event, 0, 1, {.own = 2, .pileup = {3, 4}});
  return {write_banks(event.finish().banks)};
}

void try_truth(Bytes input) {
  const RawEvent event = read_banks(input);
  is_accepted([&] { decode_truth(event); });
  is_accepted([&] { simulated_geometry_hash(event); });
  CollisionReuse().add(event);
}

/// One line has fired on a vertex of two true particles, and another on a photon.
Seeds report_seeds() {
  CompiledMenu menu = compile_menu({.lines = {{"Pair", "hadron_pair"}, {"Photon", "photon"}}});
  menu.provenance.emplace();
  EventReport report{.lines = {{0, 1, 1}, {1, 1, 1}}, .candidates = {{.track_count = 0}, {.track_count = 1}}};
  ReportedCandidate& pair = report.candidates[0];
  for (const TrueParticle& particle : short_truth().particles) {
    pair.tracks[pair.track_count] = {.key = pair.track_count,
                                     .id_count = static_cast<uint32_t>(particle.velo_ids.size()),
                                     .q_over_p = particle.charge / particle.p,
                                     .degrees_of_freedom = 1};
    ++pair.track_count;
    std::ranges::copy(particle.velo_ids, std::back_inserter(report.ids));
  }
  report.candidates[1].tracks[0] = {.key = 2, .photon_energy = 5000};
  Buffer record;
  append_kept_record(record, {}, menu, report);
  const RawEvent kept{parse_banks(Bytes(record).subspan(sizeof(MdfHeader)))};
  require(decode_reports(kept).value().candidates.size() == 2, "the seed is sound");
  return {write_banks(kept.banks)};
}

void try_reports(Bytes input) {
  const RawEvent event = read_banks(input);
  is_accepted([&] { decode_provenance(event); });
  DecodedReports reports;
  is_accepted([&] { reports = decode_reports(event).value_or(reports); });
  for (const DecodedReports::Candidate& candidate : reports.candidates) {
    require(reports.decisions.at(candidate.decision_id - 1).has_fired, "a candidate's line has fired");
    for (const uint32_t track : candidate.tracks) require(track < reports.tracks.size(), "its tracks exist");
    for (const uint32_t photon : candidate.photons) require(photon < reports.photons.size(), "its photons exist");
  }
}

}  // namespace

std::vector<Target> bank_targets() {
  return {decoder_target("odin_banks", odin_table, velo, {"decode_odin"}),
          decoder_target("velo_cluster_banks", clusters_table, velo, {"decode_velo_clusters"}),
          decoder_target("velo_pixel_banks", pixels_table, velo, {"cluster_velo_pixels", "sort_velo_clusters"}),
          decoder_target("ut_banks", ut_table, ut, {"decode_ut"}),
          decoder_target("scifi_banks", scifi_table, scifi, {"decode_scifi"}),
          decoder_target("muon_banks", muon_table, muon, {"decode_muon"}),
          decoder_target("ecal_banks", ecal_table, ecal, {"decode_ecal"}),
          {"truth", 5000, truth_seeds, [] { return try_truth; }},
          {"reports", 5000, report_seeds, [] { return try_reports; }}};
}

}  // namespace blau::fuzz
