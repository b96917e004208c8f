#include "plain_loop.hpp"

#include "weigh_ecal_samples.hpp"

namespace blau::cms {
namespace {

template <int samples>
void for_each_pulse(const PulseTable& table, const EcalConstants& constants, const auto& visit) {
  for (const EventWords& event : table.events) {
    const Span<const uint32_t> words(event.front().data(), event.front().size());
    const Pulses<samples> pulses{words, constants, table.holds_signals};
    for (uint32_t row = 0; row < pulses.size(); ++row) visit(pulses[row]);
  }
}

}  // namespace

void reconstruct_plainly(const PulseTable& table, const EcalConstants& constants, uint32_t max_rounds,
                         Reconstruction& result) {
  result.hits.clear();
  result.fits.clear();
  if (table.is_upgrade()) {
    for_each_pulse<upgrade_sample_count>(
        table, constants, [&](const auto& pulse) { result.hits.push_back(weighed_hit(pulse, constants.weights)); });
  } else {
    for_each_pulse<sample_count>(table, constants, [&](const auto& pulse) {
      result.fits.push_back(multifit(pulse, constants, max_rounds));
      result.hits.push_back(hit_of(pulse, result.fits.back()));
    });
  }
}

}  // namespace blau::cms
