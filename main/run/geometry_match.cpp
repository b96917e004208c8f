#include "main/run/geometry_match.hpp"

#include "device/event/raw_banks.hpp"
#include "input/simulation/simulation.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

struct Versions {
  uint32_t first, last;

  bool contains(uint32_t version) const { return version >= first && version <= last; }
};

/// A stray version, or one that no geometry is for, is damage to that bank. The decoder counts it.
void check_versions(const RawEvent& event, BankType type, Versions known, Versions cabled, std::string_view detector,
                    const std::string& file) {
  std::optional<uint32_t> clashing;
  for (const RawBank& bank : event.banks) {
    if (bank.type != type) continue;
    if (cabled.contains(bank.version)) return;
    if (known.contains(bank.version)) clashing = bank.version;
  }
  if (!clashing) return;
  const std::string last = cabled.first == cabled.last ? "" : fmt::format(" to {}", cabled.last);
  throw Error("{} has {} banks of version {}, but the geometry is for version {}{}. Give -g the events' own geometry.",
              file, detector, *clashing, cabled.first, last);
}

void check_ecal(const RawEvent& event, const EcalGeometry& ecal, const std::string& file) {
  if (!ecal.exists()) return;
  const Versions cabled{ecal.first_bank_version, ecal.last_bank_version};
  check_versions(event, BankType::ecal_packed, {0, 3}, cabled, "ECAL", file);
  check_versions(event, BankType::calorimeter, {4, 6}, cabled, "ECAL", file);
}

}  // namespace

void check_is_nominal(const RawEvent& event, const Geometry& nominal, const std::string& file) {
  const std::optional<uint64_t> hash = simulated_geometry_hash(event);
  if (!hash) throw Error("{} does not say which geometry is its own. Name the geometry's folder with -g.", file);
  if (nominal.fits(*hash)) return;
  throw Error(
      "{} was not simulated on the nominal geometry. Name its geometry's folder with -g. "
      "To make that folder, give 'blau simulate' the same -g and --polarity, and --write-geometry DIR.",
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
  if (sequence.uses(RawUt::info.name)) {
    check_versions(event, BankType::ut, {3, 4}, {geometry.ut.bank_version, geometry.ut.bank_version}, "UT", file);
  }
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

std::vector<std::string> unknown_channel_warnings(const RunCounts& counts) {
  std::vector<std::string> warnings;
  for (const auto& [name, count] : counts.errors) {
    // Damage is rare, whereas the wrong cabling shows in every event.
    if (!name.ends_with("_unknown") || count < counts.events) continue;
    warnings.push_back(fmt::format(
        "many channels do not exist in the geometry ({}: {} in {} events). Check that -g names the events' own.", name,
        count, counts.events));
  }
  return warnings;
}

}  // namespace blau
