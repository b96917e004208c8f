#pragma once

// A configuration as the text of a sequence file, and the hash that stands for it.

#include "configuration/configuration.hpp"

namespace blau {

/// A sequence file that needs no other: it lists every step and the whole menu, and holds the user's own networks.
std::string configuration_json(const Configuration& configuration);

/// The same on one line, with every parameter and the shipped networks spelt out, so that no later release reads it
/// otherwise. Its hash is the configuration's.
std::string explicit_configuration_json(const Configuration& configuration);

/// Archives are checked against it, so it must never change.
uint64_t hash_of_text(std::string_view text);

/// It covers the steps, the value of every parameter, and the menu with its networks' weights. It does not cover the
/// sequence's name, or the code of the algorithms.
uint64_t configuration_hash(const Configuration& configuration);

/// What the decision reports of a kept event say of the configuration that kept it.
struct ReportKeys {
  uint32_t tck = 0, encoding_key = 0;

  bool operator==(const ReportKeys&) const = default;
};

/// The high and the low half of the hash, except for those that the menu sets.
ReportKeys report_keys(const Menu& menu, uint64_t hash);

/// The value as a kernel gets it, in the fewest digits.
double shortest_value(const Port& parameter, double value);

/// Sixteen hexadecimal digits.
std::string hash_text(uint64_t hash);

}  // namespace blau
