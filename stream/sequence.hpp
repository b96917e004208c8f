#pragma once

#include <map>
#include <string>
#include <vector>

#include "stream/describe.hpp"

namespace blau {

/// One use of an algorithm.
struct Step {
  const AlgorithmInfo* algorithm = nullptr;
  /// Unique in the sequence. Usually the algorithm's.
  std::string name;
  /// The parameters that differ from their defaults.
  std::map<std::string, double, std::less<>> parameters;
  /// Ports that are connected to another table than the one that they are named after: by port, and by whether the
  /// algorithm reads or writes it.
  std::map<std::string, std::string, std::less<>> inputs, outputs;

  std::string_view table_for(const Port& port) const;
  double value_of(const Port& parameter) const;

  /// These throw an Error for an unknown name or an unfit value.
  void set(std::string_view parameter, double value);
  void set(std::string_view parameter, std::string_view text);
  void read_from(std::string_view port, std::string_view table);
  void write_to(std::string_view port, std::string_view table);
};

/// The plain description that the runner takes, whether it came from a static list or a file.
struct Sequence {
  std::string name;
  std::vector<Step> steps;

  /// Throws an Error if there is none.
  Step& step_named(std::string_view step_name);

  /// Applies "STEP.PARAMETER=VALUE", or throws an Error.
  void set(std::string_view assignment);

  /// Throws an Error unless the names are unique, the parameters agree, and each input has one producer before it.
  void validate() const;

  /// Whether any step reads or writes the table, or needs the condition, of that name.
  bool uses(std::string_view table_or_condition) const;
};

}  // namespace blau
