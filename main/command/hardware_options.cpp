#include "main/command/hardware_options.hpp"

#include "stream/error.hpp"

namespace blau {
namespace {

using Value = const std::string&;

constexpr uint64_t megabyte = 1'000'000;

BackendChoice parse_backend(Value name) {
  if (name == "auto") return BackendChoice::automatic;
  if (name == "cuda") return BackendChoice::cuda;
  if (name == "cpu") return BackendChoice::cpu;
  throw Error("there is no back end '{}'. Give auto, cuda or cpu.", name);
}

std::vector<int> parse_devices(Value list) {
  if (list.find(':') != std::string::npos) throw Error("give the GPU's index in place of its PCI address.");
  std::vector<int> devices;
  for (Value index : split_at_commas(list)) devices.push_back(static_cast<int>(parse_count(index, 0, 1023)));
  return devices;
}

}  // namespace

std::vector<Option> hardware_options(HardwareRequest& hardware) {
  return {
      {"backend", "", "auto|cuda|cpu", "Where to run (auto: the GPU if there is one)",
       [&](Value name) { hardware.backend = parse_backend(name); }},
      {"device", "", "N[,N...]", "Which GPUs (0)",
       [&](Value list) {
         hardware.devices = parse_devices(list);
         hardware.names_devices = true;
       }},
      {"threads", "t", "N", "Streams on each GPU, or threads on the CPU",
       [&](Value text) { hardware.streams = parse_count(text, 1, 1024); }},
      {"events-per-slice", "", "N", "Events in a batch",
       [&](Value text) { hardware.events_per_batch = parse_count(text, 1, UINT32_MAX); }},
      {"memory", "m", "MB", "The pool of each stream",
       [&](Value text) { hardware.pool_bytes = parse_count(text, 1, 1'000'000) * megabyte; }},
  };
}

}  // namespace blau
