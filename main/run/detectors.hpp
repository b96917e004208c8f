#pragma once

// A detector that sends no banks raises no fault, so its absence is counted and warned of.

#include <map>

#include "host/event/packet.hpp"
#include "stream/sequence.hpp"

namespace blau {

struct Detector {
  std::string_view name;
  /// It is absent from an event that has none of these.
  std::vector<BankType> bank_types;
};

std::vector<Detector> detectors_read_by(const Sequence& sequence);

/// By a detector's name, the number of events without it. One that all have is left out.
using Absences = std::map<std::string_view, uint64_t>;

Absences absences_in(const Packet& packet, std::span<const Detector> detectors);

std::string absence_warning(std::string_view detector, uint64_t absences, uint64_t events);

}  // namespace blau
