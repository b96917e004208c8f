#pragma once

// Reads the banks that host/output/report_banks.hpp writes, and those of LHCb's own first-level trigger. It trusts
// nothing in them. docs/output.md has their layout.

#include "device/event/candidates.hpp"
#include "host/event/raw_event.hpp"

namespace blau {

/// What the trigger said of one event.
struct DecodedReports {
  struct Decision {
    /// The line's place in the menu, counted from 1.
    uint32_t id = 0;
    bool has_fired = false;
    /// How many passed, up to 15.
    uint32_t candidate_count = 0;
  };

  struct Track {
    TrackState state{};
    float q_over_p = 0, chi2_per_dof = 0, degrees_of_freedom = 0;
    std::vector<uint32_t> ids;
  };

  struct Photon {
    float energy = 0;
    Vector3 position{};
  };

  /// One that fired several lines is listed for each.
  struct Candidate {
    uint32_t decision_id = 0;
    /// Zeros unless it has a vertex.
    Vector3 position{};
    float vertex_chi2 = 0;
    /// Places in the lists below. Those of a daughter that is a vertex count as its own.
    std::vector<uint32_t> tracks, photons;
  };

  uint32_t encoding_key = 0, tck = 0;
  /// One for each line of the menu, in order of ID.
  std::vector<Decision> decisions;
  /// Those of the first stage. 0 without their bank.
  uint32_t routing_bits = 0;
  /// These three are empty without the bank of selection reports.
  std::vector<Candidate> candidates;
  std::vector<Track> tracks;
  std::vector<Photon> photons;
};

/// Nothing if the event has no decision reports of the first stage. It must not be abridged. Throws Error with the
/// cause, as a clause that can follow "because", if a bank is damaged or of an unknown version.
std::optional<DecodedReports> decode_reports(const RawEvent& event);

}  // namespace blau
