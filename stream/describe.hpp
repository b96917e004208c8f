#pragma once

// Turns an algorithm's struct into a plain description, by walking over its data members.

#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/repetition/repeat_from_to.hpp>
#include <memory>
#include <span>

#include "stream/algorithm.hpp"
#include "stream/compiled.hpp"

namespace blau {

struct AlgorithmInfo {
  std::string_view name;
  std::string_view purpose;
  std::span<const Port> ports;
  uint32_t threads;
  uint32_t scratch_bytes;
  bool is_idle_without_input;
  /// Makes the algorithm's struct, with one binding for each port.
  std::shared_ptr<void> (*bind)(std::span<const Binding>);
  void (*run_on_cpu)(const void* algorithm, const Launch&);
  /// Null in a build without CUDA.
  const void* (*cuda_kernel)();
};

namespace reflection {

struct Anything {
  template <class T>
  operator T() const;
};

/// The most initialisers that the struct accepts after its base.
template <class A, class... Members>
constexpr size_t count_members() {
  if constexpr (requires { A{Algorithm{}, Members{}..., Anything{}}; }) {
    return count_members<A, Members..., Anything>();
  } else {
    return sizeof...(Members);
  }
}

/// Calls visit(all the members...). C++20 can name them only in a structured binding of the right length.
template <class A>
constexpr auto visit_members(A& algorithm, auto&& visit) {
  constexpr size_t members = count_members<A>();
  static_assert(members >= 1 && members < 48, "an algorithm has 1 to 47 ports");
#define BLAU_VISIT(unused, count, also_unused)               \
  if constexpr (members == (count)) {                        \
    auto& [BOOST_PP_ENUM_PARAMS(count, member)] = algorithm; \
    return visit(BOOST_PP_ENUM_PARAMS(count, member));       \
  }
  BOOST_PP_REPEAT_FROM_TO(1, 48, BLAU_VISIT, )
#undef BLAU_VISIT
}

template <class A>
constexpr auto describe_ports() {
  A algorithm{};
  return visit_members(algorithm, [](const auto&... member) { return std::array{member.describe()...}; });
}

template <class A>
inline constexpr auto ports = describe_ports<A>();

template <class A>
std::shared_ptr<void> bind(std::span<const Binding> bindings) {
  static_assert(std::is_trivially_copyable_v<A>);
  auto algorithm = std::make_shared<A>();
  const Binding* next = bindings.data();
  visit_members(*algorithm, [&](auto&... member) { (member.bind(*next++), ...); });
  return algorithm;
}

}  // namespace reflection

template <class A>
inline constexpr AlgorithmInfo algorithm_info{
    .name = A::name,
    .purpose = A::purpose,
    .ports = reflection::ports<A>,
    .threads = A::threads,
    .scratch_bytes = A::scratch_bytes,
    .is_idle_without_input = A::is_idle_without_input,
    .bind = &reflection::bind<A>,
    .run_on_cpu = &run_on_cpu<A>,
#ifdef BLAU_WITH_CUDA
    .cuda_kernel = &cuda_kernel<A>,
#endif
};

}  // namespace blau
