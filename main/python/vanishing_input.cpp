#include "main/python/vanishing_input.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

#include "input/mapped_file.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

struct sigaction old_action;
size_t page_bytes = 0;
std::atomic<uint64_t> losses = 0;
/// A handler may not allocate. The last byte stays 0.
std::array<std::atomic<char>, 1024> lost_file;

void replace_lost_page(int number, siginfo_t* fault, void* /*context*/) {
  const std::string_view file = file_mapped_at(fault->si_addr);
  auto* page = static_cast<std::byte*>(fault->si_addr) - reinterpret_cast<uintptr_t>(fault->si_addr) % page_bytes;
  if (file.empty() || mmap(page, page_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
    sigaction(number, &old_action, nullptr);
    std::raise(number);
    return;
  }
  for (size_t place = 0; place + 1 < lost_file.size(); ++place)
    lost_file[place] = place < file.size() ? file[place] : '\0';
  ++losses;
}

void install_handler() {
  page_bytes = sysconf(_SC_PAGESIZE);
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = replace_lost_page;
  sigaction(SIGBUS, &action, &old_action);
}

}  // namespace

VanishingInputGuard::VanishingInputGuard() : losses_before_(losses) {
  static std::once_flag installed;
  std::call_once(installed, install_handler);
}

void VanishingInputGuard::check() const {
  if (losses == losses_before_) return;
  const std::string name(lost_file.begin(), lost_file.end());
  throw Error(
      "{} became shorter while it was read, or its disk failed. Run again on a file that nothing is writing to.",
      name.substr(0, name.find('\0')));
}

}  // namespace blau
