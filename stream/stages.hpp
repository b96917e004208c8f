#pragma once

// A loop whose body comes in stages. Each is called as stage(item, state), with a state of the item's own, which starts
// as State{}. A stage may not read memory that a later one writes for another item.
//
// A GPU's thread takes an item through all the stages. A CPU takes several items through one before the next, and so
// can use vector instructions for the stages that are marked InLanes, while the others loop and write memory.

#include <utility>

#include "stream/math.hpp"

namespace blau {

template <class T>
struct Type {};

/// A stage that writes only its state, and whose loops are all unrolled. It may be called twice for an item. Clang
/// warns if it cannot be vectorised. The usual cause is a lambda that takes or returns a small struct of floats by
/// value.
template <class Stage>
struct InLanes : Stage {};

template <class Stage>
InLanes(Stage) -> InLanes<Stage>;

template <class Stage>
inline constexpr bool is_in_lanes = false;
template <class Stage>
inline constexpr bool is_in_lanes<InLanes<Stage>> = true;

/// A stage for the items of which test(state) holds. A CPU tests in lanes, which spares it a branch that it cannot
/// predict.
template <class Test, class Stage>
struct OnlyIf {
  Test test;
  Stage stage;

  BLAU_DEVICE void operator()(uint32_t item, auto& state) const {
    if (test(state)) stage(item, state);
  }
};

template <class Test, class Stage>
OnlyIf(Test, Stage) -> OnlyIf<Test, Stage>;

template <class State>
BLAU_DEVICE void run_stages(Type<State> /*type*/, uint32_t item, auto&&... stages) {
  State state{};
  (stages(item, state), ...);
}

#ifdef BLAU_LANES

namespace cpu {

inline constexpr uint32_t vector_width = 8;

/// Calls work(lane) for whole vectors of lanes, which must not depend on each other.
BLAU_DEVICE void in_vectors(uint32_t lanes, const auto& work) {
#pragma clang loop vectorize(assume_safety) vectorize_width(vector_width) interleave_count(1) unroll(disable)
  for (size_t lane = 0; lane < lanes; ++lane) work(lane);
}

/// A bit for each lane, all of whose own bits are set or clear.
BLAU_DEVICE uint32_t bits_of(const uint32_t (&lanes)[vector_width]) {
  using Words = uint32_t __attribute__((ext_vector_type(vector_width)));
  using Bits = bool __attribute__((ext_vector_type(vector_width)));
  return bit_cast<uint8_t>(__builtin_convertvector(bit_cast<Words>(lanes) >> 31, Bits));
}

}  // namespace cpu

/// The states of several items, word by word.
template <class State>
class Lanes {
public:
  static constexpr uint32_t size = 4 * cpu::vector_width;

  /// Takes 1 to `size` items through the stages. The first may not be an OnlyIf.
  BLAU_DEVICE static void run_all(uint32_t first_item, uint32_t count, const auto& first_stage,
                                  const auto&... later_stages) {
    alignas(32) Storage words;
    Lanes lanes(words, first_item, count);
    lanes.run(first_stage, [](size_t /*lane*/) { return State{}; });
    (lanes.run(later_stages, [&](size_t lane) { return lanes.get(lane, Words{}); }), ...);
  }

  /// Combines the value of item i into partial[i % width], as far as the items fill whole rounds. Returns how far.
  template <uint32_t width>
  BLAU_DEVICE static uint32_t combine_rounds(State (&partial)[width], uint32_t items, const auto& value,
                                             const auto& combine) {
    static_assert(width % cpu::vector_width == 0 && width <= size);
    alignas(32) Storage words;
    Lanes lanes(words, 0, width);
    for (size_t lane = 0; lane < width; ++lane) lanes.set(lane, partial[lane], Words{});
    size_t done = 0;
    for (; done + width <= items; done += width) {
      cpu::in_vectors(
          width, [&](size_t lane) { lanes.set(lane, combine(lanes.get(lane, Words{}), value(done + lane)), Words{}); });
    }
    for (size_t lane = 0; lane < width; ++lane) partial[lane] = lanes.get(lane, Words{});
    return done;
  }

private:
  using Storage = uint32_t[sizeof(State) / 4][size];

  Lanes(Storage& words, uint32_t first_item, uint32_t count) : words_(words), first_item_(first_item), count_(count) {}

  static_assert(sizeof(State) % 4 == 0, "the state of a loop's stages must be made of 32-bit words");
  static constexpr uint32_t word_count = sizeof(State) / 4;
  using Words = std::make_integer_sequence<uint32_t, word_count>;

  struct Copy {
    uint32_t words[word_count];
  };

  BLAU_DEVICE void run(const auto& stage, const auto& state_of) {
    for (uint32_t lane = 0; lane < count_; ++lane) step(stage, lane, state_of(lane));
    is_padded_ = false;
  }

  template <class Stage>
  BLAU_DEVICE void run(const InLanes<Stage>& stage, const auto& state_of) {
    cpu::in_vectors(pad(state_of), [&](size_t lane) { step(stage, lane, state_of(lane)); });
  }

  template <class Test, class Stage>
  BLAU_DEVICE void run(const OnlyIf<Test, Stage>& only, const auto& state_of) {
    uint32_t passed = 0;
    cpu::in_vectors(pad(state_of), [&](uint32_t lane) { passed |= (only.test(state_of(lane)) ? 1U : 0U) << lane; });
    for (passed &= ~0U >> (size - count_); passed != 0; passed &= passed - 1) {
      step(only.stage, lowest_bit(passed), state_of(lowest_bit(passed)));
    }
    is_padded_ = false;
  }

  /// The lanes up to a whole vector repeat the last item. Returns the number of all.
  BLAU_DEVICE uint32_t pad(const auto& state_of) {
    const uint32_t padded_count = (count_ + cpu::vector_width - 1) / cpu::vector_width * cpu::vector_width;
    for (uint32_t lane = count_; lane < padded_count && !is_padded_; ++lane) set(lane, state_of(count_ - 1), Words{});
    is_padded_ = true;
    return padded_count;
  }

  BLAU_DEVICE void step(const auto& stage, size_t lane, State state) {
    stage(first_item_ + min<uint32_t>(lane, count_ - 1), state);
    set(lane, state, Words{});
  }

  template <uint32_t... word>
  BLAU_DEVICE State get(size_t lane, std::integer_sequence<uint32_t, word...>) const {
    return bit_cast<State>(Copy{{words_[word][lane]...}});
  }

  template <uint32_t... word>
  BLAU_DEVICE void set(size_t lane, const State& state, std::integer_sequence<uint32_t, word...>) {
    const auto copy = bit_cast<Copy>(state);
    ((words_[word][lane] = copy.words[word]), ...);
  }

  Storage& words_;
  uint32_t first_item_, count_;
  bool is_padded_ = true;
};

#endif

/// For one thread: takes the items from `begin` to before `end` through the stages, each of which sees them in order.
template <class State>
BLAU_DEVICE void in_stages([[maybe_unused]] Type<State> type, uint32_t begin, uint32_t end, const auto&... stages) {
#ifdef BLAU_LANES
  // Told that a vector is whole, the compiler reads neighbouring rows with one instruction.
  constexpr uint32_t width = cpu::vector_width;
  for (; begin + width <= end; begin += width) Lanes<State>::run_all(begin, width, stages...);
  if (begin < end) Lanes<State>::run_all(begin, end - begin, stages...);
#else
  BLAU_NO_UNROLL
  for (uint32_t item = begin; item < end; ++item) run_stages(type, item, stages...);
#endif
}

}  // namespace blau
