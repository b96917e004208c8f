#pragma once

#include <blau/online.hpp>

#include "server_program.hpp"

namespace blau::offload {

/// Each packet or record of the command's file is a request. The direct rate is that of the same trigger on the same
/// events, which already lie in its memory in full packets.
void benchmark_trigger(const online::Setup& setup, const online::Hardware& hardware, const ServerCommand& command);

}  // namespace blau::offload
