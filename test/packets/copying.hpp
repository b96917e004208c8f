#pragma once

#include "packets/copy_raw.hpp"
#include "stream/static_sequence.hpp"

namespace blau::test {

inline constexpr auto copying_steps = steps(step<CopyRaw>());

inline Sequence copying() { return checked_sequence<copying_steps>("copying"); }

}  // namespace blau::test
