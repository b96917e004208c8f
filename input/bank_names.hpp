#pragma once

#include <string_view>

#include "device/event/bank_type.hpp"

namespace blau {

struct BankDescription {
  std::string_view name;
  /// The read-out sends such a bank in place of a source's data.
  bool is_error = false;
};

BankDescription describe_bank(BankType type);

}  // namespace blau
