#include "trigger_service.hpp"

namespace blau::offload {
namespace {

/// Each takes one packet from its merging to its replies. A GPU needs about six at once, while the others are copied.
constexpr size_t workers = 16;
constexpr size_t packet_bytes = 128 << 20;
static_assert(client_slots.bytes + packet_overhead_bytes() <= packet_bytes);

void append_kept_event(Message& reply, const online::KeptEvent& event, uint32_t index) {
  append_word(reply, index);
  append_word(reply, event.routing_bits);
  append_block(reply, std::as_bytes(std::span(event.lines)));
  append_block(reply, event.record);
}

}  // namespace

TriggerService::TriggerService(const online::Setup& setup, const online::Hardware& hardware,
                               Clock::duration longest_wait)
    : packets_(workers * packet_bytes),
      trigger_(setup, hardware),
      description_("service trigger\nsequence " + setup.sequence + "\n"),
      queue_({packet_events_for(hardware), packet_bytes - packet_overhead_bytes(), longest_wait}, workers,
             std::bind_front(&TriggerService::serve, this)) {
  trigger_.register_buffer(packets_.bytes());
  for (const std::string& name : trigger_.line_names()) description_ += "line " + name + "\n";
}

void TriggerService::submit(const Request& request) { queue_.add(request, read_part(request.bytes())); }

void TriggerService::serve(size_t worker, std::span<const Waiting> group) try {
  std::vector<const Part*> parts;
  for (const Waiting& member : group) parts.push_back(&member.part);
  const online::Outcome outcome =
      decide(merge_parts(parts, packets_.bytes().subspan(worker * packet_bytes, packet_bytes)));

  auto kept = outcome.kept.begin();
  size_t first = 0;
  for (const auto& [request, part] : group) {
    Message reply;
    for (; kept != outcome.kept.end() && kept->index < first + part.events; ++kept) {
      append_kept_event(reply, *kept, kept->index - first);
    }
    request.reply(reply);
    first += part.events;
  }
} catch (const online::RefusedPacket& cause) {
  if (group.size() == 1) {
    group.front().request.refuse(cause.what());
    return;
  }
  // None may be refused for another's fault.
  serve(worker, group.first(group.size() / 2));
  serve(worker, group.subspan(group.size() / 2));
}

online::Outcome TriggerService::decide(Bytes packet) {
  std::unique_lock lock(submitting_);
  while (!trigger_.submit(packet, no_limit)) continue;
  const uint64_t turn = submitted_++;
  lock.unlock();

  // Outcomes come in order, so each worker collects its own when those before it have theirs.
  std::unique_lock collecting(collecting_);
  has_collected_.wait(collecting, [&] { return collected_ == turn; });
  online::Outcome outcome = trigger_.collect(no_limit).value();
  ++collected_;
  has_collected_.notify_all();
  return outcome;
}

}  // namespace blau::offload
