#include "host/event/event_builder.hpp"

#include <utility>

namespace blau {

void EventBuilder::add(BankType type, uint8_t version, uint16_t source, std::span<const std::byte> payload) {
  banks_.push_back({type, version, source, payloads_.emplace_back(payload.begin(), payload.end())});
}

RawEvent EventBuilder::finish() {
  return {std::exchange(banks_, {}), std::make_shared<decltype(payloads_)>(std::exchange(payloads_, {}))};
}

}  // namespace blau
