#pragma once

#include "device/event/event_header.hpp"
#include "device/event/raw_banks.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct DecodeOdin : Algorithm {
  static constexpr const char* name = "decode_odin";
  static constexpr const char* purpose = "Reads the event's identity and kind, and counts the banks that were left out";
  static constexpr uint32_t threads = 32;
  static constexpr bool sees_stopped_events = true;

  Input<RawOdin> raw;
  Input<RawOmissions> raw_omissions;
  Output<EventHeaders> headers;

  Fault unreadable{"odin_bank_unreadable", "an ODIN bank is too short, or of a version other than 6 and 7"};
  Fault repeated{"bank_repeated", "a bank has the detector and source ID of an earlier one, and was left out"};
  Fault error_bank{"readout_error_bank", "the read-out sent an error bank in place of a source's data"};

  BLAU_DEVICE void run(auto& group) const {
    const BankList banks(raw.of(group));
    const auto omissions = raw_omissions.of(group);
    const auto header = headers.claim(group, 1);
    if (!header) return;
    group.once([&] {
      const bool readable = banks.size() > 0 && is_known_odin_version(banks[0].version) &&
                            banks[0].bytes >= odin_words * sizeof(uint32_t);
      header.set(0, {readable ? decode_odin(banks[0].version, banks[0].words.data()) : Odin{}, readable});
      // As for any detector, an empty bank is like none.
      if (banks.size() > 0 && banks[0].bytes > 0 && !readable) unreadable.raise(group);
      repeated.raise(group, omissions[RawOmissions::repeated_banks]);
      error_bank.raise(group, omissions[RawOmissions::error_banks]);
    });
  }
};

}  // namespace blau
