#pragma once

// Which CPU cores a thread runs on. On a machine with several sockets a GPU is wired to one of them, and what it
// fetches from another's memory must cross the link between them.

#include <sched.h>

#include <bitset>
#include <filesystem>

namespace blau {

/// By Linux's numbers, in which each hardware thread is a core.
using Cores = std::bitset<CPU_SETSIZE>;

/// Those on which the calling thread may run.
Cores allowed_cores();

/// How many this process should keep busy.
uint32_t core_count();
/// From now on core_count() is its share among so many processes. It must come before the workers start.
void share_cores(uint32_t processes);

/// Of the device that Linux describes in that folder of /sys. None if it does not say.
Cores cores_near(const std::filesystem::path& device_folder);

/// While it lives, the calling thread keeps to those of its cores that are near a device, if any are. Threads that it
/// starts meanwhile stay there, and Linux takes the memory that it pins or first touches from there.
class NearDevice {
public:
  explicit NearDevice(const std::filesystem::path& device_folder);
  NearDevice(const NearDevice&) = delete;
  NearDevice& operator=(const NearDevice&) = delete;
  ~NearDevice();

private:
  Cores before_ = allowed_cores();
  bool has_moved_ = false;
};

}  // namespace blau
