#include "main/run/geometry_match.hpp"

#include "device/event/raw_banks.hpp"
#include "host/event/bank_tables.hpp"
#include "input/open_events.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/simulation.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

constexpr size_t events_judged = 4;

struct Versions {
  uint32_t first, last;

  bool contains(uint32_t version) const { return version >= first && version <= last; }
  std::string text() const { return first == last ? fmt::format("{}", first) : fmt::format("{} to {}", first, last); }
};

/// Refuses an event with no usable bank of the type. A stray version is damage to that bank, which the decoder counts.
void check_versions(const RawEvent& event, BankType type, Versions known, Versions cabled, std::string_view detector,
                    const std::string& file) {
  std::optional<uint32_t> unusable;
  for (const RawBank& bank : event.banks) {
    if (bank.type != type || is_of_hcal(type, bank.source)) continue;
    if (known.contains(bank.version) && cabled.contains(bank.version)) return;
    unusable = bank.version;
  }
  if (!unusable) return;
  if (!known.contains(*unusable)) {
    throw Error(
        "{} has {} banks of version {}, and Blau reads {}. Use a newer Blau, or a sequence that does not read them.",
        file, detector, *unusable, known.text());
  }
  throw Error("{} has {} banks of version {}, but the geometry is for version {}. Give -g the events' own geometry.",
              file, detector, *unusable, cabled.text());
}

void check_velo(const RawEvent& event, const Sequence& sequence, const std::string& file) {
  constexpr Versions known{2, 4};
  if (sequence.uses(RawVeloClusters::info.name) && has_bank(event, BankType::velo_clusters)) {
    check_versions(event, BankType::velo_clusters, known, known, "VELO cluster", file);
  } else if (sequence.uses(RawVeloPixels::info.name)) {
    for (const BankType type : {BankType::velo_pixels, BankType::old_velo_pixels}) {
      check_versions(event, type, known, known, "VELO super-pixel", file);
    }
  }
}

void check_ut(const RawEvent& event, const UtGeometry& ut, const std::string& file) {
  // With the old source IDs, banks of version 4 come from the old boards too.
  const auto has_old_id = [](const RawBank& bank) {
    return bank.type == BankType::ut && system_of(bank.source) == System::odin;
  };
  const uint32_t last = std::ranges::any_of(event.banks, has_old_id) ? 4 : ut.bank_version;
  check_versions(event, BankType::ut, {3, 4}, {ut.bank_version, last}, "UT", file);
}

void check_ecal(const RawEvent& event, const EcalGeometry& ecal, const std::string& file) {
  if (!ecal.exists()) return;
  const Versions cabled{ecal.first_bank_version, ecal.last_bank_version};
  check_versions(event, BankType::ecal_packed, {0, 3}, cabled, "ECAL", file);
  check_versions(event, BankType::calorimeter, {4, 6}, cabled, "ECAL", file);
}

}  // namespace

GeometryFiles nominal_geometry_for(const std::vector<std::string>& inputs) {
  GeometryFiles usual = nominal_geometry_files();
  const std::unique_ptr<FileEvents> events = look_at_events(inputs);
  for (size_t tried = 0; tried < events_judged; ++tried) {
    const std::optional<uint64_t> hash = simulated_geometry_hash(events->next().value_or(RawEvent{}));
    if (!hash) continue;
    if (fits(usual, *hash)) break;
    if (GeometryFiles of_run_3 = nominal_geometry_files(-1, run_3_geometry); fits(of_run_3, *hash)) return of_run_3;
  }
  return usual;
}

void check_is_nominal(const RawEvent& event, const Geometry& nominal, const std::string& file) {
  const std::optional<uint64_t> hash = simulated_geometry_hash(event);
  if (!hash) throw Error("{} does not say which geometry is its own. Name the geometry's folder with -g.", file);
  if (nominal.fits(*hash)) return;
  throw Error(
      "{} was not simulated on the nominal geometry. Name its geometry's folder with -g. "
      "To make that folder, give 'blau simulate' the same -g, --format and --polarity, and --write-geometry DIR.",
      file);
}

void check_geometry_hash(const RawEvent& event, const Geometry& geometry, const std::string& file) {
  const uint64_t hash = simulated_geometry_hash(event).value_or(geometry.hash);
  if (geometry.fits(hash)) return;
  throw Error(
      "{} was simulated on another geometry: its hash is {:016x}, and this one's is {:016x}. Give -g the folder that "
      "it was simulated with, or no -g for the nominal one; or insist with --any-geometry.",
      file, hash, geometry.hash);
}

void check_bank_versions(const RawEvent& event, const Geometry& geometry, const Sequence& sequence,
                         const std::string& file) {
  if (sequence.uses(RawOdin::info.name)) check_versions(event, BankType::odin, {6, 7}, {6, 7}, "ODIN", file);
  check_velo(event, sequence, file);
  if (sequence.uses(RawUt::info.name)) check_ut(event, geometry.ut, file);
  if (sequence.uses(RawSciFi::info.name)) {
    const Versions cabled{geometry.scifi.first_bank_version, geometry.scifi.last_bank_version};
    check_versions(event, BankType::scifi, {4, 8}, cabled, "SciFi", file);
  }
  if (sequence.uses(RawEcal::info.name)) check_ecal(event, geometry.ecal, file);
  if (sequence.uses(RawMuon::info.name)) {
    const Versions cabled{geometry.muon.bank_version, geometry.muon.bank_version};
    check_versions(event, BankType::muon, {2, 3}, cabled, "muon", file);
  }
}

void check_first_events(const NextEvent& next, const std::function<void(const RawEvent&)>& check) {
  std::exception_ptr first_cause;
  for (size_t tried = 0; tried < events_judged; ++tried) {
    const std::optional<RawEvent> event = next();
    if (!event) break;
    try {
      return check(*event);
    } catch (const Error&) {
      if (!first_cause) first_cause = std::current_exception();
    }
  }
  if (first_cause) std::rethrow_exception(first_cause);
}

void check_event(const RawEvent& event, const Geometry& geometry, GeometryChoice choice, const Sequence& sequence,
                 const std::string& file) {
  if (!choice.accepts_any) {
    if (choice.is_nominal) check_is_nominal(event, geometry, file);
    check_geometry_hash(event, geometry, file);
  }
  check_bank_versions(event, geometry, sequence, file);
}

}  // namespace blau
