#pragma once

#include <cstdint>

namespace blau {

/// A file that is cut short while it is mapped would end the interpreter with SIGBUS. Once there has been a guard, the
/// lost bytes read as zeros instead, which the readers take as any other damage. Other faults go to the old handler.
class VanishingInputGuard {
public:
  VanishingInputGuard();

  /// Throws Error if that has happened since the guard was made.
  void check() const;

private:
  uint64_t losses_before_;
};

}  // namespace blau
