#include "main/run/detectors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/event/raw_banks.hpp"

namespace blau {
namespace {

uint64_t events_without(const Packet& packet, const Detector& detector) {
  const auto is_its = [&](BankType type) { return std::ranges::count(detector.bank_types, type) > 0; };
  const auto always_sends = [&](const PacketSource& source) { return source.only_type && is_its(*source.only_type); };
  if (std::ranges::any_of(packet.sources(), always_sends)) return 0;
  std::vector<bool> is_there(packet.events());
  for (const PacketSource& source : packet.sources()) {
    if (source.only_type) continue;
    for (size_t event = 0; event < packet.events(); ++event) {
      if (is_its(source.type_of(event))) is_there[event] = true;
    }
  }
  return std::count(is_there.begin(), is_there.end(), false);
}

}  // namespace

std::vector<Detector> detectors_read_by(const Sequence& sequence) {
  std::vector<Detector> detectors;
  const auto reads = [&](const TableInfo& table) { return sequence.uses(table.name); };
  if (reads(RawOdin::info)) detectors.push_back({"ODIN", {BankType::odin}});
  if (reads(RawVeloPixels::info)) {
    detectors.push_back({"VELO", {BankType::velo_clusters, BankType::velo_pixels, BankType::old_velo_pixels}});
  } else if (reads(RawVeloClusters::info)) {
    detectors.push_back({"VELO cluster", {BankType::velo_clusters}});
  }
  if (reads(RawUt::info)) detectors.push_back({"UT", {BankType::ut}});
  if (reads(RawSciFi::info)) detectors.push_back({"SciFi", {BankType::scifi}});
  if (reads(RawEcal::info)) detectors.push_back({"ECAL", {BankType::ecal_packed, BankType::calorimeter}});
  if (reads(RawMuon::info)) detectors.push_back({"muon", {BankType::muon, BankType::muon_error}});
  return detectors;
}

Absences absences_in(const Packet& packet, std::span<const Detector> detectors) {
  Absences absences;
  for (const Detector& detector : detectors) {
    if (const uint64_t events = events_without(packet, detector); events > 0) absences[detector.name] = events;
  }
  return absences;
}

std::string absence_warning(std::string_view detector, uint64_t absences, uint64_t events) {
  return fmt::format("{} of {} events have no {} banks. What does not need them has run.", absences, events, detector);
}

}  // namespace blau
