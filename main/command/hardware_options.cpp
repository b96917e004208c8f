#include "main/command/hardware_options.hpp"

#include <map>

#include "program/hardware_options.hpp"

namespace blau {
namespace {

using Value = const std::string&;

constexpr uint64_t megabyte = 1'000'000;

}  // namespace

BackendChoice backend_named(const std::string& name) {
  const std::map<std::string, BackendChoice> backends{
      {"auto", BackendChoice::automatic}, {"cuda", BackendChoice::cuda}, {"cpu", BackendChoice::cpu}};
  return backends.at(name);
}

std::vector<Option> hardware_options(HardwareRequest& hardware) {
  return {
      backend_option([&](Value name) { hardware.backend = backend_named(name); }),
      {"device", "", "N[,N...]", "Which GPUs (0)",
       [&](Value list) {
         hardware.devices.clear();
         for (Value index : split_at_commas(list)) hardware.devices.push_back(parse_device(index));
         hardware.names_devices = true;
       }},
      threads_option(hardware.streams),
      batch_size_option(hardware.events_per_batch),
      {"memory", "m", "MB", "The pool of each stream",
       [&](Value text) { hardware.pool_bytes = parse_count(text, 1, 1'000'000) * megabyte; }},
  };
}

}  // namespace blau
