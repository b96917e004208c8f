#pragma once

// The tables that scripts/train learns from. Each network has a source in this folder, which defines one TrainingTable.

#include <functional>
#include <span>

#include "checker/matching.hpp"
#include "device/network/network.hpp"
#include "stream/conditions.hpp"
#include "stream/results.hpp"

namespace blau {

/// A reconstructed event, with every table of its sequence, and its truth.
struct TrainingEvent {
  const Results& results;
  uint32_t index;
  const Conditions& conditions;
  const Truth& truth;
  /// For each long track, the particle that it matches, or null for a ghost.
  std::vector<const TrueParticle*> long_track_particles;

  template <class TableType>
  auto rows() const {
    return results.rows<TableType>(index);
  }

  template <class Constants>
  const Constants& condition() const {
    return *static_cast<const Constants*>(conditions.blocks().at(Constants::name).data.get());
  }
};

class TrainingRows {
public:
  /// The network's inputs, and then a number for each of the table's labels.
  void add(std::span<const float> inputs, auto... labels) {
    values.insert(values.end(), inputs.begin(), inputs.end());
    (values.push_back(static_cast<float>(labels)), ...);
    ++count;
  }

  std::vector<float> values;
  size_t count = 0;
};

struct TrainingTable {
  using Fill = std::function<void(const TrainingEvent&, TrainingRows&)>;

  std::string name;
  std::vector<std::string> inputs;
  /// The truth, and whatever else the script needs to weigh the rows or to judge the result.
  std::vector<std::string> labels;
  Fill fill;

  /// The shape that a kernel has fixed. It is empty for a network that cuts call.
  std::vector<uint32_t> widths;
  Activation activation = Activation::relu;
  /// Gives the kernel weights of 0.
  std::function<void(Conditions&)> add_untrained = [](Conditions&) {};
};

/// Makes the table known to the program. The result is there to initialise a constant with.
bool add_table(TrainingTable table);

/// The same for a FixedNetwork.
template <class Fixed>
bool add_table(const std::vector<std::string>& labels, const TrainingTable::Fill& fill) {
  return add_table({.name = Fixed::name,
                    .inputs = {Fixed::input_names.begin(), Fixed::input_names.end()},
                    .labels = labels,
                    .fill = fill,
                    .widths = {Fixed::widths.begin(), Fixed::widths.end()},
                    .activation = Fixed::activation,
                    .add_untrained = [](Conditions& conditions) { conditions.add(std::make_shared<Fixed>()); }});
}

}  // namespace blau
