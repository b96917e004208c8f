#pragma once

// A plugin whose steps go wrong as a broken device would.

#include <stdexcept>

#include "device/event/event_header.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct BreakDevice : Algorithm {
  static constexpr const char* name = "break_device";
  static constexpr const char* purpose = "Fails the device at one event";

  Input<EventHeaders> headers;
  Parameter<uint32_t> event{"event", 0, "", "its number"};

  BLAU_DEVICE void run(auto& group) const {
    if (headers.of(group)[0].odin.event != event) return;
#ifdef __CUDA_ARCH__
    __trap();
#else
    throw std::runtime_error("the device broke");
#endif
  }
};

struct DependOnBatch : Algorithm {
  static constexpr const char* name = "depend_on_batch";
  static constexpr const char* purpose = "Finds a fault in the second event of each batch, which alone would have none";

  Input<EventHeaders> headers;
  Fault second{"second_in_batch", "an event is the second of its batch"};

  BLAU_DEVICE void run(auto& group) const {
    if (group.event().index() == 1) group.once([&] { second.raise(group); });
  }
};

}  // namespace blau
