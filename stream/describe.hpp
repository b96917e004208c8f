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

/// The most initialisers that the struct accepts.
template <class A, class... Members>
constexpr size_t count_initialisers() {
  if constexpr (requires { A{Members{}..., Anything{}}; }) {
    return count_initialisers<A, Members..., Anything>();
  } else {
    return sizeof...(Members);
  }
}

/// Calls visit(all the members...). C++20 can name them only in a structured binding of the right length.
template <class A>
constexpr auto visit_members(A& algorithm, auto&& visit) {
  constexpr size_t members = count_initialisers<A>() - (std::is_base_of_v<Algorithm, A> ? 1 : 0);
  static_assert(members >= 1 && members < 48, "an algorithm, or a struct of ports, has 1 to 47 members");
#define BLAU_VISIT(unused, count, also_unused)               \
  if constexpr (members == (count)) {                        \
    auto& [BOOST_PP_ENUM_PARAMS(count, member)] = algorithm; \
    return visit(BOOST_PP_ENUM_PARAMS(count, member));       \
  }
  BOOST_PP_REPEAT_FROM_TO(1, 48, BLAU_VISIT, )
#undef BLAU_VISIT
}

/// A member that is not a port is a struct of ports, which several algorithms can share.
template <class Member, class Visit>
constexpr void for_each_port(Member& member, const Visit& visit) {
  if constexpr (requires { member.describe(); }) {
    visit(member);
  } else {
    visit_members(member, [&](auto&... inner) { (for_each_port(inner, visit), ...); });
  }
}

template <class A>
constexpr size_t count_ports() {
  A algorithm{};
  size_t count = 0;
  for_each_port(algorithm, [&](const auto& /*port*/) { ++count; });
  return count;
}

template <class A>
constexpr auto describe_ports() {
  A algorithm{};
  std::array<Port, count_ports<A>()> ports{};
  size_t next = 0;
  for_each_port(algorithm, [&](const auto& port) { ports[next++] = port.describe(); });
  return ports;
}

template <class A>
inline constexpr auto ports = describe_ports<A>();

template <class A>
std::shared_ptr<void> bind(std::span<const Binding> bindings) {
  static_assert(std::is_trivially_copyable_v<A>);
  auto algorithm = std::make_shared<A>();
  const Binding* next = bindings.data();
  for_each_port(*algorithm, [&](auto& port) { port.bind(*next++); });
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
