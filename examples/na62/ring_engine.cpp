#include "ring_engine.hpp"

#include "decode_rich.hpp"
#include "find_rings.hpp"
#include "fit_single_ring.hpp"
#include "program/csv_table.hpp"
#include "stream/static_sequence.hpp"

namespace blau {
namespace {

template <class Decoder, class Finder>
constexpr auto ring_steps = steps(step<Decoder>(), step<Finder>());

template <class Decoder>
Sequence sequence_after(bool is_single) {
  return is_single ? checked_sequence<ring_steps<Decoder, FitSingleRing>>("single_ring")
                   : checked_sequence<ring_steps<Decoder, FindRings>>("rings");
}

}  // namespace

std::vector<Option> RingSettings::options() {
  using Value = const std::string&;
  std::vector<Option> all = hardware.options();
  all.push_back(
      {"single", "", "", "Fit one ring to all the hits, which is much faster", [this](Value) { is_single = true; }});
  all.push_back({"set", "", "STEP.PARAMETER=VALUE", "Change a parameter; may be repeated",
                 [this](Value text) { assignments.push_back(text); }});
  all.push_back({"tubes", "", "FILE.csv", "The tubes' channels and places, for packets (a nominal disc)",
                 [this](Value path) { tubes = read_tubes(path); }});
  return all;
}

std::unique_ptr<Engine> make_ring_engine(const RingSettings& settings, RichInput input, uint32_t events_per_batch) {
  Sequence sequence = input == RichInput::hits ? sequence_after<ReadRichHits>(settings.is_single)
                                               : sequence_after<DecodeRichFragment>(settings.is_single);
  for (const std::string& assignment : settings.assignments) sequence.set(assignment);
  Conditions conditions;
  conditions.add(settings.tubes);
  return std::make_unique<Engine>(settings.hardware.make_backend(), std::move(sequence), conditions,
                                  EngineSettings{events_per_batch, 0, {std::string(RichRings::info.name)}});
}

std::shared_ptr<const RichTubes> nominal_tubes() {
  constexpr float pitch = 18, row_pitch = 15.588457F, disc_radius = 313.5F;
  constexpr int reach = 20;
  const auto tubes = std::make_shared<RichTubes>();
  RichTube* next = tubes->by_channel;
  for (int row = -reach; row <= reach; ++row) {
    for (int column = -reach; column <= reach; ++column) {
      const float x = pitch * (static_cast<float>(column) + (row % 2 == 0 ? 0 : 0.5F));
      const float y = row_pitch * static_cast<float>(row);
      if (x * x + y * y <= square(disc_radius)) *next++ = {x, y, true};
    }
  }
  return tubes;
}

std::shared_ptr<const RichTubes> read_tubes(const std::string& path) {
  // Of the discs on the Jura's side and on the Saleve's.
  constexpr double optical_centres[] = {127, 177};
  const CsvTable table(path);
  const std::vector<int64_t> channels = table.whole_numbers("readout_channel", 0, RichTubes::channels - 1);
  const std::vector<int64_t> discs = table.whole_numbers("disc", 0, 1);
  const std::vector<double> x = table.numbers("x"), y = table.numbers("y");
  const auto tubes = std::make_shared<RichTubes>();
  for (size_t row = 0; row < table.rows(); ++row) {
    RichTube& tube = tubes->by_channel[channels[row]];
    if (tube.is_tube) table.refuse(row, "another tube has its channel. Give each its own.");
    tube = {static_cast<float>(x[row] - optical_centres[discs[row]]), static_cast<float>(y[row]), true};
  }
  return tubes;
}

}  // namespace blau
