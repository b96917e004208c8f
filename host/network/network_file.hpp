#pragma once

// The file of a network's weights. docs/networks.md has its format.

#include <filesystem>
#include <span>
#include <vector>

#include "device/network/network.hpp"
#include "host/json/embedded_file.hpp"
#include "stream/conditions.hpp"
#include "stream/sequence.hpp"

namespace blau {

struct NetworkFile {
  /// Expressions of the cut language, without a unit, or the names that a kernel has for its inputs.
  std::vector<std::string> inputs;
  Network network{};
  /// It is one of a kernel's, so cuts cannot call it.
  bool is_for_kernel = false;
  /// What it was read from, and its name if it is part of the program.
  std::string json, shipped_name;
};

/// By the names of their conditions.
using KernelNetworks = std::map<std::string, NetworkFile, std::less<>>;

class JsonNode;

/// Throws an Error if anything is wrong with it.
NetworkFile network_of(const JsonNode& root);

/// Throws an Error that names the file, if anything is wrong with it.
NetworkFile read_network_file(const std::filesystem::path& path);

/// One of those in host/network/weights/, which are part of the program. Throws an Error for an unknown name.
NetworkFile shipped_network(std::string_view name);

/// The files of those that kernels use. Cuts call the others.
std::vector<EmbeddedFile> shipped_kernel_networks();

/// A shipped network, or an Error unless it has these inputs, widths and activation.
Network shipped_network(std::string_view name, std::span<const char* const> input_names,
                        std::span<const uint32_t> widths, Activation activation);

/// The same, but one of `given` comes first.
Network kernel_network(const KernelNetworks& given, std::string_view name, std::span<const char* const> input_names,
                       std::span<const uint32_t> widths, Activation activation);

/// Adds the weights of a FixedNetwork, if the sequence needs them and they are not there yet.
template <class Fixed>
void add_network(Conditions& conditions, const Sequence& sequence, const KernelNetworks& given) {
  if (!sequence.uses(Fixed::name) || conditions.blocks().contains(Fixed::name)) return;
  auto fixed = std::make_shared<Fixed>();
  fixed->network = kernel_network(given, Fixed::name, Fixed::input_names, Fixed::widths, Fixed::activation);
  conditions.add(std::move(fixed));
}

}  // namespace blau
