#pragma once

// Changes to raw events. A changed event shares the bytes that it did not change, so it costs microseconds.

#include "host/event/bytes.hpp"
#include "host/event/raw_event.hpp"
#include "input/simulation/random.hpp"

namespace blau::test {

using Buffer = std::vector<std::byte>;

/// Gives one of the event's banks a payload that the event then owns.
void set_payload(RawEvent& event, RawBank& bank, Buffer payload);

void shuffle_banks(RawEvent& event, simulated::Random& random);

/// One to three mishaps, each to the payload, size or header of one bank or of all the banks of a detector.
RawEvent damaged(RawEvent event, simulated::Random& random);

/// The originals in turn, again and again. Each is damaged anew, by a seed that is its position, except every fifth.
class DamagedEvents : public EventSource {
public:
  DamagedEvents(std::span<const RawEvent> originals, uint64_t damaged_events)
      : originals_(originals), events_(damaged_events + (damaged_events + 3) / 4) {}

  static bool is_intact(uint64_t position) { return position % 5 == 0; }
  uint64_t size() const { return events_; }

  std::optional<RawEvent> next() override;
  std::optional<double> progress() const override { return static_cast<double>(given_) / events_; }
  std::vector<std::string> damage() const override { return {}; }

private:
  std::span<const RawEvent> originals_;
  uint64_t events_, given_ = 0;
};

}  // namespace blau::test
