#pragma once

// A plugin's side of stream/plugin.hpp. CMake writes a source that includes this for each plugin.

#include "stream/plugin.hpp"

#ifdef BLAU_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace blau {

template <class A>
AlgorithmInfo exported_algorithm() {
  AlgorithmInfo info = algorithm_info<A>;
#ifdef BLAU_WITH_CUDA
  // The plugin and the program each have a CUDA runtime. The program's does not know our kernels by their addresses,
  // but takes a handle in place of one. If there is none, the program says that it failed to load the step.
  info.cuda_kernel = []() -> const void* {
    cudaKernel_t handle = nullptr;
    return cudaGetKernel(&handle, cuda_kernel<A>()) == cudaSuccess ? handle : nullptr;
  };
#endif
  return info;
}

/// A condition is the plugin's own if it has a static `make()`.
template <class A>
void add_own_conditions(Conditions& conditions, const Sequence& sequence) {
  A algorithm{};
  reflection::for_each_port(algorithm, [&](const auto& port) {
    if constexpr (requires { port->make(); }) {
      using Constants = std::remove_cvref_t<decltype(*port)>;
      if (sequence.uses(Constants::name)) conditions.add(Constants::make());
    }
  });
}

template <class... Algorithms>
const Plugin* make_plugin(const char* version) {
  static const std::array algorithms{exported_algorithm<Algorithms>()...};
  static const Plugin plugin{version, algorithms, [](Conditions& conditions, const Sequence& sequence) {
                               (add_own_conditions<Algorithms>(conditions, sequence), ...);
                             }};
  return &plugin;
}

}  // namespace blau
