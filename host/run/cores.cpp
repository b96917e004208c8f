#include "host/run/cores.hpp"

#include <algorithm>
#include <fstream>

namespace blau {
namespace {

uint32_t sharing_processes = 1;

/// Only speed depends on it, so a refusal is no error.
void keep_to(const Cores& cores) {
  cpu_set_t set{};
  for (size_t core = 0; core < cores.size(); ++core) {
    if (cores[core]) CPU_SET(core, &set);
  }
  sched_setaffinity(0, sizeof set, &set);
}

}  // namespace

Cores allowed_cores() {
  cpu_set_t set{};
  sched_getaffinity(0, sizeof set, &set);
  Cores cores;
  for (size_t core = 0; core < cores.size(); ++core) cores[core] = CPU_ISSET(core, &set);
  return cores;
}

uint32_t core_count() { return std::max<uint32_t>(1, allowed_cores().count() / sharing_processes); }

void share_cores(uint32_t processes) { sharing_processes = processes; }

Cores cores_near(const std::filesystem::path& device_folder) {
  Cores cores;
  if (device_folder.empty()) return cores;
  // Such as "0-15,32-47", or "3".
  std::ifstream list(device_folder / "local_cpulist");
  for (size_t first = 0; list >> first; list.ignore()) {
    size_t last = first;
    if (list.peek() == '-') list.ignore() >> last;
    for (size_t core = first; core <= last && core < cores.size(); ++core) cores.set(core);
  }
  return cores;
}

NearDevice::NearDevice(const std::filesystem::path& device_folder) {
  const Cores near = before_ & cores_near(device_folder);
  has_moved_ = near.any();
  if (has_moved_) keep_to(near);
}

NearDevice::~NearDevice() {
  if (has_moved_) keep_to(before_);
}

}  // namespace blau
