#pragma once

#include "host/event/raw_event.hpp"
#include "input/input_file.hpp"

namespace blau {

/// A multi-event packet (MEP): consecutive events, ordered by source. Event i is fragment i of every source.
/// The functions that make one check all its sizes, and throw Error with the cause if they do not add up.
class EventPacket {
public:
  EventPacket() = default;

  /// In the layout of the experiment's event builder. The packet that ends a run has no events.
  static EventPacket from_run3(const SharedBytes& packet);
  /// In the layout that Allen used until 2021, as the body of an MDF record.
  static EventPacket from_prototype(const SharedBytes& packet);

  /// The banks point into the packet.
  std::optional<RawEvent> next();

private:
  struct Source {
    uint16_t id = 0;
    uint8_t version = 0;
    size_t alignment = 1;
    Bytes types, sizes;
    /// Those of the events to come.
    Bytes fragments;
  };

  void add_source(Source source, size_t events, Bytes arrays_and_fragments);

  std::shared_ptr<const void> owner_;
  std::vector<Source> sources_;
  size_t events_ = 0, next_event_ = 0;
};

}  // namespace blau
