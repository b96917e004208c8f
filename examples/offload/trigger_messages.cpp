#include "trigger_messages.hpp"

namespace blau::offload {

std::vector<KeptEvent> decode_kept_events(Bytes reply) {
  std::vector<KeptEvent> kept;
  for (Reader reader(reply); reader.left() > 0;) {
    KeptEvent& event = kept.emplace_back();
    event.index = reader.read();
    event.routing_bits = reader.read();
    event.lines = values_of<uint32_t>(reader.read_block());
    event.record = reader.read_block();
  }
  return kept;
}

}  // namespace blau::offload
